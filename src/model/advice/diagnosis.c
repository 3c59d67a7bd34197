// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/diagnosis.h"

#include <sys/param.h>

#include "model/advice/prescription.h"
#include "model/features/limit_finding.h"
#include "model/kinds/qdisc.h"
#include "model/net/facts.h"
#include "model/path/black_hole.h"
#include "model/path/standby.h"

/* Symptoms that are alike in all this share a remedy, which is sought only once. */
struct symptom {
	enum problem_code code;
	uint32_t obstacles;
	known_set off;
	enum ending ending;
	gso_set types;
	struct address to;
	size_t problem; /* its place in the diagnosis */
};

struct symptoms VEC(struct symptom);

struct examiner {
	const struct world *world;
	const struct intent *intent;
	struct diagnosis diagnosis;
	struct symptoms
		*symptoms; /* by device id and then, for those at no device, by namespace id */
	const struct sample *sample;
	struct walked walked;
	bool *on_way; /* by device id: some sample passes it */
};

/* A shaper drops what exceeds its queue by design.  One that passes no full segment is broken. */
static bool is_shaped(const struct xmit_check *check)
{
	struct packet segment = check->packet;

	segment.segs = 1;
	return (check->obstacles & OBSTACLES_FAIL) == OBSTACLE_QDISC_DROPS &&
	       !qdisc_rule_on(check->dev, &segment, false, NULL).obstacle;
}

static enum severity severity_of(enum problem_code code, const struct xmit_check *check,
				 enum remedy_kind remedy)
{
	if (code == PROBLEM_UNKNOWN)
		return SEVERITY_INFO;
	if (remedy == REMEDY_UNWANTED || xmit_check_cause(check) == CAUSE_ENCRYPTION)
		return SEVERITY_INFO;
	if (code == PROBLEM_FAILS)
		return is_shaped(check) ? SEVERITY_WARNING : SEVERITY_ERROR;
	return remedy || code == PROBLEM_STANDBY_DIFFERS ? SEVERITY_WARNING : SEVERITY_INFO;
}

static struct remedy find_remedy(const struct examiner *ex, enum problem_code code,
				 const struct xmit_check *check)
{
	if (code == PROBLEM_UNKNOWN || (check->obstacles & OBSTACLE_DROPPED))
		return (struct remedy){ .kind = REMEDY_NONE };
	if (code == PROBLEM_STANDBY_DIFFERS)
		return remedy_at_device(check, ex->intent);
	return remedy_on_way(&ex->walked, check, ex->intent);
}

static size_t file_problem(struct examiner *ex, const struct symptoms *others,
			   const struct problem *fresh)
{
	vec_for_each(other, others) {
		const struct problem *known = &ex->diagnosis.problems.at[other->problem];

		if (known->code == fresh->code && known->cause == fresh->cause &&
		    known->remedy == fresh->remedy && known->severity == fresh->severity &&
		    known->check.ending == fresh->check.ending)
			return other->problem;
	}
	vec_push(&ex->diagnosis.problems, *fresh);
	return ex->diagnosis.problems.len - 1;
}

static const struct symptom *find_symptom(const struct symptoms *symptoms,
					  const struct symptom *fresh)
{
	vec_for_each(old, symptoms)
		if (old->code == fresh->code && old->obstacles == fresh->obstacles &&
		    old->off == fresh->off && old->ending == fresh->ending &&
		    old->types == fresh->types && address_equal(&old->to, &fresh->to))
			return old;
	return NULL;
}

static void add_fix(struct problem *problem, struct remedy remedy)
{
	if (remedy.fix.steps.len || remedy.fix.qdiscs.len)
		vec_push(&problem->remedies, remedy);
}

static void count_sender(struct problem *problem, const struct sample *sample)
{
	struct senders *senders = &problem->senders[sample->kind];

	if (!problem->last_sample || problem->last_sample->sender != sample->sender) {
		if (senders->count < SENDERS_NAMED)
			senders->first[senders->count] = sample;
		senders->count++;
	}
	problem->last_sample = sample;
	problem->tcp |= sample->query.flow.protocol == IPPROTO_TCP;
	problem->udp |= sample->query.flow.protocol == IPPROTO_UDP;
}

static void report(struct examiner *ex, enum problem_code code, const struct netns *ns,
		   const struct xmit_check *check)
{
	struct symptoms *symptoms =
		&ex->symptoms[check->dev ? check->dev->id : ex->world->devices.len + ns->id];
	struct symptom symptom = {
		code,	       check->obstacles,    check->off,
		check->ending, check->packet.types, .to = ex->sample->query.flow.to
	};
	const struct symptom *known = find_symptom(symptoms, &symptom);
	struct problem *problem;

	if (known) {
		problem = &ex->diagnosis.problems.at[known->problem];
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a symptom has a problem */
		if (problem->remedy == REMEDY_SMALLER_PACKETS)
			add_fix(problem, remedy_at_sender(&ex->walked, check, ex->intent));
	} else {
		const struct remedy remedy = find_remedy(ex, code, check);

		symptom.problem =
			file_problem(ex, symptoms,
				     &(struct problem){ code, severity_of(code, check, remedy.kind),
							xmit_check_cause(check), remedy.kind, ns,
							check->dev, .check = *check });
		vec_push(symptoms, symptom);
		problem = &ex->diagnosis.problems.at[symptom.problem];
		problem->check.off |= check->off;
		add_fix(problem, remedy);
	}
	count_sender(problem, ex->sample);
}

static void examine_standbys(struct examiner *ex, const struct xmit_check *active)
{
	const struct device *master = standby_master(active->dev);

	if (!master)
		return;
	vec_for_each(port, &master->lowers) {
		struct xmit_check check;

		if (device_uses(master, *port) || !link_is_up(&(*port)->link) ||
		    !facts_of_device(*port, TOPIC_DEVICE))
			continue;
		check = xmit_check_run(*port, &active->packet, false);
		if (check.obstacles & (OBSTACLES_FAIL | OBSTACLES_SPLIT))
			report(ex, PROBLEM_STANDBY_DIFFERS, master->netns, &check);
	}
}

static void examine_step(struct examiner *ex, const struct step *step)
{
	const struct xmit_check *check = &step->check;
	const enum verdict verdict = xmit_check_verdict(check);
	const struct netns *ns = check->dev->netns;

	ex->on_way[check->dev->id] = true;
	/* examine_hazards() sees to those. */
	if ((check->obstacles & (OBSTACLE_JUMBO_DROPPED | OBSTACLES_MAY_LOSE)) ||
	    (xmit_check_may_crash(check) && faults_lists_may_crash(check->dev)))
		return;
	if (check->obstacles & OBSTACLES_FAIL)
		report(ex, PROBLEM_FAILS, ns, check);
	else if (step->in_pieces)
		return;
	else if (verdict == VERDICT_SPLIT || verdict == VERDICT_MIXED)
		report(ex, PROBLEM_SPLIT, ns, check);
	else if (verdict == VERDICT_WHOLE)
		examine_standbys(ex, check);
	else if (check->obstacles != OBSTACLE_NO_WAY_DOWN)
		report(ex, PROBLEM_UNKNOWN, ns, check);
}

/* What a snapshot lacks is one problem, wherever a packet meets it. */
static void report_blind_end(struct examiner *ex, const struct packet *packet, enum ending ending,
			     const struct netns *ns, struct device *dev)
{
	if (ending == END_UNRECORDED) {
		ns = ex->world->namespaces.at[0];
		dev = NULL;
	}
	report(ex, PROBLEM_UNKNOWN, ns,
	       &(struct xmit_check){ dev, *packet, OBSTACLE_NO_WAY_DOWN, .ending = ending });
}

/* A destination is made up, so that nobody answers for it, or routes it, is no problem. */
static void examine_walk(struct examiner *ex, const struct walk *walk)
{
	vec_for_each(step, &walk->way.steps)
		examine_step(ex, step);
	vec_for_each(end, &walk->way.ends)
		if (ending_is_blind(end->ending))
			report_blind_end(ex, &walk->packet, end->ending, end->netns, end->dev);
}

static void examine_black_holes(struct examiner *ex, const struct sizes *sizes)
{
	const struct xmit_check drop = black_hole_find(&ex->sample->query, sizes);

	if (drop.dev && !facts_are_wanted(ex->world))
		report(ex, PROBLEM_FAILS, drop.dev->netns, &drop);
}

/* Once a fact is wanted the result is void, and all that matters is to learn what else is. */
static void examine_sample(struct examiner *ex, const struct sample *sample)
{
	const size_t wanted = ex->world->facts.wanted.len;
	const struct sizes sizes = sizes_choose(&sample->query);

	if (ex->world->facts.wanted.len > wanted)
		return;

	AUTO_WALK(walk, &sample->query, &sizes, DESCENT_AS_IS);
	ex->sample = sample;
	ex->walked = (struct walked){ &sample->query, &sizes, &walk };
	if (!facts_are_wanted(ex->world))
		examine_walk(ex, &walk);
	examine_black_holes(ex, &sizes);
	ex->walked = (struct walked){ 0 };
}

static struct problem *problem_of_hazard(struct examiner *ex, const struct hazard *hazard,
					 size_t first)
{
	const struct fault *fault = hazard->fault;
	const struct device *dev = fault->is_shared ? hazard->at : hazard->dev;
	struct problems *problems = &ex->diagnosis.problems;

	for (size_t i = first; fault->is_shared && i < problems->len; i++)
		if (problems->at[i].hazard.fault == fault && problems->at[i].dev == dev)
			return &problems->at[i];
	vec_push(problems, (struct problem){ PROBLEM_KERNEL_DEFECT, SEVERITY_WARNING, fault->cause,
					     .netns = dev->netns, .dev = dev, .hazard = *hazard });
	return vec_last(problems);
}

/* No policy can mean to lose packets, so none of these is mere information. */
static void examine_hazards(struct examiner *ex)
{
	const size_t first = ex->diagnosis.problems.len;
	CLEANUP(hazards_free) struct hazards hazards = { 0 };
	AUTO_DEVICES(suspects);

	faults_list_suspects(ex->world, &suspects);
	hazards = hazards_find(&suspects);
	vec_for_each(hazard, &hazards) {
		struct problem *problem;
		struct remedy remedy;

		if (!hazard->dev->netns->covered && !ex->on_way[hazard->dev->id])
			continue;
		problem = problem_of_hazard(ex, hazard, first);
		remedy = remedy_of_hazard(hazard, ex->intent);
		add_fix(problem, remedy);
		problem->remedy = MAX(problem->remedy, remedy.kind);
		problem->sharers += hazard->fault->is_shared;
		if (hazard->risk == RISK_CERTAIN)
			problem->severity = SEVERITY_ERROR;
	}
}

static bool is_asked_for(const struct examiner *ex, const struct finding *finding, int bit)
{
	const struct goal *goal = ex->intent->goal_of(ex->intent->context, finding->dev);

	if (!goal)
		return false;
	if (finding->limit)
		return goal->limits.mask & BIT(finding->limit);
	return featset_has(goal->mask, bit) && featset_has(goal->value, bit);
}

/* It takes the fix out of @finding. */
static void report_setting(struct examiner *ex, struct finding *finding, int bit)
{
	struct remedy remedy =
		remedy_of_fix((struct path_fix){ .steps = finding->fix }, ex->intent);
	struct problem problem = { PROBLEM_INEFFECTIVE, SEVERITY_WARNING,
				   .netns = finding->dev->netns, .dev = finding->dev };

	finding->fix = (struct fix_steps){ 0 };
	problem.setting = *finding;
	problem.remedy = is_asked_for(ex, finding, bit) ? REMEDY_UNWANTED : remedy.kind;
	if (problem.remedy == REMEDY_UNWANTED)
		problem.severity = SEVERITY_INFO;
	add_fix(&problem, remedy);
	vec_push(&ex->diagnosis.problems, problem);
}

/* Only settings that are off by default: somebody has chosen those. */
static void examine_settings(struct examiner *ex, struct device *dev)
{
	const struct featset modes = known_bits(device_catalog(dev), F_GRO_MODES);
	CLEANUP(findings_free) struct findings findings = { 0 };

	featset_for_each(bit, featset_and(modes, dev->features.active)) {
		vec_push(&findings, finding_of_feature(dev, bit));
		if (vec_last(&findings)->reason == REASON_INEFFECTIVE)
			report_setting(ex, vec_last(&findings), bit);
	}
	limit_findings_add_surprises(&findings, dev, limits_big(&dev->link) & LIMITS_GRO);
	vec_for_each(finding, &findings)
		if (finding->limit)
			report_setting(ex, finding, NO_FEATURE);
}

struct diagnosis diagnosis_make(const struct world *world, const struct traffic *traffic,
				const struct intent *intent)
{
	const size_t places = world->devices.len + world->namespaces.len;
	struct examiner ex = { world,
			       intent,
			       .diagnosis.senders = traffic->senders,
			       .diagnosis.left_out = (uint32_t)world->left_out.len,
			       .symptoms = xcalloc(places, sizeof(*ex.symptoms)),
			       .on_way = xcalloc(world->devices.len, sizeof(*ex.on_way)) };

	vec_for_each(sample, &traffic->samples)
		examine_sample(&ex, sample);
	vec_for_each(dev, &world->devices)
		if ((*dev)->netns->covered && !(*dev)->gone && !facts_are_wanted(world))
			examine_settings(&ex, *dev);
	if (!facts_are_wanted(world))
		examine_hazards(&ex);
	free(ex.on_way);
	for (size_t i = 0; i < places; i++)
		vec_free(&ex.symptoms[i]);
	free(ex.symptoms);
	problems_sort(&ex.diagnosis.problems);
	prescription_write(&ex.diagnosis.problems, world);
	return ex.diagnosis;
}

void diagnosis_conclude(struct diagnosis *diagnosis)
{
	vec_for_each(problem, &diagnosis->problems) {
		if (problem->fix.is_withheld && !problem->hazard.fault &&
		    problem->code != PROBLEM_FAILS)
			problem->severity = SEVERITY_INFO;
		diagnosis->counts[problem->severity]++;
	}
	problems_sort(&diagnosis->problems);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	problems_free(&diagnosis->problems);
}
