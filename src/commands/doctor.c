// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "change/review.h"
#include "cli/source.h"
#include "formats/policy.h"
#include "model/advice/diagnosis.h"
#include "output/doctor.h"
#include "session/survey.h"

static const struct cli_option opt_all = {
	.name = "all",
	.help = "list the findings that are only info, too",
};

static const struct cli_option opt_log = {
	.name = "log",
	.value = "FILE",
	.kind = WORD_FILE,
	.help = "read that file in place of the kernel's log",
};

static command_fn run;

const struct command cmd_doctor = {
	.run = run,
	.name = "doctor",
	.usage = "[FILE...]",
	.summary = "Say what is wrong with this host's offloads, and how to fix it",
	.details =
		"It looks for symptoms in the kernel's log and counters, and for known faults.\n"
		"It follows full-size TCP and UDP packets from each sender to each way out, and\n"
		"in to each pod and guest. It exits 1 if there is an error or a warning. Nothing\n"
		"is sent or changed. It covers each namespace whose traffic passes through this\n"
		"one; -A adds the others.\n"
		"What a policy asks for is only info. With no FILE, the policy is\n" POLICY_DIRECTORY
		"/*.conf.",
	.examples = WORDS("doctor", "--from host.json doctor",
			  "doctor --format prometheus --output doctor.prom"),
	.options = OPTIONS(&opt_all, &opt_log, &opt_exact, METRICS_OPTIONS, SOURCE_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_FILE,
	.later_operands = WORD_FILE,
};

/* Most other commands take a device where this one takes a file. */
static int refuse_devices(const struct invocation *inv, const struct world *world,
			  struct error *err)
{
	vec_for_each(operand, &inv->operands) {
		if (streq(*operand, "-") || !access(*operand, F_OK))
			continue;
		vec_for_each(ns, &world->namespaces)
			if ((*ns)->selected && netns_find_name(*ns, *operand))
				return fail(
					err, STATUS_USAGE,
					"'%s' is a device, and doctor takes policy files; for one device, use 'gsoctl gso' or 'gsoctl explain'",
					*operand);
	}
	return 0;
}

/* This machine's policy is not in force on the one that a snapshot is of. */
static int read_policy(const struct invocation *inv, struct review *review, struct error *err)
{
	struct session *session = review->search.session;

	if ((session->live || inv->operands.len) &&
	    source_load_policy(session, inv, 0, &review->policy, err))
		return -1;
	return review_adopt_policy(review, err);
}

static int diagnose(struct review *review, const struct traffic *traffic,
		    struct diagnosis *diagnosis, struct error *err)
{
	const struct intent intent = review_intent(review);

	*diagnosis = diagnosis_make(&review->search.session->world, traffic, &intent);
	vec_for_each(problem, &diagnosis->problems)
		if (review_fix_of(review, &problem->setting, &problem->fix, err))
			return -1;
	diagnosis_conclude(diagnosis);
	return 0;
}

static int run(const struct invocation *inv, struct error *err)
{
	AUTO_SESSION(session);
	AUTO_REVIEW(review, &session);
	CLEANUP(traffic_free) struct traffic traffic = { 0 };
	CLEANUP(diagnosis_free) struct diagnosis diagnosis = { 0 };

	if (source_open(&session, inv, err))
		return -1;
	if (survey_for_diagnosis(&session, err) ||
	    survey_symptoms(&session, opt_value(inv, &opt_log), err))
		return -1;
	if (refuse_devices(inv, &session.world, err))
		return -1;
	if (read_policy(inv, &review, err))
		return -1;
	if (!session.world.catalog.pasted)
		traffic = traffic_list(&session.world);
	if (diagnose(&review, &traffic, &diagnosis, err))
		return -1;
	/* A few lines can show a fault, but not that there is none. */
	if (!diagnosis.problems.len && session_refuse_excerpt(&session, err))
		return -1;
	diagnosis.lists_all = opt_given(inv, &opt_all);
	if (output_is_metrics(&inv->output))
		return diagnosis_publish(&diagnosis, &inv->output, err);
	output_write(&inv->output,
		     &(struct result){ diagnosis_columns, &diagnosis, diagnosis_print, &session });
	if (diagnosis.counts[SEVERITY_ERROR] || diagnosis.counts[SEVERITY_WARNING])
		return STATUS_NO;
	return STATUS_OK;
}
