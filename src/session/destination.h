/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a command line to a question for the path model. */
#pragma once

#include "model/advice/path.h"
#include "session/session.h"

struct destination {
	const char *text;
	struct address address; /* never a mapped one */
	const char *zone;	/* within @text; NULL if it has none */
	uint32_t ifindex;	/* of its zone, once it is routed */
};

/* ADDR or ADDR%ZONE. */
int destination_parse(const char *text, struct destination *to, struct error *err);
/*
 * Makes @to the destination of @query, which also decides its family.  If the packet's sender has
 * no route to it, and the query names no device instead, that is STATUS_NOT_FOUND.
 */
int destination_set(struct session *session, struct destination *to, struct path_query *query,
		    struct error *err);
/* path_follow(), and then facts_check().  @path is replaced. */
int destination_follow(struct session *session, const struct path_query *query, struct path *path,
		       struct error *err);
