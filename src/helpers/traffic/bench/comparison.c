// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/comparison.h"

#include <sys/param.h>
#include <sys/resource.h>

#include "change/trial.h"
#include "helpers/traffic/bench/features.h"
#include "helpers/traffic/bench/machine_cpu.h"
#include "output/finding.h"

static const struct variant states[] = {
	{ .name = "off" },
	{ .name = "on" },
	{ 0 },
};

const struct scenario comparison_scenario[] = {
	{ "compare", "A feature off against on", .variants = states },
	{ 0 },
};

static struct setting_words words_of(const struct comparison *comparison, size_t index)
{
	return (struct setting_words){ comparison->device, comparison->feature,
				       comparison->states->at[index]->name };
}

int comparison_prepare(struct comparison *comparison, struct error *err)
{
	struct session *session = &comparison->session;
	CLEANUP(plan_free) struct plan second = { 0 };

	if (session_open(session, (struct session_options){ 0 }, err))
		return -1;
	guarded_init(&comparison->change, &session->host);
	if (setting_plan_safely(session, words_of(comparison, 0), &comparison->change.tx.plan, err))
		return -1;
	if (comparison->states->len == 1)
		return 0;
	return setting_plan_safely(session, words_of(comparison, 1), &second, err);
}

struct turns {
	struct comparison *comparison;
	measure_fn *measure;
	void *context;
};

static int take_turn(void *context, size_t index, int64_t ms, struct sample *sample,
		     struct error *err)
{
	const struct turns *turns = context;
	struct comparison *comparison = turns->comparison;
	CLEANUP(plan_free) struct plan state = { 0 };

	if (setting_plan(&comparison->session, words_of(comparison, index), &state, err) ||
	    trial_switch(&comparison->change, &state, err)) {
		finding_word_error(err, &state);
		return -1;
	}
	return turns->measure(turns->context, index, ms, sample, err);
}

int comparison_run(struct comparison *comparison, const struct bench_options *options,
		   struct scenario_result *result, measure_fn *measure, void *context,
		   struct error *err)
{
	struct turns turns = { comparison, measure, context };
	struct error failure;
	int failed;

	if (guarded_commit(&comparison->change, LIFETIME_PINNED, err)) {
		finding_word_error(err, &comparison->change.tx.plan);
		return fail_prefix(err, "%s %s", result->name, comparison->states->at[0]->name);
	}
	failed = rounds_run(options, result, take_turn, &turns, err);
	if (!trial_end(&comparison->change, &failure))
		return failed;
	*err = failure;
	return -1;
}

struct command_runs {
	struct comparison *comparison;
	char **argv;
	size_t count;
};

static double children_cpu_seconds(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static int measure_command(void *context, UNUSED size_t index, UNUSED int64_t ms,
			   struct sample *sample, struct error *err)
{
	struct command_runs *runs = context;
	const bool first_round = runs->count++ < runs->comparison->states->len;
	const struct trial_command command = {
		runs->argv,
		.netns_fd = -1,
		.streams = first_round ? TRIAL_TO_STDERR : TRIAL_SILENT,
	};
	const double children_before = children_cpu_seconds();
	struct machine_cpu before, after;
	struct trial_result result;

	sample_start(sample);
	if (machine_cpu_read(&before, err) ||
	    trial_run(&runs->comparison->change, &command, &result, err) ||
	    machine_cpu_read(&after, err))
		return -1;
	sample_stop(sample);
	if (result.status)
		return fail(err, STATUS_REFUSED, "%s failed with status %d", runs->argv[0],
			    result.status);
	sample->runs = 1;
	/* The machine's counters are too coarse for a short command. */
	sample->cpu_seconds = MAX(after.busy - before.busy,
				  sample->cpu_seconds + children_cpu_seconds() - children_before);
	return 0;
}

int comparison_run_command(struct comparison *comparison, const struct bench_options *options,
			   char **argv, struct scenario_result *result, struct error *err)
{
	struct command_runs runs = { comparison, argv, 0 };

	result->traffic = TRAFFIC_COMMAND;
	result->title =
		xasprintf("%s on %s, running %s", comparison->feature, comparison->device, argv[0]);
	return comparison_run(comparison, options, result, measure_command, &runs, err);
}

void comparison_free(struct comparison *comparison)
{
	guarded_free(&comparison->change);
	session_close(&comparison->session);
}
