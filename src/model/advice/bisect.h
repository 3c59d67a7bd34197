/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Theory of operation
 *
 * The suspects stand in order of preference, the one that we would most like to blame first.  We
 * take it that turning more of them off never breaks traffic that works.
 *
 * If traffic works with all of them off, a binary search finds the shortest run of them, from the
 * first on, that is enough.  The last of that run is needed, since the run without it is not
 * enough.  So it is part of the cure, and no cure can do with only suspects that come before it.
 * If the cure is not enough by itself, the same search among those before it finds the next part.
 *
 * Each part among n suspects therefore takes log2(n) + 1 steps.  Two steps before them show that
 * there is a fault and that a cure exists.  The last steps show that nothing was by chance: the
 * test fails with each part left out in turn, and a cure of one part then works once more.
 */
#pragma once

#include "base/alloc.h"

/* Scripts see these, under the names that bisect_outcome_name() gives. */
enum bisect_outcome {
	BISECT_CURED,
	BISECT_WORKS,
	BISECT_NO_CURE,
	BISECT_UNSTEADY,
};

struct indexes VEC(size_t);

/* The suspects that are off: the first @first of them, and those in @cure. */
struct bisect_state {
	size_t first;
	struct indexes cure;
};

/* Sets @works, or fails.  @left is how many more steps it takes, if there is no further part. */
typedef int bisect_test(void *context, const struct bisect_state *state, uint32_t left,
			bool *works);

/* Returns the outcome, or -1 once @test fails.  A cure is the last state that worked. */
int bisect_search(size_t suspects, bisect_test *test, void *context, struct indexes *cure);
/* The most steps that it takes to find a cure of that many @parts. */
uint32_t bisect_most_steps(size_t suspects, uint32_t parts);
const char *bisect_outcome_name(enum bisect_outcome outcome);

/*
 * What bisect tests against a sink, when it is given no command.  A small exchange goes there and
 * back, so it has no direction of its own.
 */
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
