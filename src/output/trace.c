// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/trace.h"

#include "base/log.h"
#include "output/device.h"
#include "output/metrics.h"
#include "output/path.h"
#include "output/reason.h"
#include "output/result.h"
#include "output/table.h"

static const char *const directions[] = { [DIRECTION_TX] = "tx", [DIRECTION_RX] = "rx" };

static const char *hooks_name(const struct hooks *hooks)
{
	return hooks->fexit ? "fexit" : "tracepoints";
}

/* The base type first, as everywhere.  The caller frees them. */
static struct strings type_names(const struct hooks *hooks, uint32_t value)
{
	struct strings names;
	gso_set known = 0;

	for (int type = 0; type < GSO_TYPE_COUNT; type++) {
		const uint32_t mask = hooks_gso_mask(hooks, gso_types[type].name);

		known |= value & mask ? BIT(type) : 0;
		value &= ~mask;
	}
	names = gso_type_names(known);
	for (int bit = 0; bit < GSO_BIT_COUNT; bit++)
		if (value & BIT(bit))
			vec_push(&names, xstrdup(hooks->bit_names[bit]));
	return names;
}

/* The longest of the packets stands for all. */
static void detail_of_split(struct buf *out, const struct split *split)
{
	struct obstacle_facts facts = { split->obstacle, split->missing,
					.amount = split->packet.size, .limit_value = split->limit,
					.who = split->site.name };

	if (split->obstacle == OBSTACLE_OVER_SEGS) {
		facts.amount = split->packet.segs;
		facts.limit = LIMIT_GSO_MAX_SEGS;
	} else if (split->obstacle == OBSTACLE_OVER_SIZE) {
		facts.amount = split->length;
		facts.limit =
			split->state.size_is_ipv4 ? LIMIT_GSO_IPV4_MAX_SIZE : LIMIT_GSO_MAX_SIZE;
	}
	buf_puts(out, split->limit ? "up to " : "");
	reason_of_obstacle(out, &facts);
}

struct blind_spot {
	const char *code, *text;
};

/* The first is for want of fexit.  Without the names of functions, fexit is not used either. */
static const struct blind_spot blind_spots[] = {
	{
		"tracepoints",
		"without fexit, trace cannot see splits by drivers, Open vSwitch or NFQUEUE, "
		"and sees those of fraglist packets only between a device's queue and its driver",
	},
	{
		"no-symbols",
		"this kernel names its functions only in /proc/kallsyms, which takes CAP_SYSLOG; "
		"without that, trace sees only splits between a device's queue and its driver, "
		"and cannot tell a qdisc's",
	},
};

static size_t count_blind_spots(const struct hooks *hooks)
{
	return (size_t)!hooks->fexit + !hooks->names_functions;
}

void trace_report_log_blind_spots(const struct trace_report *report)
{
	for (size_t i = 0; i < count_blind_spots(report->hooks); i++)
		log_line("%s", blind_spots[i].text);
}

static GETTER(get_netns)
{
	cell->absent = ROW(trace_row)->hides_netns;
	if (!cell->absent)
		buf_puts(&cell->own, netns_text(ROW(trace_row)->netns).text);
}

static GETTER(get_netns_name)
{
	cell->text = ROW(traced_device)->netns->name;
}

static GETTER(get_types)
{
	cell->own_texts = type_names(ROW(trace_row)->hooks, ROW(trace_row)->count.gso_type);
	if (!cell->own_texts.len)
		*cell = (struct cell){ "none", .tone = TONE_DIM };
}

static GETTER(get_split)
{
	const struct count *count = &ROW(trace_row)->count;

	cell->uint = count->split;
	cell->tone = count->split ? TONE_BAD : TONE_GOOD;
	if (!count->split && (!count->gso_type || count->direction != DIRECTION_TX)) {
		cell->text = "-";
		cell->tone = TONE_DIM;
	}
}

static GETTER(get_dropped)
{
	const struct count *count = &ROW(trace_row)->count;

	cell->uint = count->dropped;
	cell->tone = count_has_faulty_drops(count) ? TONE_BAD : TONE_GOOD;
	cell->absent = ROW(trace_row)->hides_drops;
	if (!count->gso_type) {
		cell->text = "-";
		cell->tone = TONE_DIM;
	}
}

static GETTER(get_step)
{
	cell->uint = ROW(trace_row)->count.step;
	cell->absent = !cell->uint;
}

/* Merges are watched only for a flow. */
static GETTER(get_merged)
{
	const struct count *count = &ROW(trace_row)->count;

	cell->uint = count->merged;
	cell->absent = !count->step;
	if (!count->gso_type || count->direction != DIRECTION_RX) {
		cell->text = "-";
		cell->tone = TONE_DIM;
	}
}

/* FIELD() does not know the kernel's __u64. */
#define VOLUME(row, member) CELL_UINT, get_volume, .argument = offsetof(struct row, member)

static GETTER(get_volume)
{
	cell->uint = MEMBER(__u64);
}

static GETTER(get_missing)
{
	cell->own_texts = known_names_of(ROW(split)->missing);
}

static GETTER(get_detail)
{
	detail_of_split(&cell->own, row);
}

static const struct column split_columns[] = {
	{ "cause", NULL, CAUSE_FIELD(split, cause) },
	{ "packets", NULL, VOLUME(split, volume.packets) },
	{ "missing", NULL, CELL_TEXTS, .get = get_missing },
	{ "detail", NULL, CELL_TEXT, .get = get_detail },
	{ "fix", NULL, FIELD(split, fix) },
	{ "intended", NULL, FIELD(split, is_intended) },
	{ 0 },
};

static const struct column drop_columns[] = {
	{ "reason", NULL, FIELD_IF_SET(drop, reason) },
	{ "function", NULL, FIELD_IF_SET(drop, function) },
	{ "packets", NULL, FIELD(drop, packets) },
	{ "routine", NULL, FIELD(drop, is_routine) },
	{ 0 },
};

static const struct column count_columns[] = {
	{ "step", NULL, CELL_UINT, .get = get_step },
	{ NULL, "NETNS", CELL_TEXT, get_netns, .optional = true },
	{ NULL, "DEVICE", FIELD(trace_row, device) },
	{ "direction", "DIR", ENUM_FIELD(trace_row, count.direction, directions) },
	{ "gso_type", "GSO_TYPE", CELL_TEXTS, get_types, .joiner = "|", .names_row = true },
	{ "packets", "PACKETS", VOLUME(trace_row, count.volume.packets) },
	{ "segments", "SEGMENTS", VOLUME(trace_row, count.volume.segments) },
	{ "bytes", "BYTES", VOLUME(trace_row, count.volume.bytes) },
	{ "merged", "MERGED", CELL_UINT, get_merged, .optional = true },
	{ "split", "SPLIT", CELL_UINT, .get = get_split },
	{ "causes", NULL, LIST(trace_row, count.splits, split_columns) },
	{ "dropped", "DROPPED", CELL_UINT, get_dropped, .optional = true },
	{ "drop_reasons", NULL, LIST(trace_row, count.drops, drop_columns) },
	{ 0 },
};

void trace_report_clear(struct trace_report *report)
{
	vec_for_each(device, &report->devices)
		vec_free(&device->rows);
	vec_free(&report->devices);
}

struct trace_rows VEC(struct trace_row);

static int compare_steps(const void *left, const void *right)
{
	const struct count *a = &((const struct trace_row *)left)->count;
	const struct count *b = &((const struct trace_row *)right)->count;

	if (a->step != b->step)
		return a->step < b->step ? -1 : 1;
	return (a->gso_type > b->gso_type) - (a->gso_type < b->gso_type);
}

/* A flow may pass other devices between the two directions of one. */
static struct trace_rows rows_in_order(const struct trace_report *report)
{
	struct trace_rows rows = { 0 };

	vec_for_each(device, &report->devices)
		vec_for_each(row, &device->rows)
			vec_push(&rows, *row);
	if (rows.len && rows.at[0].count.step)
		vec_sort(&rows, compare_steps);
	return rows;
}

void trace_report_print_counts(const struct trace_report *report, size_t max_rows,
			       const struct output *output)
{
	struct trace_rows lines = rows_in_order(report);
	const size_t rows = lines.len;
	bool has_drops = false;

	if (rows > max_rows)
		lines.len = max_rows;
	vec_for_each(line, &lines)
		has_drops |= line->count.dropped > 0;
	vec_for_each(line, &lines) {
		line->hides_netns = !report->names_netns;
		line->hides_drops = !has_drops;
	}
	if (rows)
		table_print(&SHEET_OF(count_columns, &lines), output);
	else
		output_line(output, "no %s in %.1f s",
			    report->only_splits ? "splits or drops" : "packets", report->seconds);
	if (rows > lines.len)
		output_line(output, "and %zu more", rows - lines.len);
	vec_free(&lines);
}

static const struct column device_columns[] = {
	{ "name", NULL, FIELD(traced_device, name) },
	{ "ifindex", NULL, FIELD(traced_device, ifindex) },
	{ "netns", NULL, CELL_TEXT, .get = get_netns_name },
	{ "counts", NULL, LIST(traced_device, rows, count_columns) },
	{ 0 },
};

static GETTER(get_hooks)
{
	cell->text = hooks_name(ROW(trace_report)->hooks);
}

static GETTER(get_sees)
{
	for (enum verdict_cause cause = CAUSE_NONE; cause <= CAUSE_OTHER; cause++)
		if (hooks_see(ROW(trace_report)->hooks, cause))
			vec_push(&cell->own_texts, xstrdup(verdict_cause_name(cause)));
}

static GETTER(get_notes)
{
	static const struct column columns[] = {
		{ "code", NULL, FIELD(blind_spot, code) },
		{ "text", NULL, FIELD(blind_spot, text) },
		{ 0 },
	};

	cell->sheet =
		(struct sheet){ columns, blind_spots, count_blind_spots(ROW(trace_report)->hooks),
				.size = sizeof(*blind_spots) };
}

static void name_row(struct buf *text, const struct trace_row *row)
{
	CLEANUP(strings_free) struct strings types = type_names(row->hooks, row->count.gso_type);

	buf_puts(text, row->device);
	if (row->netns->name)
		buf_printf(text, " (netns %s)", netns_text(row->netns).text);
	buf_printf(text, " %s%s", directions[row->count.direction], types.len ? " " : "");
	buf_list(text, &types, "|");
}

static void print_drop(const struct trace_row *row, const struct drop *drop,
		       const struct output *output)
{
	AUTO_BUF(text);

	name_row(&text, row);
	buf_printf(&text, ": %ju dropped", (uintmax_t)drop->packets);
	if (*drop->reason)
		buf_printf(&text, " (%s)", drop->reason);
	if (*drop->function)
		buf_printf(&text, " in %s()", drop->function);
	if (drop->is_routine)
		buf_puts(&text, ", which is routine");
	output_line(output, "%s", buf_str(&text));
}

static void print_split(const struct trace_row *row, const struct split *split,
			const struct output *output)
{
	AUTO_BUF(text);

	name_row(&text, row);
	buf_printf(&text, ": %ju split (%s): ", (uintmax_t)split->volume.packets,
		   verdict_cause_name(split->cause));
	detail_of_split(&text, split);
	output_line(output, "%s", buf_str(&text));
}

struct commands VEC(const char *);

/* One fix often serves several rows. */
static void add_command(struct commands *commands, const char *command)
{
	vec_for_each(known, commands)
		if (streq(*known, command))
			return;
	vec_push(commands, command);
}

static void print(const void *row, const struct output *output)
{
	const struct trace_report *report = row;

	trace_report_print_counts(report, SIZE_MAX, output);
	vec_for_each(device, &report->devices) {
		struct commands commands = { 0 };

		vec_for_each(each, &device->rows) {
			vec_for_each(split, &each->count.splits) {
				print_split(each, split, output);
				vec_for_each(command, &split->fix)
					add_command(&commands, *command);
			}
			vec_for_each(drop, &each->count.drops)
				print_drop(each, drop, output);
		}
		vec_for_each(command, &commands)
			output_command(output, "fix: %s", *command);
		vec_free(&commands);
	}
}

void trace_report_write(const struct trace_report *report, const struct session *session,
			const struct output *output)
{
	static const struct column columns[] = {
		{ "seconds", NULL, FIELD(trace_report, seconds) },
		{ "missed", NULL, FIELD(trace_report, missed) },
		{ "hooks", NULL, CELL_TEXT, .get = get_hooks },
		{ "sees", NULL, CELL_TEXTS, .get = get_sees },
		{ "notes", NULL, CELL_LIST, .get = get_notes },
		{ "devices", NULL, LIST(trace_report, devices, device_columns) },
		{ 0 },
	};

	output_write(output, &(struct result){ columns, report, print, session });
}

/* Metrics */

static void add_split(struct metrics *metrics, const struct traced_device *device,
		      const struct split *split)
{
	/* No setting ends these splits, and any healthy pod may have them. */
	if (split->cause == CAUSE_SOCKET || split->cause == CAUSE_ENCRYPTION)
		return;
	metrics_add(metrics,
		    LABELS({ "netns", netns_metric_label(device->netns).text },
			   { "device", device->name },
			   { "direction", directions[split->direction] },
			   { "cause", verdict_cause_name(split->cause) },
			   { "intended", split->is_intended ? "true" : NULL }),
		    split->volume.packets);
}

static void add_drops(struct metrics *metrics, const struct traced_device *device,
		      const struct count *count)
{
	vec_for_each(drop, &count->drops)
		metrics_add(metrics,
			    LABELS({ "netns", netns_metric_label(device->netns).text },
				   { "device", device->name },
				   { "direction", directions[count->direction] },
				   { "reason", *drop->reason ? drop->reason : NULL },
				   { "routine", drop->is_routine ? "true" : NULL }),
			    drop->packets);
}

/* The ratio of the two families shows how well a card's packets are merged. */
static void add_received(struct metrics *metrics, const struct trace_report *report, bool segments)
{
	vec_for_each(device, &report->devices) {
		uint64_t sum = 0;

		if (!device->is_card)
			continue;
		vec_for_each(row, &device->rows)
			if (row->count.direction == DIRECTION_RX)
				sum += segments ? row->count.volume.segments
						: row->count.volume.packets;
		metrics_add(metrics,
			    LABELS({ "netns", netns_metric_label(device->netns).text },
				   { "device", device->name }),
			    sum);
	}
}

static void add_by_direction(struct metrics *metrics, const uint64_t *values)
{
	for (enum direction each = DIRECTION_TX; each <= DIRECTION_RX; each++)
		metrics_add(metrics, LABELS({ "direction", directions[each] }), values[each]);
}

static void add_totals(struct metrics *metrics, const struct totals *totals,
		       const struct hooks *hooks)
{
	metrics_family(metrics, "trace_packets_total", "Packets, summed over the devices.");
	add_by_direction(metrics, totals->packets);
	metrics_family(metrics, "trace_super_packets_total",
		       "Packets of several segments, summed over the devices.");
	add_by_direction(metrics, totals->super_packets);
	metrics_family(metrics, "trace_segments_total",
		       "The segments in all packets, summed over the devices.");
	add_by_direction(metrics, totals->segments);
	metrics_family(metrics, "trace_drops_total",
		       "Packets of several segments that were dropped, summed over the devices.");
	add_by_direction(metrics, totals->dropped);
	metrics_family(metrics, "trace_splits_total",
		       "Packets that software segmented, summed over the devices.");
	for (enum verdict_cause cause = CAUSE_NONE; cause <= CAUSE_OTHER; cause++)
		if (hooks_see(hooks, cause) || totals->splits[cause])
			metrics_add(metrics, LABELS({ "cause", verdict_cause_name(cause) }),
				    totals->splits[cause]);
}

int trace_report_publish(const struct trace_report *report, const struct totals *totals,
			 size_t watched, const struct output *output, struct error *err)
{
	AUTO_METRICS(metrics);

	metrics_family(&metrics, "trace_info", "How the kernel is watched.");
	metrics_add(&metrics, LABELS({ "hooks", hooks_name(report->hooks) }), 1);
	metrics_single(&metrics, "trace_devices", "The devices that are watched.", watched);
	add_totals(&metrics, totals, report->hooks);
	metrics_family(&metrics, "trace_split_packets_total",
		       "Packets that software segmented at a device, "
		       "except for encryption or for a receiving socket.");
	vec_for_each(device, &report->devices)
		vec_for_each(each, &device->rows)
			vec_for_each(split, &each->count.splits)
				add_split(&metrics, device, split);
	metrics_family(&metrics, "trace_dropped_packets_total",
		       "Packets of several segments that were dropped at a device.");
	vec_for_each(device, &report->devices)
		vec_for_each(each, &device->rows)
			add_drops(&metrics, device, &each->count);
	metrics_family(&metrics, "trace_received_packets_total",
		       "Packets that entered the stack from a card, after GRO.");
	add_received(&metrics, report, false);
	metrics_family(&metrics, "trace_received_segments_total",
		       "The segments in the packets that entered the stack from a card.");
	add_received(&metrics, report, true);
	metrics_single(&metrics, "trace_missed_events_total",
		       "Events that could not be recorded, and that the other counters lack.",
		       report->missed);
	metrics_timestamp(&metrics, "trace_timestamp_seconds");
	return metrics_publish(&metrics, output, err);
}
