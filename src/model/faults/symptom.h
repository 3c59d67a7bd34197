/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of symptoms, by which decode and doctor both find and explain them. */
#pragma once

#include "model/net/logged.h"

#define SYMPTOM_LINES_MAX 10
#define WORKAROUNDS_MAX 3

/* Something to turn off. */
struct workaround {
	const char *setting; /* as set takes it */
	known_set features;
};

enum workaround_place {
	WORKAROUND_AT_DEVICE,	/* that shows the symptom */
	WORKAROUND_AT_CARDS,	/* that device or, if it is stacked, the cards below it */
	WORKAROUND_AT_RECEIVER, /* whichever device received the packet, which no log names */
	WORKAROUND_AT_SENDER,	/* the tunnel of the host that sent it */
};

/* Its sentences name no device, and have no full stop. */
struct symptom_row {
	const char *name;  /* for scripts */
	const char *title; /* in a list of what was looked for */
	/* How the messages start, after their sender.  For a crash, parts of functions' names. */
	const char *lines[SYMPTOM_LINES_MAX];
	const char *meaning;
	/* For a driver with no known fault, the first to try first.  There may be none. */
	struct workaround workarounds[WORKAROUNDS_MAX];
	enum workaround_place place;
	const char *other_causes; /* or NULL */
};

extern const struct symptom_row symptom_rows[SYMPTOM_COUNT];
