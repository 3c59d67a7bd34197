// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/diff.h"
#include "cli/source.h"
#include "output/device.h"

static command_fn run;

const struct command cmd_diff = {
	.run = run,
	.name = "diff",
	.usage = "A [B]",
	.summary = "List what differs between two machines, and exit 1 if anything does",
	.details =
		"A and B are snapshots, or the output of ethtool -k; '-' is stdin. Without B, it is this machine. Devices are matched by name, unless each side has only one. -A compares every namespace.",
	.examples = WORDS("diff good.json bad.json", "diff yesterday.json"),
	.options = OPTIONS(SOURCE_OPTIONS),
	.min_operands = 1,
	.max_operands = 2,
	.first_operand = WORD_FILE,
	.later_operands = WORD_FILE,
};

struct answer {
	const struct world *a, *b;
	struct differences differences;
};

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

static GETTER(get_value)
{
	const struct diff_value *value = &MEMBER(struct diff_value);

	cell->text = value->text;
	cell->uint = value->number;
	cell->absent = value->is_number != (column->type == CELL_UINT);
}

static GETTER(get_what)
{
	cell->text = what_of(row);
}

/* A value is a text or a number, so of each two columns one is absent. */
static const struct column difference_columns[] = {
	{ "name", NULL, DEVICE_NAME(difference, dev) },
	{ "netns", NULL, CELL_TEXT, .get = get_netns },
	{ "what", NULL, CELL_TEXT, .get = get_what },
	{ "a", NULL, CELL_TEXT, get_value, .argument = offsetof(struct difference, a) },
	{ "a", NULL, CELL_UINT, get_value, .argument = offsetof(struct difference, a) },
	{ "b", NULL, CELL_TEXT, get_value, .argument = offsetof(struct difference, b) },
	{ "b", NULL, CELL_UINT, get_value, .argument = offsetof(struct difference, b) },
	{ 0 },
};

static GETTER(get_side)
{
	static const struct column columns[] = {
		{ "hostname", NULL, FIELD_IF_SET(world, hostname) },
		{ "time", NULL, FIELD_IF_SET(world, time) },
		{ "kernel", NULL, FIELD_IF_SET(world, release) },
		{ 0 },
	};

	cell->sheet = SHEET_OF_ONE(columns, MEMBER(struct world *));
}

static const struct column diff_columns[] = {
	{ "a", NULL, CELL_OBJECT, get_side, .argument = offsetof(struct answer, a) },
	{ "b", NULL, CELL_OBJECT, get_side, .argument = offsetof(struct answer, b) },
	{ "differences", NULL, LIST(answer, differences, difference_columns) },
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

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;

	vec_for_each(difference, &answer->differences) {
		AUTO_BUF(line);

		if (difference->dev)
			buf_printf(&line, "%s: ", device_label(difference->dev).text);
		if (difference->aspect == ASPECT_NETNS)
			buf_printf(&line, "netns %s: ", netns_text(difference->ns).text);
		else
			buf_printf(&line, "%s: ", what_of(difference));
		word_value(&line, difference, &difference->a);
		buf_puts(&line, " -> ");
		word_value(&line, difference, &difference->b);
		output_line(output, "%s", buf_str(&line));
	}
}

/* One that was taken with -n, or that holds no other, is compared whatever it is called. */
static bool is_of_one_netns(const struct world *world)
{
	const struct netns *own = diff_sole_netns(world);
	size_t count = 0;

	vec_for_each(ns, &world->namespaces)
		count += (*ns)->complete;
	return own && !world->has_every_netns && (own->name || count == 1);
}

static int open_file(struct session *session, struct session_options options, const char *path,
		     struct error *err)
{
	const char *netns = options.netns;
	struct netns *chosen;

	options.snapshot = path;
	options.netns = NULL;
	if (session_open(session, options, err))
		return -1;
	if (!netns)
		return 0;
	chosen = session_netns(session, netns, err);
	if (!chosen)
		return is_of_one_netns(&session->world) ? 0 : -1;
	vec_for_each(ns, &session->world.namespaces)
		(*ns)->selected = *ns == chosen;
	return 0;
}

/* Unless told otherwise, it looks where the snapshot did. */
static int open_machine(struct session *session, struct session_options options,
			const struct world *other, struct error *err)
{
	if (!options.netns && !options.everywhere)
		options.netns = diff_sole_netns(other)->name;
	return session_open(session, options, err) ? -1 : session_collect_all(session, err);
}

/* Between two snapshots, the names are listed as a difference instead. */
static void warn_if_paired(struct warnings *warnings, const struct world *a, const struct world *b)
{
	const struct netns *sole_a = diff_sole_netns(a), *sole_b = diff_sole_netns(b);
	const struct device *pair[2];

	if ((a->catalog.pasted || b->catalog.pasted) && sole_a && sole_b &&
	    diff_pairs_up(sole_a, sole_b, pair))
		warnings_add(warnings, (struct warning){ WARNING_PAIRED, pair[0]->name,
							 .detail = pair[1]->name });
}

/* @path names @other.  If that tried to reach every namespace, it has warnings of its own. */
static void warn_uncompared(struct warnings *warnings, const struct world *world,
			    const struct world *other, const char *path)
{
	const struct netns *first = NULL;
	const size_t count = diff_count_uncompared(world, other, &first);

	if (count && path && !other->left_out.len && !other->catalog.pasted)
		warnings_add(warnings,
			     (struct warning){ WARNING_NOT_COMPARED,
					       first->name ? netns_text(first).text : NULL,
					       streq(path, "-") ? "stdin" : path,
					       .number = (int)count });
}

static int run(const struct invocation *inv, struct error *err)
{
	const struct session_options options = source_options(inv);
	const char *second = invocation_operand(inv, 1, options.snapshot);
	AUTO_SESSION(a);
	AUTO_SESSION(b);
	struct answer answer = { .a = &a.world, .b = &b.world };
	bool differs;

	if (options.snapshot && inv->operands.len > 1)
		return fail(err, STATUS_USAGE, "--from stands for B, and B is given too");
	if (open_file(&a, options, inv->operands.at[0], err))
		return -1;
	if (second ? open_file(&b, options, second, err) : open_machine(&b, options, &a.world, err))
		return -1;
	if (!diff_shares_features(&a.world, &b.world))
		return fail(
			err, STATUS_USAGE,
			"the two list no feature in common; give the whole output of ethtool -k");
	if (!diff_worlds(&a.world, &b.world, &answer.differences)) {
		diff_free(&answer.differences);
		return fail(
			err, STATUS_NOT_FOUND,
			"the two have no network namespace of the same name; choose one with -n");
	}
	warn_uncompared(&b.warnings, &a.world, &b.world, second);
	warn_uncompared(&b.warnings, &b.world, &a.world, inv->operands.at[0]);
	warn_if_paired(&b.warnings, &a.world, &b.world);
	/* The document has one list of warnings.  Both sessions have printed theirs. */
	session_warn_left_out(&a);
	session_warn_left_out(&b);
	b.warnings.listener = NULL;
	vec_for_each(warning, &a.warnings.list)
		warnings_add(&b.warnings, *warning);
	output_write(&inv->output, &(struct result){ diff_columns, &answer, print, &b });
	differs = answer.differences.len;
	diff_free(&answer.differences);
	return differs ? STATUS_NO : STATUS_OK;
}
