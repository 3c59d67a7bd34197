/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report of trace: the counts by device, and why packets were split. */
#pragma once

#include "model/advice/tally.h"
#include "output/result.h"

/* One count, with all that its line of the table needs.  It owns nothing. */
struct trace_row {
	const char *netns, *device;
	const struct hooks *hooks;
	struct count count;
	bool hides_netns;
};

struct traced_device {
	const char *name, *netns;
	uint32_t netns_id, ifindex;
	struct VEC(struct trace_row) rows;
};

struct trace_report {
	struct VEC(struct traced_device) devices; /* by namespace, then by ifindex */
	const struct hooks *hooks;
	bool only_splits;
	double seconds;
	uint64_t missed;
};

/* Empties its list of devices. */
void trace_report_clear(struct trace_report *report);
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
