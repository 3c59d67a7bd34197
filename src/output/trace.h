/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report of trace: the counts by device, and why packets were split. */
#pragma once

#include "model/advice/tally.h"
#include "output/result.h"

struct traced_device {
	const struct netns *netns;
	uint32_t ifindex;
	const char *name;
	struct VEC(const struct count *) counts;
};

struct trace_report {
	struct VEC(struct traced_device) devices; /* by namespace, then by ifindex */
	const struct hooks *hooks;
	bool only_splits;
	double seconds;
	uint64_t missed;
};

/* @max_rows is what a terminal has room for. */
void trace_report_print_counts(const struct trace_report *report, size_t max_rows,
			       const struct output *output);
/* Says on stderr what the hooks cannot show. */
void trace_report_log_blind_spots(const struct trace_report *report);
void trace_report_write(const struct trace_report *report, const struct session *session,
			const struct output *output);
/* As metrics.  A device has series of its own only once it has a fault. */
int trace_report_publish(const struct trace_report *report, const struct totals *totals,
			 size_t watched, const struct output *output, struct error *err);
