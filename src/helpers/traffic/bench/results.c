// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/results.h"

#include <sys/param.h>

void results_start(struct scenario_result *result, const struct choice *choice)
{
	result->name = choice->scenario->name;
	vec_for_each(chosen, &choice->variants) {
		const struct variant_result variant = {
			.name = (*chosen)->name,
			.published = scenario_published(choice->scenario, (*chosen)->name),
			.zerocopy = (*chosen)->method == SEND_ZEROCOPY,
		};

		vec_push(&result->variants, variant);
	}
}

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

void results_sum_up(struct scenario_result *result)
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
		 (struct skipped_variant){ variant->name, xstrdup(reason) });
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
