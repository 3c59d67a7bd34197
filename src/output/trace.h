/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The report of trace: the counts by device, and why packets were split or dropped. */
#pragma once

#include "model/advice/tally.h"
#include "output/result.h"

/* One count, with all that its line of the table needs.  It owns nothing. */
struct trace_row {
	const struct netns *netns;
	const char *device;
	const struct hooks *hooks;
	struct count count;
	bool hides_netns, hides_drops;
};

struct traced_device {
	const char *name;
	const struct netns *netns;
	uint32_t ifindex;
	bool is_card;
	struct VEC(struct trace_row) rows;
};

struct trace_report {
	struct VEC(struct traced_device) devices; /* by a flow's way, namespace and ifindex */
	const struct hooks *hooks;
	bool only_splits; /* and drops */
	bool names_netns;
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
/* As metrics.  Any device but a card has series of its own only once it has a fault. */
int trace_report_publish(const struct trace_report *report, const struct totals *totals,
			 size_t watched, const struct output *output, struct error *err);
