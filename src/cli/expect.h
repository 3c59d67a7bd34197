/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --expect VERDICT[:[NETNS/]DEVICE], which decides the exit status of path and probe. */
#pragma once

#include "cli/command.h"
#include "model/advice/path.h"
#include "session/session.h"

extern const struct cli_option opt_expect;

struct expectation {
	const char *text;	  /* NULL without the option */
	enum verdict verdict;	  /* whole without it */
	const char *place;	  /* [NETNS/]DEVICE in @text, or NULL */
	const struct device *dev; /* that has this name on the way, if one does */
};

int expect_read(const struct invocation *inv, struct expectation *expected, struct error *err);
/* Finds its device on @path.  It fails if the name could mean several. */
int expect_locate(struct expectation *expected, struct session *session, const struct path *path,
		  struct error *err);
/* The exit status for @path.  If the option was given and is not met, a line says why. */
enum status expect_judge(const struct expectation *expected, const struct path *path,
			 const struct output *output);
