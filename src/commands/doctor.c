// SPDX-License-Identifier: GPL-2.0-or-later
#include <unistd.h>

#include "change/resolve.h"
#include "cli/source.h"
#include "formats/policy.h"
#include "output/doctor/diagnosis.h"
#include "session/checkup.h"

static command_fn run;

const struct command cmd_doctor = {
	.run = run,
	.name = "doctor",
	.usage = "[FILE...]",
	.summary = "Say what is wrong with this host's offloads, and how to fix it",
	.details =
		"It follows full-size TCP and UDP packets from each sender to each way out, and\n"
		"exits 1 if there is an error or a warning. Nothing is sent or changed. It covers\n"
		"each namespace whose traffic passes through this one; -A adds the others.\n"
		"What a policy asks for is only info. With no FILE, the policy is\n" POLICY_DIRECTORY
		"/*.conf.",
	.examples = WORDS("doctor", "--from host.json doctor",
			  "doctor --format prometheus --output doctor.prom"),
	.options = OPTIONS(&opt_exact, METRICS_OPTIONS, SOURCE_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_FILE,
	.later_operands = WORD_FILE,
};

static const struct goal *goal_of(const void *plan, const struct device *dev)
{
	const struct record *record = plan_record(plan, dev);

	return record && record->target ? &record->goal : NULL;
}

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

/* This machine's policies are not in force on the one that a snapshot is of. */
static int read_intent(const struct invocation *inv, struct session *session, struct policy *policy,
		       struct plan *plan, struct error *err)
{
	if (!session->live && !inv->operands.len)
		return 0;
	if (source_load_policy(session, inv, 0, policy, err))
		return -1;
	if (!policy->sections.len)
		return 0;
	vec_for_each(section, &policy->sections)
		section->skip_unsupported = true;
	return resolve_policy(session, policy, (struct resolve_options){ .all_optional = true },
			      plan, err);
}

static int run(const struct invocation *inv, struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	AUTO_SESSION(session);
	CLEANUP(plan_free) struct plan plan = { 0 };
	CLEANUP(traffic_free) struct traffic traffic = { 0 };
	CLEANUP(diagnosis_free) struct diagnosis diagnosis = { 0 };
	const struct intent intent = { goal_of, &plan };

	if (source_open(&session, inv, err))
		return -1;
	if (session_refuse_pasted(&session, "where traffic goes", err))
		return -1;
	if (checkup_collect(&session, err))
		return -1;
	if (refuse_devices(inv, &session.world, err))
		return -1;
	if (read_intent(inv, &session, &policy, &plan, err))
		return -1;
	traffic = traffic_list(&session.world);
	if (checkup_diagnose(&session, &traffic, &intent, &diagnosis, err))
		return -1;
	if (output_is_metrics(&inv->output))
		return diagnosis_publish(&diagnosis, &inv->output, err);
	output_write(&inv->output,
		     &(struct result){ diagnosis_columns, &diagnosis, diagnosis_print, &session });
	if (diagnosis.counts[SEVERITY_ERROR] || diagnosis.counts[SEVERITY_WARNING])
		return STATUS_NO;
	return STATUS_OK;
}
