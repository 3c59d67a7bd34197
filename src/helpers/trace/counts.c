// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/counts.h"

#include "output/known_names.h"
#include "output/table.h"
#include "output/text.h"

const char *counts_direction_name(enum direction direction)
{
	return direction == DIRECTION_TX ? "tx" : "rx";
}

static int compare_devices(const void *left, const void *right)
{
	const struct traced_device *a = left, *b = right;

	return tally_compare_devices(&(struct device_key){ a->netns->id, a->ifindex },
				     &(struct device_key){ b->netns->id, b->ifindex });
}

static void clear_devices(struct counts *counts)
{
	vec_for_each(device, &counts->devices)
		vec_free(&device->counts);
	counts->devices.len = 0;
}

void counts_free(struct counts *counts)
{
	clear_devices(counts);
	vec_free(&counts->devices);
	vec_free(&counts->blind_spots);
}

static void list_device(struct counts *counts, const struct netns *ns, uint32_t ifindex,
			const char *name)
{
	vec_push(&counts->devices, (struct traced_device){ ns, ifindex, .name = name });
}

void counts_fill(struct counts *counts, const struct tally *tally, const struct trace_scope *scope)
{
	struct device_keys listed = { 0 };

	clear_devices(counts);
	counts->missed = tally->missed;
	vec_for_each(count, &tally->counts) {
		const struct device_key *key = &count->row.device;
		const struct netns *ns = scope_netns(scope, key->netns);

		if (!ns || (counts->only_splits && !count->split))
			continue;
		if (!listed.len || tally_compare_devices(vec_last(&listed), key)) {
			vec_push(&listed, *key);
			list_device(counts, ns, key->ifindex, count->name);
		}
		vec_push(&vec_last(&counts->devices)->counts, count);
	}
	vec_for_each(dev, &scope->devices)
		if (!counts->only_splits && !counter_keys_have(&listed, scope_key(scope, *dev)))
			list_device(counts, (*dev)->netns, (*dev)->ifindex, (*dev)->name);
	vec_free(&listed);
	vec_sort(&counts->devices, compare_devices);
}

/* One count of one device. */
struct line {
	const struct counts *all;
	const struct traced_device *device;
	struct count count;
	bool one_netns;
};

static GETTER(get_netns)
{
	cell->text = ROW(line)->device->netns->name;
	cell->absent = ROW(line)->one_netns;
}

static GETTER(get_name)
{
	cell->text = ROW(line)->device->name;
}

static GETTER(get_ifindex)
{
	cell->uint = ROW(line)->device->ifindex;
}

static GETTER(get_direction)
{
	cell->text = counts_direction_name(ROW(line)->count.row.direction);
}

static GETTER(get_types)
{
	cell->own_texts =
		gso_bits_names(&ROW(line)->all->hooks->bits, ROW(line)->count.row.gso_type);
	if (!cell->own_texts.len)
		*cell = (struct cell){ "none", .tone = TONE_DIM };
}

static GETTER(get_split)
{
	const struct count *count = &ROW(line)->count;

	cell->uint = count->split;
	cell->tone = count->split ? TONE_BAD : TONE_GOOD;
	if (!count->split && (!count->row.gso_type || count->row.direction != DIRECTION_TX)) {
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

static GETTER(get_cause)
{
	cell->text = verdict_cause_name(ROW(split)->cause);
}

static GETTER(get_missing)
{
	cell->own_texts = known_names_of(ROW(split)->missing);
}

static GETTER(get_detail)
{
	detail_of_split(&cell->own, row);
}

static GETTER(get_causes)
{
	static const struct column columns[] = {
		{ "cause", NULL, CELL_TEXT, .get = get_cause },
		{ "packets", NULL, VOLUME(split, volume.packets) },
		{ "missing", NULL, CELL_TEXTS, .get = get_missing },
		{ "detail", NULL, CELL_TEXT, .get = get_detail },
		{ "fix", NULL, FIELD(split, fix) },
		{ "intended", NULL, FIELD(split, is_intended) },
		{ 0 },
	};
	const struct count *count = &ROW(line)->count;

	cell->sheet = (struct sheet){ columns, count->splits, count->split_len,
				      .size = sizeof(*count->splits) };
}

static const struct column count_columns[] = {
	{ NULL, "NETNS", CELL_TEXT, get_netns, .optional = true },
	{ NULL, "DEVICE", CELL_TEXT, .get = get_name },
	{ "direction", "DIR", CELL_TEXT, .get = get_direction },
	{ "gso_type", "GSO_TYPE", CELL_TEXTS, get_types, .joiner = "|", .names_row = true },
	{ "packets", "PACKETS", VOLUME(line, count.volume.packets) },
	{ "segments", "SEGMENTS", VOLUME(line, count.volume.segments) },
	{ "bytes", "BYTES", VOLUME(line, count.volume.bytes) },
	{ "split", "SPLIT", CELL_UINT, .get = get_split },
	{ "causes", NULL, CELL_LIST, .get = get_causes },
	{ 0 },
};

void counts_print(const struct counts *counts, size_t max_rows, const struct output *output)
{
	struct VEC(struct line) lines = { 0 };
	bool one_netns = true;
	size_t rows = 0;

	vec_for_each(device, &counts->devices)
		one_netns &= device->netns == counts->devices.at[0].netns;
	vec_for_each(device, &counts->devices)
		for (size_t i = 0; i < device->counts.len; i++)
			if (rows++ < max_rows)
				vec_push(&lines, (struct line){ counts, device,
								*device->counts.at[i], one_netns });
	if (rows)
		table_print(&SHEET_OF(count_columns, &lines), output);
	else
		output_line(output, "no %s in %.1f s", counts->only_splits ? "splits" : "packets",
			    counts->seconds);
	if (rows > lines.len)
		output_line(output, "and %zu more", rows - lines.len);
	vec_free(&lines);
}

static const void *count_at(const void *device_line, size_t index)
{
	static struct line line;

	line = *(const struct line *)device_line;
	line.count = *line.device->counts.at[index];
	return &line;
}

static GETTER(get_counts)
{
	cell->sheet = (struct sheet){ count_columns, row, ROW(line)->device->counts.len,
				      .row_at = count_at };
}

static const void *device_at(const void *counts, size_t index)
{
	static struct line line;

	line = (struct line){ .all = counts };
	line.device = &line.all->devices.at[index];
	return &line;
}

static GETTER(get_devices)
{
	static const struct column columns[] = {
		{ "name", NULL, CELL_TEXT, .get = get_name },
		{ "ifindex", NULL, CELL_UINT, .get = get_ifindex },
		{ "netns", NULL, CELL_TEXT, .get = get_netns },
		{ "counts", NULL, CELL_LIST, .get = get_counts },
		{ 0 },
	};

	cell->sheet = (struct sheet){ columns, row, ROW(counts)->devices.len, .row_at = device_at };
}

static GETTER(get_hooks)
{
	cell->text = hooks_name(ROW(counts)->hooks);
}

static GETTER(get_sees)
{
	for (enum verdict_cause cause = CAUSE_NONE; cause <= CAUSE_OTHER; cause++)
		if (hooks_see(ROW(counts)->hooks, cause))
			vec_push(&cell->own_texts, xstrdup(verdict_cause_name(cause)));
}

static void print_split(const struct counts *counts, const struct traced_device *device,
			const struct split *split, const struct output *output)
{
	CLEANUP(strings_free)
	struct strings types = gso_bits_names(&counts->hooks->bits, split->row.gso_type);
	AUTO_BUF(text);

	buf_puts(&text, device->name);
	if (device->netns->name)
		buf_printf(&text, " (netns %s)", device->netns->name);
	buf_printf(&text, " %s", counts_direction_name(split->row.direction));
	vec_for_each(type, &types)
		buf_printf(&text, "%s%s", type == types.at ? " " : "|", *type);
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

static void print_fixes(const struct traced_device *device, const struct output *output)
{
	struct commands commands = { 0 };

	vec_for_each(count, &device->counts)
		for (size_t i = 0; i < (*count)->split_len; i++)
			vec_for_each(command, &(*count)->splits[i].fix)
				add_command(&commands, *command);
	vec_for_each(command, &commands)
		output_command(output, "fix: %s", *command);
	vec_free(&commands);
}

static void print(const void *row, const struct output *output)
{
	const struct counts *counts = row;

	counts_print(counts, SIZE_MAX, output);
	vec_for_each(device, &counts->devices) {
		vec_for_each(count, &device->counts)
			for (size_t i = 0; i < (*count)->split_len; i++)
				print_split(counts, device, &(*count)->splits[i], output);
		print_fixes(device, output);
	}
}

void counts_write(const struct counts *counts, const struct session *session,
		  const struct output *output)
{
	static const struct column note_columns[] = {
		{ "code", NULL, FIELD(blind_spot, code) },
		{ "text", NULL, FIELD(blind_spot, text) },
		{ 0 },
	};
	static const struct column columns[] = {
		{ "seconds", NULL, FIELD(counts, seconds) },
		{ "missed", NULL, FIELD(counts, missed) },
		{ "hooks", NULL, CELL_TEXT, .get = get_hooks },
		{ "sees", NULL, CELL_TEXTS, .get = get_sees },
		{ "notes", NULL, LIST(counts, blind_spots, note_columns) },
		{ "devices", NULL, CELL_LIST, .get = get_devices },
		{ 0 },
	};

	output_write(output, &(struct result){ columns, counts, print, session });
}
