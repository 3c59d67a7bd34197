// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/bisect.h"

#include "base/log.h"
#include "base/text.h"
#include "formats/policy.h"
#include "model/advice/bisect.h"
#include "model/advice/suspects.h"
#include "output/device.h"
#include "output/shell_words.h"

#define SETTINGS_NAMED 2
#define DEVICES_NAMED 8
#define SIDE_EFFECTS_SHOWN 6
/* As timeout(1) has it. */
#define STATUS_TIMED_OUT 124

static const struct {
	const char *name, *text;
} sink_checks[SINK_CHECK_COUNT] = {
	[SINK_TCP_SMALL] = { "tcp-small", "small TCP" },
	[SINK_TCP_LARGE_OUT] = { "tcp-large-out", "large TCP out" },
	[SINK_TCP_LARGE_IN] = { "tcp-large-in", "large TCP in" },
	[SINK_UDP_SMALL] = { "udp-small", "small UDP" },
	[SINK_UDP_LARGE_OUT] = { "udp-large-out", "large UDP out" },
	[SINK_UDP_LARGE_IN] = { "udp-large-in", "large UDP in" },
};

static uint32_t failed_checks(const struct bisect_report *report, const struct trial_result *run)
{
	return report->bisection.failed_checks ? report->bisection.failed_checks(run) : 0;
}

static void word_checks(struct buf *out, uint32_t checks)
{
	for (enum sink_check check = 0; check < SINK_CHECK_COUNT; check++)
		if (checks & BIT(check))
			buf_printf(out, "%s%s", checks & (BIT(check) - 1) ? ", " : "",
				   sink_checks[check].text);
}

static void word_setting(struct buf *out, const struct fix_step *step)
{
	buf_puts(out, fix_step_setting(step));
	if (step->limit)
		buf_printf(out, " at %u", step->value);
	else
		buf_puts(out, " off");
	buf_printf(out, " on %s", device_label(step->dev).text);
}

/* Each once, in the order of their first steps. */
static struct devices list_devices(const struct fix_steps *steps)
{
	struct devices devices = { 0 };

	vec_for_each(step, steps)
		vec_push(&devices, step->dev);
	suspects_drop_repeats(&devices);
	return devices;
}

static void word_state(struct buf *out, const struct fix_steps *off)
{
	buf_puts(out, off->len ? "with " : "as it is");
	if (off->len > SETTINGS_NAMED) {
		CLEANUP(devices_free) struct devices devices = list_devices(off);

		buf_printf(out, "%zu offloads off on ", off->len);
		buf_count(out, devices.len, "device");
		return;
	}
	vec_for_each(step, off) {
		buf_puts(out, step == off->at ? "" : " and ");
		word_setting(out, step);
	}
}

static void word_failure(struct buf *out, const struct bisect_report *report,
			 const struct trial_result *run)
{
	const uint32_t failed = failed_checks(report, run);

	if (run->timed_out)
		buf_printf(out, "timed out after %.3g s", (double)run->ms / 1000);
	else if (!failed)
		buf_printf(out, "fails with status %d, in %.2f s", run->status,
			   (double)run->ms / 1000);
	else
		buf_puts(out, "fails for ");
	word_checks(out, failed);
}

void bisect_print_step(const struct bisect_report *report, const struct output *output)
{
	const struct bisection *bisection = &report->bisection;
	const struct bisection_step *step = vec_last(&bisection->steps);
	const struct trial_result *run = vec_last(&step->runs);
	const size_t number = bisection->steps.len;
	/* The first step ends the search if it works, and the second if it does not. */
	const bool is_last = !step->left || (number <= 2 && step->works == (number == 1));
	AUTO_BUF(line);

	buf_printf(&line, "%-2zu ", number);
	word_state(&line, &step->off);
	buf_puts(&line, ": ");
	if (step->works && failed_checks(report, run)) {
		buf_puts(&line, "works, except for ");
		word_checks(&line, failed_checks(report, run));
	} else if (step->works) {
		buf_printf(&line, "works, in %.2f s", (double)run->ms / 1000);
	} else {
		word_failure(&line, report, run);
	}
	if (bisection->repeat > 1)
		buf_printf(&line, " (run %zu of %u)", step->runs.len, bisection->repeat);
	if (!is_last) {
		buf_puts(&line, "; about ");
		buf_count(&line, step->left, "step");
		buf_puts(&line, " left");
	}
	if (output_is_text(output))
		output_line(output, "%s", buf_str(&line));
	else if (output->format)
		log_line("%s", buf_str(&line));
}

static const char *firmware_of(const struct device *dev)
{
	const char *firmware = dev->versions.firmware;

	return dev->kind->is_nic && *firmware && !streq(firmware, "N/A") ? firmware : NULL;
}

/* What a bug report needs to know of @dev. */
static void word_hardware(struct buf *out, const struct device *dev)
{
	buf_puts(out, *dev->driver ? dev->driver : dev->link.kind);
	if (firmware_of(dev))
		buf_printf(out, ", firmware %s", dev->versions.firmware);
	buf_printf(out, ", Linux %s", dev->netns->world->release);
}

char *bisect_word_policy(const struct bisect_report *report)
{
	const struct bisection *bisection = &report->bisection;
	AUTO_STRINGS(comment);
	AUTO_BUF(line);

	/* A command's arguments may hold a password, and a policy is for all to read. */
	if (bisection->failed_checks)
		buf_printf(&line, "The test was traffic to and from a sink at %s", report->to);
	else
		buf_printf(&line, "The test was %s", bisection->argv[0]);
	buf_puts(&line, ".  Without the settings below, it ");
	word_failure(&line, report, vec_last(&bisection->steps.at[0].runs));
	buf_puts(&line, ".");
	vec_push(&comment, buf_take(&line));
	vec_for_each(step, &bisection->cure) {
		if (step > bisection->cure.at && step[-1].dev == step->dev)
			continue;
		buf_printf(&line, "%s: ", step->dev->name);
		word_hardware(&line, step->dev);
		vec_push(&comment, buf_take(&line));
	}
	return policy_of_cure(&bisection->cure, &comment);
}

static void print_side_effects(const struct bisection *bisection, const struct output *output)
{
	for (size_t i = 0; i < bisection->side_effects.len && i < SIDE_EFFECTS_SHOWN; i++) {
		const struct side_effect *effect = &bisection->side_effects.at[i];
		AUTO_BUF(names);

		featset_for_each(bit, effect->off)
			buf_join(&names, ", ", device_catalog(effect->dev)->name[bit]);
		output_line(output, "      on %s, that also turns off %s",
			    device_label(effect->dev).text, buf_str(&names));
	}
	if (bisection->side_effects.len > SIDE_EFFECTS_SHOWN)
		output_line(output, "      and more on %zu other devices, which -j lists",
			    bisection->side_effects.len - SIDE_EFFECTS_SHOWN);
}

/* A card like the guilty one carries the traffic after a failover, or other flows do. */
static void print_twins(const struct device *dev, const struct output *output)
{
	const struct device *master = netns_find_ifindex(dev->netns, dev->link.master);

	if (!master || master->kind->ops->choose_port)
		return;
	vec_for_each(port, &master->lowers)
		if (*port != dev && streq((*port)->driver, dev->driver))
			output_line(
				output,
				"note: %s has the same driver and is a port of %s too, so it may need the same cure",
				(*port)->name, master->name);
}

static void print_notes(const struct bisection *bisection, const struct output *output)
{
	AUTO_BUF(excused);

	word_checks(&excused, bisection->excused);
	if (excused.len)
		output_line(output,
			    "note: no offload here is why these fail, so look for a firewall: %s",
			    buf_str(&excused));
	vec_for_each(step, &bisection->cure) {
		const struct device *dev = step->dev;

		if (step > bisection->cure.at && step[-1].dev == dev)
			continue;
		print_twins(dev, output);
		if (dev->kind->ops->has_peer || *dev->netns->identity)
			output_line(
				output,
				"note: if %s gets another name or namespace when its container restarts, the policy misses it; a section for a pattern, such as [veth*], does not",
				device_label(dev).text);
	}
}

static void print_cure(const struct bisect_report *report, const struct output *output)
{
	const struct bisection *bisection = &report->bisection;
	AUTO_STRINGS(fix);

	vec_for_each(step, &bisection->cure) {
		AUTO_BUF(line);

		buf_puts(&line, step->limit ? "put " : "turn ");
		word_setting(&line, step);
		buf_puts(&line, " (");
		word_hardware(&line, step->dev);
		output_line(output, "cure: %s)", buf_str(&line));
	}
	print_side_effects(bisection, output);
	shell_words_of_steps(&bisection->cure, &fix);
	vec_for_each(command, &fix)
		output_command(output, "fix:  %s", *command);
	if (report->saved)
		output_line(output, "keep: %s now holds this policy:", report->saved);
	else
		output_line(output, "keep: put this policy into %s/cure.conf, as --save would:",
			    POLICY_DIRECTORY);
	for (const char *line = report->policy; *line; line = strchr(line, '\n') + 1)
		if (*line != '\n')
			output_command(output, "      %.*s", (int)strcspn(line, "\n"), line);
	print_notes(bisection, output);
	output_line(output, "Every setting is as it was.");
}

static void print_suspects(const struct bisection *bisection, const struct output *output)
{
	const struct fix_steps *suspects = &bisection->suspects;
	CLEANUP(devices_free) struct devices devices = list_devices(suspects);
	AUTO_FREE struct buf *settings =
		xcalloc(bisection->session->world.devices.len + 1, sizeof(*settings));
	AUTO_BUF(line);

	vec_for_each(step, suspects)
		buf_join(&settings[step->dev->id], ", ", fix_step_setting(step));
	vec_for_each(dev, &devices) {
		output_line(output, "%s: %s", device_label(*dev).text,
			    buf_str(&settings[(*dev)->id]));
		buf_free(&settings[(*dev)->id]);
	}
	buf_count(&line, suspects->len, "suspect");
	buf_puts(&line, " on ");
	buf_count(&line, devices.len, "device");
	output_line(output, "%s; at most %u runs if one is to blame, and %u if two are",
		    buf_str(&line), bisect_most_steps(suspects->len, 1) * bisection->repeat,
		    bisect_most_steps(suspects->len, 2) * bisection->repeat);
}

static void print_no_cure(const struct bisect_report *report, const struct output *output)
{
	const uint32_t small = BIT(SINK_TCP_SMALL) | BIT(SINK_UDP_SMALL);
	const struct bisection *bisection = &report->bisection;
	const struct trial_result *run = vec_last(&vec_last(&bisection->steps)->runs);
	const uint32_t failed = failed_checks(report, run);
	CLEANUP(devices_free) struct devices devices = list_devices(&bisection->suspects);
	AUTO_BUF(names);

	for (size_t i = 0; i < devices.len && i < DEVICES_NAMED; i++)
		buf_join(&names, ", ", device_label(devices.at[i]).text);
	if (devices.len > DEVICES_NAMED)
		buf_printf(&names, " and %zu more", devices.len - DEVICES_NAMED);
	if (devices.len)
		output_line(output,
			    "No cure: it fails even with every offload off on %s. What is left:",
			    buf_str(&names));
	else
		output_line(output, "No cure: those devices have no offload on. What is left:");
	if ((failed & small) == small)
		output_line(output, "- the sink; is 'gsoctl sink --listen ADDR' running there?");
	else if (run->timed_out || failed)
		output_line(output,
			    "- the time limit, if the test is only slow; try a larger --seconds");
	if (report->is_narrowed)
		output_line(output, "- the other devices; '%s' suspects them all",
			    bisection->failed_checks ? "gsoctl bisect all --to ADDR"
						     : "gsoctl bisect -- COMMAND");
	output_line(output, "- the far end and its offloads, the MTU of the way, or a firewall");
	output_line(output, "Every setting is as it was.");
}

void bisect_print(const void *row, const struct output *output)
{
	const struct bisect_report *report = row;
	const struct bisection *bisection = &report->bisection;

	if (report->dry_run) {
		print_suspects(bisection, output);
		return;
	}
	switch (bisection->outcome) {
	case BISECT_CURED:
		print_cure(report, output);
		break;
	case BISECT_WORKS:
		output_line(
			output,
			"It already works, so nothing was changed. For a fault that comes and goes, try --repeat 10. For one that makes traffic crawl, give --seconds a time well above that of a good run, and below that of this one.");
		break;
	case BISECT_NO_CURE:
		print_no_cure(report, output);
		break;
	case BISECT_UNSTEADY:
		output_line(
			output,
			"The same settings gave different results, so the fault comes and goes. Try --repeat %u. Every setting is as it was.",
			bisection->repeat * 5);
		break;
	}
}

static GETTER(get_setting)
{
	cell->text = fix_step_setting(row);
}

static GETTER(get_value)
{
	if (ROW(fix_step)->limit)
		buf_printf(&cell->own, "%u", ROW(fix_step)->value);
	else
		cell->text = "\"off\"";
}

static GETTER(get_driver)
{
	cell->text = *ROW(fix_step)->dev->driver ? ROW(fix_step)->dev->driver : NULL;
}

static GETTER(get_firmware)
{
	cell->text = firmware_of(ROW(fix_step)->dev);
}

static const struct column setting_columns[] = {
	{ DEVICE_KEYS(fix_step, dev) },
	{ "setting", NULL, CELL_TEXT, .get = get_setting },
	{ "value", NULL, CELL_JSON, .get = get_value },
	{ 0 },
};

static GETTER(get_outcome)
{
	if (!ROW(bisect_report)->dry_run)
		cell->text = bisect_outcome_name(ROW(bisect_report)->bisection.outcome);
}

static const struct column cure_columns[] = {
	{ "", NULL, CELL_MEMBERS, sheet_get_object, .inner = setting_columns },
	{ "driver", NULL, CELL_TEXT, .get = get_driver },
	{ "firmware", NULL, CELL_TEXT, .get = get_firmware },
	{ 0 },
};

static GETTER(get_features)
{
	featset_for_each(bit, ROW(side_effect)->off)
		vec_push(&cell->own_texts,
			 xstrdup(device_catalog(ROW(side_effect)->dev)->name[bit]));
}

static const struct column side_effect_columns[] = {
	{ DEVICE_KEYS(side_effect, dev) },
	{ "off", NULL, CELL_TEXTS, .get = get_features },
	{ 0 },
};

static GETTER(get_kernel)
{
	cell->text = ROW(bisect_report)->bisection.session->world.release;
}

static GETTER(get_fix)
{
	shell_words_of_steps(&ROW(bisect_report)->bisection.cure, &cell->own_texts);
}

static GETTER(get_most_runs)
{
	const struct bisection *bisection = &ROW(bisect_report)->bisection;

	cell->uint = (uint64_t)bisect_most_steps(bisection->suspects.len, 1) * bisection->repeat;
}

struct run_row {
	struct fix_steps off;
	uint32_t status, failed;
	bool timed_out;
	double seconds;
};

static GETTER(get_failed)
{
	for (enum sink_check check = 0; check < SINK_CHECK_COUNT; check++)
		if (ROW(run_row)->failed & BIT(check))
			vec_push(&cell->own_texts, xstrdup(sink_checks[check].name));
}

/* It lasts until the next call. */
static const void *run_at(const void *rows, size_t index)
{
	const struct bisect_report *report = rows;
	const struct bisection_step *step = report->bisection.steps.at;
	const struct trial_result *run;
	static struct run_row row;

	for (; index >= step->runs.len; step++)
		index -= step->runs.len;
	run = &step->runs.at[index];
	row = (struct run_row){ step->off,
				run->timed_out ? STATUS_TIMED_OUT : (uint32_t)run->status,
				failed_checks(report, run), run->timed_out,
				(double)run->ms / 1000 };
	return &row;
}

static GETTER(get_runs)
{
	static const struct column columns[] = {
		{ "off", NULL, LIST(run_row, off, setting_columns) },
		{ "status", NULL, FIELD(run_row, status) },
		{ "timed_out", NULL, FIELD(run_row, timed_out) },
		{ "failed", NULL, CELL_TEXTS, .get = get_failed },
		{ "seconds", NULL, FIELD(run_row, seconds) },
		{ 0 },
	};

	cell->sheet = (struct sheet){ columns, row, .row_at = run_at };
	vec_for_each(step, &ROW(bisect_report)->bisection.steps)
		cell->sheet.count += step->runs.len;
}

const struct column bisect_columns[] = {
	{ "outcome", NULL, CELL_TEXT, .get = get_outcome },
	{ "cure", NULL, LIST(bisect_report, bisection.cure, cure_columns) },
	{ "side_effects", NULL, LIST(bisect_report, bisection.side_effects, side_effect_columns) },
	{ "kernel", NULL, CELL_TEXT, .get = get_kernel },
	{ "fix", NULL, CELL_TEXTS, .get = get_fix },
	{ "policy", NULL, FIELD(bisect_report, policy) },
	{ "suspects", NULL, LIST(bisect_report, bisection.suspects, setting_columns) },
	{ "most_runs", NULL, CELL_UINT, .get = get_most_runs },
	{ "runs", NULL, CELL_LIST, .get = get_runs },
	{ 0 },
};
