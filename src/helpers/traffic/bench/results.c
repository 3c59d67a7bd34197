// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/results.h"

#include <sys/param.h>

#include "base/text.h"
#include "output/table.h"

#define BAR_CELLS 16
#define ERASE_LINE "\r\033[K"

static struct sample total_of(const struct variant_result *variant)
{
	struct sample total = { 0 };

	vec_for_each(round, &variant->rounds) {
		total.sent_bytes += round->sent_bytes;
		total.received_bytes += round->received_bytes;
		total.runs += round->runs;
		total.datagrams += round->datagrams;
		total.sends += round->sends;
		total.reads += round->reads;
		total.zerocopy_completed += round->zerocopy_completed;
		total.zerocopy_copied += round->zerocopy_copied;
		total.seconds += round->seconds;
		total.cpu_seconds += round->cpu_seconds;
		total.receiver_cpu_seconds += round->receiver_cpu_seconds;
	}
	return total;
}

static double yield(struct sample sample)
{
	return (double)(sample.runs ?: sample.received_bytes) / sample.cpu_seconds;
}

static struct gain gain_of(const struct variant_result *variant,
			   const struct variant_result *baseline)
{
	struct gain gain = { .overall = yield(variant->total) / yield(baseline->total) };

	for (size_t i = 0; i < variant->rounds.len; i++) {
		double round = yield(variant->rounds.at[i]) / yield(baseline->rounds.at[i]);

		if (!i || round < gain.least)
			gain.least = round;
		if (!i || round > gain.most)
			gain.most = round;
	}
	/* Published gains too are relative to the first variant that ran. */
	if (variant->published && baseline->published && baseline->published->gain > 0)
		gain.published = variant->published->gain / baseline->published->gain;
	return gain;
}

static void sum_up(struct scenario_result *result)
{
	double best = 0;

	vec_for_each(variant, &result->variants) {
		variant->is_baseline = variant == result->variants.at;
		variant->total = total_of(variant);
		variant->gain = gain_of(variant, result->variants.at);
		best = MAX(best, variant->gain.overall);
	}
	vec_for_each(variant, &result->variants)
		variant->gain.share = variant->gain.overall / best;
}

static void show_progress(const struct scenario_result *result, size_t step, size_t steps)
{
	static const char done[] = "====================";
	int width = sizeof(done) - 1;

	fprintf(stderr, ERASE_LINE "[%-*.*s] %s %s", width, (int)(width * step / steps), done,
		result->scenario->name,
		result->variants.at[step % result->variants.len].variant->name);
	fflush(stderr);
}

int results_measure(const struct bench_options *options, struct scenario_result *result,
		    measure_fn *measure, void *context, struct error *err)
{
	size_t steps = options->rounds * result->variants.len;
	int64_t ms = MAX(1, options->ms / options->rounds);
	int failed = 0;

	for (size_t step = 0; step < steps && !failed; step++) {
		size_t index = step % result->variants.len;
		struct variant_result *variant = &result->variants.at[index];
		struct sample sample;

		if (options->progress)
			show_progress(result, step, steps);
		if (measure(context, index, ms, &sample, err))
			failed = fail_prefix(err, "%s %s", result->scenario->name,
					     variant->variant->name);
		else
			vec_push(&variant->rounds, sample);
	}
	if (options->progress) {
		fputs(ERASE_LINE, stderr);
		fflush(stderr);
	}
	if (!failed)
		sum_up(result);
	return failed;
}

static void drop_variants(struct scenario_result *result)
{
	vec_for_each(variant, &result->variants) {
		vec_free(&variant->rounds);
		vec_free(&variant->hops);
	}
	vec_free(&result->variants);
}

void results_skip_scenario(struct scenario_result *result, const char *reason)
{
	result->skipped = xstrdup(reason);
	drop_variants(result);
}

void results_skip_variant(struct scenario_result *result, size_t index, const char *reason)
{
	struct variant_result *variant = &result->variants.at[index];

	vec_push(&result->skipped_variants,
		 (struct skipped_variant){ variant->variant->name, xstrdup(reason) });
	vec_free(&variant->hops);
	memmove(variant, variant + 1, (--result->variants.len - index) * sizeof(*variant));
	if (!result->variants.len)
		results_skip_scenario(result, result->skipped_variants.at[0].reason);
}

void results_free(struct results *results)
{
	vec_for_each(result, results) {
		drop_variants(result);
		vec_for_each(variant, &result->skipped_variants)
			free(variant->reason);
		vec_free(&result->skipped_variants);
		free(result->title);
		free(result->skipped);
	}
	vec_free(results);
}

#define VARIANT ROW(variant_result)

static GETTER(get_name)
{
	cell->text = VARIANT->variant->name;
}

/* A gain is told from noise only if every round agrees. */
static enum tone gain_tone(const struct gain *gain)
{
	return gain->least > 1 ? TONE_GOOD : gain->most < 1 ? TONE_BAD : TONE_PLAIN;
}

static GETTER(get_rate)
{
	cell->real = (double)VARIANT->total.received_bytes / VARIANT->total.seconds / 1e6;
}

static GETTER(get_lost)
{
	const double lost =
		1 - (double)VARIANT->total.received_bytes / (double)VARIANT->total.sent_bytes;

	cell->tone = lost > 0 ? TONE_DOUBT : TONE_DIM;
	buf_printf(&cell->own, "%.*f%%", lost != 0 ? 2 : 0, 100 * lost);
}

static GETTER(get_gain)
{
	cell->real = VARIANT->gain.overall;
	cell->tone = gain_tone(&VARIANT->gain);
}

static GETTER(get_spread)
{
	cell->absent = VARIANT->is_baseline || VARIANT->rounds.len < 2;
	cell->tone = TONE_DIM;
	buf_printf(&cell->own, "%.2f-%.2f", VARIANT->gain.least, VARIANT->gain.most);
}

/* The table has loaded the locale. */
static GETTER(get_bar)
{
	static const char *const eighths[] = { "", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█" };
	const bool utf8 = screen_is_utf8();

	cell->tone = gain_tone(&VARIANT->gain);
	for (int length = MAX(1, (int)(VARIANT->gain.share * BAR_CELLS * 8)); length > 0;
	     length -= 8)
		buf_puts(&cell->own, utf8 ? eighths[MIN(length, 8)] : "#");
}

static GETTER(get_published_text)
{
	cell->absent = !VARIANT->published;
	if (!VARIANT->published)
		return;
	if (VARIANT->gain.published > 0)
		buf_printf(&cell->own, "%.2f (%s)", VARIANT->gain.published,
			   VARIANT->published->figure);
	else
		cell->text = VARIANT->published->figure;
}

static GETTER(get_figure)
{
	cell->text = VARIANT->published->figure;
}

static GETTER(get_published_gain)
{
	cell->real = VARIANT->gain.published;
	cell->null = cell->real <= 0;
}

static GETTER(get_published)
{
	static const struct column columns[] = {
		{ "figure", NULL, CELL_TEXT, .get = get_figure },
		{ "gain", NULL, CELL_REAL, .get = get_published_gain },
		{ 0 },
	};

	cell->sheet = SHEET_OF_ONE(columns, VARIANT->published ? row : NULL);
}

static GETTER(get_receiver_cpu)
{
	cell->real = VARIANT->total.receiver_cpu_seconds;
	cell->absent = cell->real <= 0;
}

static GETTER(get_datagrams)
{
	static const struct column columns[] = {
		{ "size", NULL, FIELD(variant_result, size) },
		{ "datagrams", NULL, FIELD(variant_result, total.datagrams) },
		{ 0 },
	};

	cell->sheet = SHEET_OF_ONE(columns, VARIANT->size ? row : NULL);
}

static GETTER(get_zerocopy)
{
	static const struct column columns[] = {
		{ "completed", NULL, FIELD(sample, zerocopy_completed) },
		{ "copied", NULL, FIELD(sample, zerocopy_copied) },
		{ 0 },
	};

	cell->absent = VARIANT->variant->method != SEND_ZEROCOPY;
	cell->sheet = SHEET_OF_ONE(columns, &VARIANT->total);
}

static const struct column hop_columns[] = {
	{ "name", NULL, FIELD(hop_count, device) },
	{ "packets", NULL, FIELD(hop_count, packets) },
	{ 0 },
};

static const struct column variant_columns[] = {
	{ "name", "VARIANT", CELL_TEXT, .get = get_name },
	{ "sent_bytes", NULL, FIELD(variant_result, total.sent_bytes) },
	{ "received_bytes", NULL, FIELD(variant_result, total.received_bytes) },
	{ "seconds", NULL, FIELD(variant_result, total.seconds) },
	{ "cpu_seconds", NULL, FIELD(variant_result, total.cpu_seconds) },
	{ "receiver_cpu_seconds", NULL, CELL_REAL, .get = get_receiver_cpu },
	{ NULL, "MB/S", CELL_REAL, .get = get_rate },
	{ NULL, "LOST", CELL_REAL, .get = get_lost },
	{ "gain", "GAIN", CELL_REAL, get_gain, .decimals = 2 },
	{ "gain_min", NULL, FIELD(variant_result, gain.least) },
	{ "gain_max", NULL, FIELD(variant_result, gain.most) },
	{ NULL, "SPREAD", CELL_REAL, .get = get_spread },
	{ NULL, " ", CELL_TEXT, .get = get_bar },
	{ NULL, "PUBLISHED", CELL_TEXT, get_published_text, .optional = true },
	{ "published", NULL, CELL_OBJECT, .get = get_published },
	{ "udp", NULL, CELL_MEMBERS, .get = get_datagrams },
	{ "sends", NULL, FIELD(variant_result, total.sends) },
	{ "reads", NULL, FIELD(variant_result, total.reads) },
	{ "zerocopy", NULL, CELL_OBJECT, .get = get_zerocopy },
	{ "hops", NULL, LIST(variant_result, hops, hop_columns) },
	{ 0 },
};

static GETTER(get_seconds_per_run)
{
	const struct sample *total = &VARIANT->total;

	cell->real = (column->argument ? total->cpu_seconds : total->seconds) / (double)total->runs;
}

static const struct column command_columns[] = {
	{ "name", "VARIANT", CELL_TEXT, .get = get_name },
	{ "runs", "RUNS", FIELD(variant_result, total.runs) },
	{ "seconds", NULL, FIELD(variant_result, total.seconds) },
	{ "cpu_seconds", NULL, FIELD(variant_result, total.cpu_seconds) },
	{ NULL, "SECONDS", CELL_REAL, get_seconds_per_run, .decimals = 3 },
	{ NULL, "CPU", CELL_REAL, get_seconds_per_run, .argument = true, .decimals = 3 },
	{ "gain", "GAIN", CELL_REAL, get_gain, .decimals = 2 },
	{ "gain_min", NULL, FIELD(variant_result, gain.least) },
	{ "gain_max", NULL, FIELD(variant_result, gain.most) },
	{ NULL, "SPREAD", CELL_REAL, .get = get_spread },
	{ NULL, " ", CELL_TEXT, .get = get_bar },
	{ 0 },
};

static struct sheet variants_of(const struct scenario_result *result)
{
	return SHEET_OF(result->traffic == TRAFFIC_COMMAND ? command_columns : variant_columns,
			&result->variants);
}

void results_print_scenario(const struct scenario_result *result, const struct output *output)
{
	const struct sheet variants = variants_of(result);

	if (result->skipped) {
		output_line(output, "%s: skipped: %s", result->scenario->name, result->skipped);
		return;
	}
	output_line(output, "%s: %s", result->scenario->name, result->title);
	table_print(&variants, output);
	vec_for_each(variant, &result->skipped_variants)
		output_line(output, "%s: skipped: %s", variant->name, variant->reason);
}

static GETTER(get_scenario)
{
	const struct scenario *scenario = ROW(scenario_result)->scenario;

	cell->text = column->argument ? scenario->title : scenario->name;
}

static GETTER(get_skipped)
{
	cell->flag = ROW(scenario_result)->skipped;
}

static GETTER(get_variant_results)
{
	cell->sheet = variants_of(row);
}

static GETTER(get_traffic)
{
	static const char *const names[] = {
		[TRAFFIC_UDP_OUT] = "udp-out",
		[TRAFFIC_TCP_OUT] = "tcp-out",
		[TRAFFIC_TCP_IN] = "tcp-in",
		[TRAFFIC_COMMAND] = "command",
	};

	cell->absent = ROW(scenario_result)->scenario != compare_scenario;
	cell->text = names[ROW(scenario_result)->traffic];
}

static GETTER(get_results)
{
	static const struct column skipped_columns[] = {
		{ "name", NULL, FIELD(skipped_variant, name) },
		{ "reason", NULL, FIELD(skipped_variant, reason) },
		{ 0 },
	};
	static const struct column columns[] = {
		{ "name", NULL, CELL_TEXT, .get = get_scenario },
		{ "title", NULL, FIELD(scenario_result, title) },
		{ "traffic", NULL, CELL_TEXT, .get = get_traffic },
		{ "skipped", NULL, CELL_BOOL, .get = get_skipped },
		{ "reason", NULL, FIELD(scenario_result, skipped) },
		{ "variants", NULL, CELL_LIST, .get = get_variant_results },
		{ "skipped_variants", NULL,
		  LIST(scenario_result, skipped_variants, skipped_columns) },
		{ 0 },
	};

	cell->sheet = SHEET_OF(columns, ROW(results));
}

static const char *meaning_of_gain(const struct scenario_result *result)
{
	if (result->traffic == TRAFFIC_COMMAND)
		return "SECONDS and the whole machine's CPU are for one run. GAIN is runs per CPU second, relative to the first variant.";
	if (result->scenario == compare_scenario)
		return "GAIN is verified bytes per CPU second of this machine's kernel, relative to the first variant.";
	return "GAIN is verified bytes per CPU second of sending, relative to the first variant.";
}

static void print_legend(const void *row, const struct output *output)
{
	vec_for_each(result, ROW(results)) {
		if (result->skipped)
			continue;
		putc('\n', output->stream);
		output_line(output, "%s", meaning_of_gain(result));
		output_line(output, "SPREAD is its range over the rounds.");
		return;
	}
}

void results_write(const struct results *results, const struct output *output)
{
	static const struct column columns[] = {
		{ "scenarios", NULL, CELL_LIST, .get = get_results }, { 0 }
	};

	output_write(output, &(struct result){ columns, results, .print = print_legend });
}

static GETTER(get_variants)
{
	static const struct column columns[] = { { "name", NULL, CELL_TEXT, .get = get_name },
						 { 0 } };

	cell->sheet = SHEET_OF(columns, &ROW(scenario_result)->variants);
	vec_for_each(each, &ROW(scenario_result)->variants)
		buf_join(&cell->own, ",", each->variant->name);
}

static const struct column list_columns[] = {
	{ "name", "SCENARIO", CELL_TEXT, .get = get_scenario },
	{ "title", "WHAT", CELL_TEXT, get_scenario, .argument = true },
	{ "variants", "VARIANTS", CELL_LIST, .get = get_variants },
	{ 0 },
};

static GETTER(get_list)
{
	cell->sheet = SHEET_OF(list_columns, ROW(results));
}

static void print_list(const void *row, const struct output *output)
{
	table_print(&SHEET_OF(list_columns, ROW(results)), output);
}

void results_write_list(const struct results *results, const struct output *output)
{
	static const struct column columns[] = { { "scenarios", NULL, CELL_LIST, .get = get_list },
						 { 0 } };

	output_write(output, &(struct result){ columns, results, .print = print_list });
}
