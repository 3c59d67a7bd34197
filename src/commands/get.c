// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * get prints a setting's value, or asserts one.  A value is read as set reads it, and the devices
 * are those of the plan that set would make.
 */
#include "change/plan.h"
#include "cli/settings.h"
#include "cli/source.h"
#include "output/device.h"
#include "output/finding.h"

static const struct cli_option opt_stack = {
	.name = "stack",
	.help = "ask the devices that 'set --stack' would change",
};

static command_fn run;

const struct command cmd_get = {
	.run = run,
	.name = "get",
	.usage = "SELECTOR SETTING [VALUE]",
	.summary = "Print a feature or a limit, or assert its value",
	.details =
		"It prints on, off or the number of a limit, or mixed if the devices differ.\n"
		"With a VALUE, spelled as for set, it exits 0 only if every device has that value,\n"
		"and otherwise lists those that do not, and exits 1.\n"
		"With -q and no VALUE, it exits 0 only if the feature is on everywhere.",
	.examples = WORDS("get eth0 uso", "get bond0 gro-list on --stack",
			  "get -q kind:physical gso_max_size 64k || echo changed"),
	.options = OPTIONS(&opt_stack, SOURCE_OPTIONS),
	.min_operands = 2,
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_SETTING,
};

struct row {
	struct device *dev;
	bool active;
	uint32_t value;	  /* of a limit */
	bool ok;	  /* it has the value that is expected */
	struct miss miss; /* otherwise, what it lacks */
	const struct answer *answer;
};

struct answer {
	enum limit limit;
	struct feature feature; /* unless it is about @limit */
	const char *expected;	/* as it was typed, or NULL */
	struct goal goal;
	struct VEC(struct row) rows;
	const char *value;
	char number[sizeof("4294967295")];
	bool ok; /* the exit status, with a value or with -q */
};

static GETTER(get_active)
{
	cell->flag = ROW(row)->active;
	cell->absent = ROW(row)->answer->limit;
}

static GETTER(get_value)
{
	cell->uint = ROW(row)->value;
	cell->absent = !ROW(row)->answer->limit;
}

static GETTER(get_ok)
{
	cell->flag = ROW(row)->ok;
	cell->absent = !ROW(row)->answer->expected;
}

static const struct column row_columns[] = {
	{ DEVICE_KEYS(row, dev) },
	{ "active", NULL, CELL_BOOL, .get = get_active },
	{ "value", NULL, CELL_UINT, .get = get_value },
	{ "ok", NULL, CELL_BOOL, .get = get_ok },
	{ 0 },
};

static const struct column assertion_columns[] = {
	{ "ok", NULL, FIELD(answer, ok) },
	{ "expected", NULL, FIELD(answer, expected) },
	{ "value", NULL, FIELD(answer, value) },
	{ "devices", NULL, LIST(answer, rows, row_columns) },
	{ 0 },
};

static const struct column columns[] = {
	{ "value", NULL, FIELD(answer, value) },
	{ "devices", NULL, LIST(answer, rows, row_columns) },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	fprintf(output->stream, "%s\n", ROW(answer)->value);
}

static void print_differences(const void *row, const struct output *output)
{
	enum tone tone;

	vec_for_each(each, &ROW(answer)->rows) {
		const struct device *dev = each->dev;
		const struct miss *miss = &each->miss;

		if (each->ok)
			continue;
		if (miss->limit)
			output_line(output, "%s: %s is %u, not %u", device_label(dev).text,
				    limit_name(miss->limit), each->value, miss->value);
		else
			output_line(output, "%s: %s is %s, not %s%s", device_label(dev).text,
				    miss_feature(device_catalog(dev), miss),
				    device_state_text(dev, featset_of(miss->bit), &tone),
				    miss->wish_only ? "requested " : "", on_off(miss->on));
	}
}

static int read_question(const struct session *session, const struct strings *words, bool asserts,
			 struct answer *answer, struct error *err)
{
	const struct catalog *catalog = &session->world.catalog;
	/* A feature that only other kernels have is off, as it is for set. */
	const bool portably = asserts && !catalog->pasted;
	struct feature *feature = &answer->feature;

	if (words->len > 2 || strchr(words->at[0], ','))
		return fail(err, STATUS_USAGE, "get takes one setting; for several, use check");
	answer->limit = limit_find(words->at[0]);
	answer->expected = asserts ? words->at[1] : NULL;
	if (answer->limit && session_refuse_pasted(session, "limits", err))
		return -1;
	/* Without a value, the goal serves only to choose the devices of a stack. */
	if (answer->limit)
		return limit_goal_add(&answer->goal.limits, answer->limit, answer->expected ?: "0",
				      err);
	if ((portably ? feature_resolve_portably : feature_resolve)(catalog, words->at[0], feature,
								    err))
		return -1;
	if (asserts && feature->group != NO_GROUP &&
	    !feature_group_is_named(catalog, feature->group) &&
	    session_refuse_excerpt(session, err))
		return -1;
	return goal_add(&answer->goal, catalog, words->at[0], answer->expected ?: "on", err);
}

/* @asked is what the device has a say in. */
static void add_row(struct answer *answer, struct device *dev, struct featset asked)
{
	const struct featset main = featset_and(answer->feature.main, asked);
	struct row row = { dev, featset_overlap(dev->features.active, main), .answer = answer };

	if (answer->limit)
		row.value = limit_get(&dev->link, answer->limit);
	row.ok = !answer->expected || goal_holds(&answer->goal, dev, main, &row.miss);
	vec_push(&answer->rows, row);
}

static int ask_stacks(struct session *session, const struct devices *tops, struct answer *answer,
		      struct error *err)
{
	const struct featset main = answer->feature.main;
	CLEANUP(plan_free) struct plan plan = { 0 };

	vec_for_each(dev, tops)
		if (plan_add(&plan, *dev, &answer->goal, true, err))
			return -1;
	plan_close(&plan);
	vec_for_each(dev, &plan.devices) {
		const struct record *record = plan_record(&plan, *dev);

		if (record->blind)
			warnings_add(&session->warnings,
				     (struct warning){ WARNING_UNDERLAY_UNKNOWN, .dev = *dev });
		if (featset_any(main) ? featset_overlap(record->asked, main) : record->target)
			add_row(answer, *dev, record->asked);
	}
	return 0;
}

/* Of the first device whose flag does nothing.  The flags alone rule out most, at no request. */
static void warn_if_misleading(struct session *session, const struct answer *answer)
{
	CLEANUP(findings_free) struct findings findings = { 0 };
	AUTO_DEVICES(devices);
	AUTO_DEVICES(uppers);
	AUTO_BUF(text);
	struct error ignored;

	vec_for_each(row, &answer->rows)
		if (finding_may_be_futile(row->dev, answer->feature.main))
			vec_push(&devices, row->dev);
	if (!devices.len || session_fetch(session, &devices, TOPIC_LINK, &ignored))
		return;
	vec_for_each(dev, &devices)
		if (device_leaves_gro_below(*dev))
			vec_push(&uppers, *dev);
	if (uppers.len && session_fetch(session, &uppers, TOPIC_STACK, &ignored))
		return;
	for (size_t i = 0; !findings.len && i < devices.len; i++)
		findings_add_futile(&findings, devices.at[i], answer->feature.main);
	if (!findings.len)
		return;
	finding_word_sentence(&text, findings.at);
	warnings_add(&session->warnings,
		     (struct warning){ WARNING_INEFFECTIVE, buf_str(&text),
				       .number = findings.at->other || findings.at->gro.count });
}

static int sum_up(const struct session *session, struct answer *answer, struct error *err)
{
	const struct row *first = answer->rows.at;
	bool alike = true;

	answer->ok = true;
	vec_for_each(row, &answer->rows) {
		if (answer->limit && !(limits_present(&row->dev->link) & BIT(answer->limit)))
			return fail(err, STATUS_REFUSED, "%s has no %s",
				    session->live ? "this kernel" : "the snapshot",
				    limit_name(answer->limit));
		alike &= row->active == first->active && row->value == first->value;
		answer->ok &= row->ok;
	}
	snprintf(answer->number, sizeof(answer->number), "%u", first->value);
	answer->value = !alike ? "mixed" : answer->limit ? answer->number : on_off(first->active);
	if (!answer->expected)
		answer->ok = alike && (answer->limit || first->active);
	return 0;
}

static void answer_free(struct answer *answer)
{
	vec_free(&answer->rows);
}

static int run(const struct invocation *inv, struct error *err)
{
	const bool stack = opt_given(inv, &opt_stack);
	const bool asserts = inv->operands.len > 2 || strchr(inv->operands.at[1], '=');
	CLEANUP(strings_free) struct strings words = settings_split(inv);
	CLEANUP(answer_free) struct answer answer = { 0 };
	AUTO_SESSION(session);
	AUTO_DEVICES(devices);
	topic_set needed;

	if (source_open(&session, inv, err))
		return -1;
	if (read_question(&session, &words, asserts, &answer, err))
		return source_hint_at_selector(&session, inv, err);
	if (stack && session_refuse_pasted(&session, "what lies below a device", err))
		return -1;
	needed = stack || answer.goal.limits.most ? TOPIC_UNDERLAYS : answer.limit ? TOPIC_LINK : 0;
	if (session_select(&session, inv->operands.at[0], needed, &devices, err))
		return -1;
	if (stack && ask_stacks(&session, &devices, &answer, err))
		return -1;
	for (size_t i = 0; !stack && i < devices.len; i++)
		add_row(&answer, devices.at[i], answer.feature.main);
	if (!answer.rows.len)
		return fail(err, STATUS_NOT_FOUND, "no device of that stack decides this");
	if (sum_up(&session, &answer, err))
		return -1;
	if (inv->output.format)
		warn_if_misleading(&session, &answer);
	if (!asserts && inv->output.format) {
		output_write(&inv->output, &(struct result){ columns, &answer, print, &session });
		return STATUS_OK;
	}
	if (answer.ok && session_require_all(&session, err))
		return -1;
	output_write(&inv->output,
		     &(struct result){ assertion_columns, &answer, print_differences, &session });
	return answer.ok ? STATUS_OK : STATUS_NO;
}
