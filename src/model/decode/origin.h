/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which kernel wrote a report, and so what its bits mean. */
#pragma once

#include "model/decode/layout.h"
#include "model/decode/report.h"

/* In the order in which they count. */
enum origin_source {
	ORIGIN_LOG,
	ORIGIN_OPTION,
	ORIGIN_SNAPSHOT,
	ORIGIN_RUNNING,
	ORIGIN_GUESS, /* the form of the warning, or a feature in it, rules out the running kernel
		       */
};

struct origin {
	char release[RELEASE_SIZE];
	enum origin_source source;
	enum layout_basis basis;
	bool contradicted; /* that release does not print the warning in this form */
};

/* What is known beside the log, and the last layout that was built.  Zero the rest. */
struct origin_finder {
	const struct world *world;
	const char *given; /* the release that the user names, or NULL */

	char built[RELEASE_SIZE];
	enum layout_basis basis;
	struct catalog catalog;
};

/* Returns that kernel's catalog, which lasts until the next call. */
const struct catalog *origin_find(struct origin_finder *finder, const struct report *report,
				  struct origin *origin);
/* Whether a bit that makes no sense is the packet's fault, and not the layout's. */
bool origin_is_trusted(const struct origin *origin);
