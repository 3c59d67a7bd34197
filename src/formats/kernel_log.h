/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's complaints about offloads, from a log as people save or paste it. */
#pragma once

#include "formats/input.h"
#include "model/decode/report.h"
#include "model/net/logged.h"

/* Deals with some reports, which are then forgotten. */
struct report_listener {
	int (*hear)(const struct reports *reports, void *context, struct error *err);
	void *context;
};

/*
 * Appends them, oldest first.  From a pipe or a terminal, a @listener gets them as they come, and
 * only the last ones are left in @reports.  One may stand for its repeats too.
 */
int kernel_log_read(struct input *input, struct reports *reports,
		    const struct report_listener *listener, struct error *err);
/* Appends one entry for each symptom and device, in the order of their first lines. */
int kernel_log_read_symptoms(struct input *input, struct logged_symptoms *symptoms,
			     struct error *err);
