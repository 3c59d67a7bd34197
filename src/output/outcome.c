// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/outcome.h"

#include <stdio_ext.h>

#include "base/log.h"
#include "model/features/leftover.h"
#include "model/features/limit_finding.h"
#include "output/changes.h"
#include "output/failure.h"
#include "output/finding.h"
#include "output/shell_words.h"
#include "output/text.h"
#include "output/warnings.h"

struct device_row {
	const struct device *dev;
	struct feature_changes changes;
	struct limit_changes limit_changes;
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
	[CAVEAT_BLIND] = "its underlay is not known, so nothing below it is included",
	[CAVEAT_DRIVER] = "its driver has rules of its own, and may differ",
	[CAVEAT_OWNER] = "the program that owns it has a say, and may differ",
};

static struct findings warnings_of(const struct record *record, struct review *review)
{
	struct findings warnings = { 0 };
	struct error ignored;

	findings_add_futile(&warnings, record->dev, &record->goal);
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
		struct device_row row = { *dev, .unmet = record->unmet,
					  .skipped = record->skipped };

		if (!all && answer->devices.len > COMPLAINTS_SHOWN)
			return;
		if (!record_is_listed(record))
			continue;
		row.caveat = caveats[record_caveat(record, outcome->dry_run)];
		if (!outcome->failure)
			row.warnings = warnings_of(record, outcome->review);
		if (!all && !row.caveat && !row.warnings.len)
			continue;
		row.changes = changes_between(*dev, &record->before, &record->after, record->asked);
		row.limit_changes = changes_of_limits(record);
		vec_push(&answer->devices, row);
	}
}

/* Without its findings.  It does not allocate, and lasts until the next call. */
static const struct device_row *bare_row(const struct record *record)
{
	static struct feature_change room[FEATURES_MAX];
	static struct device_row row;

	row = (struct device_row){ record->dev,
				   .changes = changes_into(room, record->dev, &record->before,
							   &record->after, record->asked),
				   .limit_changes = changes_of_limits(record) };
	return &row;
}

static void answer_free(struct answer *answer)
{
	vec_for_each(row, &answer->devices) {
		vec_free(&row->changes);
		findings_free(&row->warnings);
	}
	vec_free(&answer->devices);
}

static GETTER(get_verdict)
{
	cell->sheet = failure_sheet(ROW(answer)->outcome.failure);
}

static const struct column device_columns[] = {
	{ DEVICE_KEYS(device_row, dev) },
	{ "changes", NULL, LIST(device_row, changes, changes_columns) },
	{ LIMIT_CHANGES(device_row, limit_changes) },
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

/* It empties @change. */
static void print_change(const struct device *dev, struct buf *change, bool side_effect,
			 const struct output *output)
{
	output_line(output, "%s: %s%s", device_label(dev).text, buf_str(change),
		    side_effect ? ", a side effect" : "");
	buf_clear(change);
}

static void print_changes(const struct device_row *row, bool side_effects,
			  const struct output *output)
{
	AUTO_BUF(text);

	vec_for_each(change, &row->changes) {
		if (change->side_effect != side_effects)
			continue;
		changes_word(&text, change);
		print_change(row->dev, &text, side_effects, output);
	}
	vec_for_each(change, &row->limit_changes) {
		if (change->side_effect != side_effects)
			continue;
		limits_word_change(&text, change);
		print_change(row->dev, &text, side_effects, output);
	}
}

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;
	const struct plan *plan = answer->outcome.plan;

	vec_for_each(dev, &plan->devices) {
		const struct record *record = plan_record(plan, *dev);
		const struct device_row *device;

		if (!record_is_listed(record))
			continue;
		device = bare_row(record);
		print_changes(device, false, output);
		print_changes(device, true, output);
		if (answer->outcome.failure)
			continue;
		vec_for_each(skipped, &record->skipped) {
			CLEANUP(strings_free) struct strings precautions = { 0 };
			AUTO_BUF(detail);

			finding_word(&detail, skipped);
			output_line(output, "%s: %s: skipped: %s", device_label(device->dev).text,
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
	CLEANUP(strings_free) struct strings fix = { 0 };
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
			log_line("note: %s: %s", device_label(row->dev).text, row->caveat);
		vec_for_each(warning, &row->warnings)
			log_warning(warning);
	}
}

static void log_failure(const struct outcome *outcome)
{
	const enum status code = outcome->failure->code;
	const char *effect = outcome->dry_run ? "nothing would change" : "nothing changed";
	CLEANUP(strings_free) struct strings precautions = { 0 };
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

static const void *bare_row_at(const void *rows, size_t index)
{
	const struct plan *plan = rows;

	return bare_row(plan_record(plan, plan->devices.at[index]));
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
