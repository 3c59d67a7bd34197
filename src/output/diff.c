// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/diff.h"

#include "output/device.h"

static const char *what_of(const struct difference *difference)
{
	static const char *const names[] = {
		[ASPECT_KERNEL] = "kernel",
		[ASPECT_NETNS] = "netns",
		[ASPECT_DEVICE] = "device",
		[ASPECT_NAME] = "name",
		[ASPECT_KIND] = "kind",
		[ASPECT_DRIVER] = "driver",
		[ASPECT_DRIVER_VERSION] = "driver_version",
		[ASPECT_FIRMWARE_VERSION] = "firmware_version",
		[ASPECT_STATE] = "state",
		[ASPECT_MTU] = "mtu",
		[ASPECT_MASTER] = "master",
		[ASPECT_LOWER] = "lower",
		[ASPECT_ACTIVE] = "active",
		[ASPECT_QDISC] = "qdisc",
	};

	return difference->setting ?: names[difference->aspect];
}

static GETTER(get_netns)
{
	cell->text = ROW(difference)->ns ? ROW(difference)->ns->name : NULL;
}

static GETTER(get_what)
{
	cell->text = what_of(row);
}

static GETTER(get_text)
{
	cell->text = MEMBER(struct diff_value).text;
	cell->absent = MEMBER(struct diff_value).is_number;
}

static GETTER(get_number)
{
	cell->uint = MEMBER(struct diff_value).number;
	cell->absent = !MEMBER(struct diff_value).is_number;
}

static const struct column difference_columns[] = {
	{ "name", NULL, DEVICE_NAME(difference, dev) },
	{ "netns", NULL, CELL_TEXT, .get = get_netns },
	{ "what", NULL, CELL_TEXT, .get = get_what },
	{ "a", NULL, CELL_TEXT, get_text, .argument = offsetof(struct difference, a) },
	{ "a", NULL, CELL_UINT, get_number, .argument = offsetof(struct difference, a) },
	{ "b", NULL, CELL_TEXT, get_text, .argument = offsetof(struct difference, b) },
	{ "b", NULL, CELL_UINT, get_number, .argument = offsetof(struct difference, b) },
	{ 0 },
};

static GETTER(get_if_known)
{
	const char *text = &MEMBER(char);

	cell->text = *text ? text : NULL;
}

static GETTER(get_side)
{
	static const struct column columns[] = {
		{ "hostname", NULL, CELL_TEXT, get_if_known,
		  .argument = offsetof(struct world, hostname) },
		{ "time", NULL, CELL_TEXT, get_if_known, .argument = offsetof(struct world, time) },
		{ "kernel", NULL, CELL_TEXT, get_if_known,
		  .argument = offsetof(struct world, release) },
		{ 0 },
	};

	cell->sheet = SHEET_OF_ONE(columns, MEMBER(struct world *));
}

const struct column diff_columns[] = {
	{ "a", NULL, CELL_OBJECT, get_side, .argument = offsetof(struct diff_answer, a) },
	{ "b", NULL, CELL_OBJECT, get_side, .argument = offsetof(struct diff_answer, b) },
	{ "differences", NULL, LIST(diff_answer, differences, difference_columns) },
	{ 0 },
};

static void word_value(struct buf *out, const struct difference *difference,
		       const struct diff_value *value)
{
	enum tone tone;

	if (value->dev)
		buf_puts(out, device_state_text(value->dev, featset_of(value->bit), &tone));
	else if (value->is_number)
		buf_printf(out, "%u", value->number);
	else if (value->text)
		buf_puts(out, value->text);
	else if (difference->aspect == ASPECT_FEATURE)
		buf_puts(out, "not in that kernel");
	else
		buf_puts(out, difference->aspect <= ASPECT_DEVICE ? "absent" : "none");
}

void diff_print(const void *row, const struct output *output)
{
	const struct diff_answer *answer = row;

	vec_for_each(difference, &answer->differences) {
		AUTO_BUF(line);

		if (difference->dev)
			buf_printf(&line, "%s: ", device_label(difference->dev).text);
		if (difference->aspect == ASPECT_NETNS)
			buf_printf(&line, "netns %s: ", difference->ns->name ?: ".");
		else
			buf_printf(&line, "%s: ", what_of(difference));
		word_value(&line, difference, &difference->a);
		buf_puts(&line, " -> ");
		word_value(&line, difference, &difference->b);
		output_line(output, "%s", buf_str(&line));
	}
}
