// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/outcome.h"

#include <stdio_ext.h>

#include "base/log.h"
#include "model/features/finding.h"
#include "output/finding.h"
#include "output/shell_words.h"
#include "output/warnings.h"

struct feature_change {
	const char *feature;
	bool side_effect, from, to, requested_from, requested_to;
};

struct limit_change {
	const char *limit;
	uint32_t from, to;
	bool side_effect;
};

struct device_row {
	struct transition transition;
	struct findings unmet, skipped; /* the record's */
	struct findings warnings;
	const char *caveat;
};

struct answer {
	struct outcome outcome;
	const struct output *output;
	bool changed;
	struct VEC(struct device_row) devices;
};

static const char *const caveats[] = {
	[CAVEAT_BLIND] = UNDERLAY_UNKNOWN_TEXT,
	[CAVEAT_DRIVER] = "its driver has rules of its own, and may differ",
	[CAVEAT_OWNER] = "the program that owns it has a say, and may differ",
};

struct transition transition_of(const struct record *record)
{
	return (struct transition){
		record->dev,	     &record->before,	     &record->after,
		record->asked,	     &record->limits.before, &record->limits.after,
		record->limits.asked
	};
}

static struct featset changed_features(const struct transition *transition)
{
	return featset_and(feature_state_diff(transition->before, transition->after),
			   device_catalog(transition->dev)->named);
}

static limit_set changed_limits(const struct transition *transition)
{
	return limits_diff(transition->limits_before, transition->limits_after) & LIMITS_SETTABLE;
}

static void word_feature(struct buf *out, const struct transition *transition, int bit)
{
	enum tone tone;

	buf_puts(out, device_catalog(transition->dev)->name[bit]);
	buf_puts(out, ": ");
	buf_puts(out, device_describe_state(transition->before, featset_of(bit), &tone));
	buf_puts(out, " -> ");
	buf_puts(out, device_describe_state(transition->after, featset_of(bit), &tone));
}

static void word_limit(struct buf *out, const struct transition *transition, enum limit limit)
{
	buf_printf(out, "%s: %u -> %u", limit_name(limit), transition->limits_before->of[limit],
		   transition->limits_after->of[limit]);
}

void transition_word(struct buf *out, const struct transition *transition)
{
	const struct featset features = changed_features(transition);
	const size_t start = out->len;

	featset_for_each(bit, features) {
		buf_puts(out, out->len > start ? "; " : "");
		word_feature(out, transition, bit);
	}
	limit_for_each(limit, changed_limits(transition)) {
		buf_puts(out, out->len > start ? "; " : "");
		word_limit(out, transition, limit);
	}
}

static GETTER(get_changes)
{
	static const struct column columns[] = {
		{ "feature", NULL, FIELD(feature_change, feature) },
		{ "side_effect", NULL, FIELD(feature_change, side_effect) },
		{ "from", NULL, FIELD(feature_change, from) },
		{ "to", NULL, FIELD(feature_change, to) },
		{ "requested_from", NULL, FIELD(feature_change, requested_from) },
		{ "requested_to", NULL, FIELD(feature_change, requested_to) },
		{ 0 },
	};
	static struct feature_change changes[FEATURES_MAX];
	const struct transition *transition = row;
	const struct featset features = changed_features(transition);

	cell->sheet = (struct sheet){ columns, changes, .size = sizeof(*changes) };
	featset_for_each(bit, features)
		changes[cell->sheet.count++] = (struct feature_change){
			.feature = device_catalog(transition->dev)->name[bit],
			.side_effect = !featset_has(transition->asked, bit),
			.from = featset_has(transition->before->active, bit),
			.to = featset_has(transition->after->active, bit),
			.requested_from = featset_has(transition->before->wanted, bit),
			.requested_to = featset_has(transition->after->wanted, bit),
		};
}

static GETTER(get_limit_changes)
{
	static const struct column columns[] = {
		{ "limit", NULL, FIELD(limit_change, limit) },
		{ "from", NULL, FIELD(limit_change, from) },
		{ "to", NULL, FIELD(limit_change, to) },
		{ "side_effect", NULL, FIELD(limit_change, side_effect) },
		{ 0 },
	};
	static struct limit_change changes[LIMIT_COUNT];
	const struct transition *transition = row;

	cell->sheet = (struct sheet){ columns, changes, .size = sizeof(*changes) };
	limit_for_each(limit, changed_limits(transition))
		changes[cell->sheet.count++] = (struct limit_change){
			.limit = limit_name(limit),
			.from = transition->limits_before->of[limit],
			.to = transition->limits_after->of[limit],
			.side_effect = !(transition->limits_asked & BIT(limit)),
		};
}

const struct column transition_columns[] = {
	{ DEVICE_KEYS(transition, dev) },
	{ "changes", NULL, CELL_LIST, .get = get_changes },
	{ "limit_changes", NULL, CELL_LIST, .get = get_limit_changes },
	{ 0 },
};

static struct findings warnings_of(const struct record *record, struct review *review)
{
	const struct goal *goal = &record->goal;
	const struct featset tso = known_bits(device_catalog(record->dev), F(TSO) | F(TSO6));
	/* Of the group tso, the main members count too. */
	const struct featset asked = featset_or(
		goal->exact, featset_and(featset_without(goal->mask, goal->stored), tso));
	struct findings warnings = { 0 };
	struct error ignored;

	findings_add_futile(
		&warnings, record->dev,
		featset_without(asked, featset_xor(goal->value, record->dev->features.active)));
	findings_add_refused_sends(&warnings, record->dev, &record->before);
	leftovers_add_of_goal(&warnings, record->dev, &record->goal);
	if (record_limit_changes(record))
		limit_findings_add_of_change(&warnings, record->dev, &record->limits.before,
					     record->limits.asked);
	review_findings(review, &warnings, &ignored);
	return warnings;
}

/* Text is printed straight from the plan, and needs rows only for the first few warnings. */
static void list_devices(struct answer *answer)
{
	const struct outcome *outcome = &answer->outcome;
	const bool all = output_is_for_programs(answer->output);

	vec_for_each(dev, &outcome->plan->devices) {
		const struct record *record = plan_record(outcome->plan, *dev);
		struct device_row row = { transition_of(record), .unmet = record->unmet,
					  .skipped = record->skipped };

		if (!all && answer->devices.len > COMPLAINTS_SHOWN)
			return;
		if (!record_is_listed(record))
			continue;
		row.caveat = caveats[record_caveat(record, outcome->dry_run)];
		if (!outcome->failure)
			row.warnings = warnings_of(record, outcome->review);
		if (all || row.caveat || row.warnings.len)
			vec_push(&answer->devices, row);
	}
}

static void answer_free(struct answer *answer)
{
	vec_for_each(row, &answer->devices)
		findings_free(&row->warnings);
	vec_free(&answer->devices);
}

static GETTER(get_verdict)
{
	cell->sheet = failure_sheet(ROW(answer)->outcome.failure);
}

static const struct column device_columns[] = {
	{ MEMBERS(device_row, transition, transition_columns) },
	{ "unmet", NULL, LIST(device_row, unmet, finding_columns) },
	{ "skipped", NULL, LIST(device_row, skipped, finding_columns) },
	{ "warnings", NULL, LIST(device_row, warnings, finding_columns) },
	{ "caveat", NULL, FIELD(device_row, caveat) },
	{ 0 },
};

static const struct column columns[] = {
	{ "verdict", NULL, CELL_MEMBERS, .get = get_verdict },
	{ "changed", NULL, FIELD(answer, changed) },
	{ "dry_run", NULL, FIELD(answer, outcome.dry_run) },
	{ "try", NULL, FIELD(answer, outcome.advice) },
	{ "devices", NULL, LIST(answer, devices, device_columns) },
	{ 0 },
};

static void print_changes(const struct record *record, bool side_effects,
			  const struct output *output)
{
	const struct transition transition = transition_of(record);
	const struct featset features = (side_effects ? featset_without : featset_and)(
		changed_features(&transition), transition.asked);
	const limit_set limits =
		changed_limits(&transition) &
		(side_effects ? ~transition.limits_asked : transition.limits_asked);
	const char *remark = side_effects ? ", a side effect" : "";
	AUTO_BUF(text);

	featset_for_each(bit, features) {
		word_feature(&text, &transition, bit);
		output_line(output, "%s: %s%s", device_label(record->dev).text, buf_str(&text),
			    remark);
		buf_clear(&text);
	}
	limit_for_each(limit, limits) {
		word_limit(&text, &transition, limit);
		output_line(output, "%s: %s%s", device_label(record->dev).text, buf_str(&text),
			    remark);
		buf_clear(&text);
	}
}

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;
	const struct plan *plan = answer->outcome.plan;

	vec_for_each(dev, &plan->devices) {
		const struct record *record = plan_record(plan, *dev);

		if (!record_is_listed(record))
			continue;
		print_changes(record, false, output);
		print_changes(record, true, output);
		if (answer->outcome.failure)
			continue;
		vec_for_each(skipped, &record->skipped) {
			AUTO_STRINGS(precautions);
			AUTO_BUF(detail);

			finding_word(&detail, skipped);
			output_line(output, "%s: %s: skipped: %s", device_label(*dev).text,
				    skipped->feature, buf_str(&detail));
			if (skipped->hazard.fault)
				shell_words_of_steps(&skipped->fix, &precautions);
			vec_for_each(command, &precautions)
				output_command(output, "  it is safe after: %s", *command);
		}
	}
	if (answer->outcome.failure)
		return;
	if (!answer->changed)
		output_line(output, "nothing to change");
	else if (answer->outcome.dry_run)
		output_line(output, "dry run: nothing was written");
}

static void log_warning(const struct finding *warning)
{
	AUTO_STRINGS(fix);
	AUTO_BUF(text);

	finding_word_sentence(&text, warning);
	log_line("warning: %s", buf_str(&text));
	shell_words_of_steps(&warning->fix, &fix);
	vec_for_each(command, &fix)
		log_command("fix: %s", *command);
}

static void log_warnings(const struct answer *answer)
{
	size_t shown = 0;

	vec_for_each(row, &answer->devices) {
		if ((row->caveat || row->warnings.len) && shown++ == COMPLAINTS_SHOWN) {
			log_line("more devices have warnings; -j lists them all");
			return;
		}
		if (row->caveat)
			log_line("note: %s: %s", device_label(row->transition.dev).text,
				 row->caveat);
		vec_for_each(warning, &row->warnings)
			log_warning(warning);
	}
}

static void log_failure(const struct outcome *outcome)
{
	const enum status code = outcome->failure->code;
	const char *effect = outcome->dry_run ? "nothing would change" : "nothing changed";
	AUTO_STRINGS(precautions);
	size_t refusals = 0;
	bool unsafe = false;

	vec_for_each(dev, &outcome->plan->devices) {
		const struct record *record = plan_record(outcome->plan, *dev);

		for (size_t i = 0; i < record->unmet.len; i++) {
			AUTO_BUF(text);

			unsafe = record->unmet.at[i].hazard.fault;
			if (unsafe && !outcome->advice)
				shell_words_of_steps(&record->unmet.at[i].fix, &precautions);
			if (refusals++ >= COMPLAINTS_SHOWN)
				continue;
			finding_word_refusal(&text, record, i);
			log_line("%s: %s", device_label(*dev).text, buf_str(&text));
		}
	}
	if (refusals > COMPLAINTS_SHOWN)
		log_line("and %zu more; -j lists them all", refusals - COMPLAINTS_SHOWN);
	vec_for_each(command, &precautions)
		log_command("it is safe after: %s", *command);
	if (unsafe)
		log_line("--force, or 'force = yes' in a policy, makes the change anyway");

	if (!refusals && code == STATUS_REFUSED)
		log_line("%s; everything is as it was", outcome->failure->message);
	else if (code != STATUS_REFUSED)
		log_line("%s", outcome->failure->message);
	else if (outcome->advice)
		log_command("%s. Try: %s", effect, outcome->advice);
	else
		log_line("%s", effect);
}

/* Without its findings.  It lasts until the next call. */
static const void *bare_row_at(const void *rows, size_t index)
{
	const struct plan *plan = rows;
	static struct device_row row;

	row.transition = transition_of(plan_record(plan, plan->devices.at[index]));
	return &row;
}

static GETTER(get_bare_devices)
{
	const struct plan *plan = ROW(answer)->outcome.plan;

	cell->sheet =
		(struct sheet){ device_columns, plan, plan->devices.len, .row_at = bare_row_at };
}

/* If memory runs out while devices are left changed, the reader still has to learn which. */
static void write_bare(void *context, UNUSED struct error *err)
{
	static const struct column bare_columns[] = {
		{ "verdict", NULL, CELL_MEMBERS, .get = get_verdict },
		{ "changed", NULL, FIELD(answer, changed) },
		{ "devices", NULL, CELL_LIST, .get = get_bare_devices },
		{ 0 },
	};
	const struct answer *answer = context;

	__fpurge(answer->output->stream);
	output_write(answer->output, &(struct result){ bare_columns, .row = answer });
	log_line("%s", answer->outcome.failure->message);
	exit(STATUS_NOT_RESTORED);
}

void outcome_write(const struct outcome *outcome, const struct output *output)
{
	CLEANUP(answer_free)
	struct answer answer = { *outcome, output, .changed = plan_changed(outcome->plan) };
	const bool stranded = outcome->failure && outcome->failure->code == STATUS_NOT_RESTORED;
	struct fatal_handler outer = { 0 };

	if (stranded)
		outer = fatal_set_handler((struct fatal_handler){ write_bare, &answer });
	if (output->format)
		list_devices(&answer);
	output_write(output, &(struct result){ columns, &answer, print, outcome->session });
	log_warnings(&answer);
	if (outcome->failure)
		log_failure(outcome);
	if (stranded)
		fatal_set_handler(outer);
}
