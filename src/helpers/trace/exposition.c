// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/exposition.h"

#include "output/metrics.h"

/* No setting ends these splits, and any healthy pod may have them. */
static bool is_inherent(enum verdict_cause cause)
{
	return cause == CAUSE_SOCKET || cause == CAUSE_ENCRYPTION;
}

static void add_split(struct metrics *metrics, const struct traced_device *device,
		      const struct split *split)
{
	if (is_inherent(split->cause))
		return;
	metrics_add(metrics,
		    LABELS({ "netns", device->netns->name }, { "device", device->name },
			   { "direction", counts_direction_name(split->row.direction) },
			   { "cause", verdict_cause_name(split->cause) },
			   { "intended", split->is_intended ? "true" : NULL }),
		    split->volume.packets);
}

static void add_by_direction(struct metrics *metrics, const uint64_t *values)
{
	for (enum direction each = DIRECTION_TX; each <= DIRECTION_RX; each++)
		metrics_add(metrics, LABELS({ "direction", counts_direction_name(each) }),
			    values[each]);
}

static void add_totals(struct metrics *metrics, const struct totals *totals,
		       const struct hooks *hooks)
{
	metrics_family(metrics, "trace_packets_total", "Packets, summed over the devices.");
	add_by_direction(metrics, totals->packets);
	metrics_family(metrics, "trace_super_packets_total",
		       "Packets of several segments, summed over the devices.");
	add_by_direction(metrics, totals->super_packets);
	metrics_family(metrics, "trace_splits_total",
		       "Packets that software segmented, summed over the devices.");
	for (enum verdict_cause cause = CAUSE_NONE; cause <= CAUSE_OTHER; cause++)
		if (hooks_see(hooks, cause) || totals->splits[cause])
			metrics_add(metrics, LABELS({ "cause", verdict_cause_name(cause) }),
				    totals->splits[cause]);
}

int exposition_publish(const struct counts *counts, const struct totals *totals,
		       const struct trace_scope *scope, const struct output *output,
		       struct error *err)
{
	AUTO_METRICS(metrics);

	metrics_family(&metrics, "trace_info", "How the kernel is watched.");
	metrics_add(&metrics, LABELS({ "hooks", hooks_name(counts->hooks) }), 1);
	metrics_single(&metrics, "trace_devices", "The devices that are watched.",
		       scope->devices.len);
	add_totals(&metrics, totals, counts->hooks);
	metrics_family(&metrics, "trace_split_packets_total",
		       "Packets that software segmented at a device, "
		       "except for encryption or for a receiving socket.");
	vec_for_each(device, &counts->devices)
		vec_for_each(count, &device->counts)
			for (size_t i = 0; i < (*count)->split_len; i++)
				add_split(&metrics, device, &(*count)->splits[i]);
	metrics_single(&metrics, "trace_missed_events_total",
		       "Events that could not be recorded, and that the other counters lack.",
		       counts->missed);
	metrics_timestamp(&metrics, "trace_timestamp_seconds");
	return metrics_publish(&metrics, output, err);
}
