/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What bisect tests against a sink, when it is given no command. */
#pragma once

/* A small exchange goes there and back, so it has no direction of its own. */
enum sink_check {
	SINK_TCP_SMALL,
	SINK_TCP_LARGE_OUT,
	SINK_TCP_LARGE_IN,
	SINK_UDP_SMALL,
	SINK_UDP_LARGE_OUT,
	SINK_UDP_LARGE_IN,
	SINK_CHECK_COUNT
};

/*
 * The hidden command that makes them all.  If any fails, it exits with SINK_TEST_FAILED plus a
 * BIT() for each of those.  A lower status, other than 0, means that it could not test at all.
 */
#define SINK_TEST_COMMAND "__sink-test"
#define SINK_TEST_FAILED 8
