/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a command line to a question for the path model. */
#pragma once

#include "cli/session.h"
#include "model/path/path.h"

/* Reads --size, --segs and -6. */
int path_query_read_packet(const struct invocation *inv, struct path_query *query,
			   struct error *err);
/*
 * Routes the packet to @to, which also decides its family.  Sets the query's device, surveyed,
 * unless it has one.  Having neither that nor a route is STATUS_NOT_FOUND.
 */
int path_query_route(struct session *session, const struct address *to, struct path_query *query,
		     struct error *err);
