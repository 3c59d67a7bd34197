// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/diagnosis.h"

#include <sys/param.h>

#include "model/advice/path.h"
#include "model/advice/receiving.h"

/* Troubles that are alike in all this share a fix, which is sought only once. */
struct __attribute__((packed)) trouble {
	const void *place; /* its device or, for no device, its namespace */
	enum problem_code code;
	obstacle_set obstacles;
	known_set off;
	enum ending ending;
	gso_set types;
	struct address to;
	const struct device *port; /* beyond a bridge, on the way in */
};

/* Problems, by their places in the diagnosis. */
struct filed VEC(size_t);

/* A sender meets a problem. */
struct meeting {
	uint32_t problem, sender;
};

/* So does a crowd, through one of its members. */
struct credit {
	size_t problem;
	const struct crowd *crowd;
	/* The above is the key. */
	const struct device *spared; /* the home of the members that do not, or NULL */
	uint32_t counted;	     /* the others that have met it themselves */
};

struct examiner {
	const struct world *world;
	const struct traffic *traffic;
	const struct intent *intent;
	struct diagnosis diagnosis;
	struct hash troubles; /* the size_t place of the problem of each struct trouble */
	struct hash filed;    /* by a trouble's place */
	const struct sample *sample;
	const struct sample *sender; /* one of the traffic's that has the same */
	const struct way *way;	     /* of @sample */
	bool needs_members;	     /* of its crowd, since each has a fix of its own */
	struct hash on_way;	     /* the devices that some sample passes */
	struct hash met;	     /* each struct meeting, as key and as value */
	struct hash credits;
};

/* A shaper drops what exceeds its queue by design.  One that passes no full segment is broken. */
static bool is_shaped(const struct xmit_check *check)
{
	struct packet segment = check->packet;

	segment.segs = 1;
	return (check->obstacles & O_FAIL) == O(QDISC_DROPS) &&
	       !qdisc_rule_on(check->dev, &segment, false, NULL).obstacle;
}

/* A warning is for what somebody has changed, and can change back.  A silent loss is never less. */
static enum severity severity_of(enum problem_code code, const struct xmit_check *check,
				 enum fix_kind fix)
{
	const bool is_chosen = fix == FIX_FOUND || fix == FIX_SMALLER_PACKETS;

	if (code != PROBLEM_FAILS)
		return is_chosen ? SEVERITY_WARNING : SEVERITY_INFO;
	if (is_shaped(check))
		return SEVERITY_WARNING;
	/* Otherwise the send is refused, and the program falls back to single packets. */
	return is_chosen || ending_is_drop(check->ending) ||
			       (check->obstacles & (O(QDISC_DROPS) | O(OVER_MTU)))
		       ? SEVERITY_ERROR
		       : SEVERITY_INFO;
}

static bool includes(const struct path_fix *whole, const struct path_fix *part)
{
	CLEANUP(hash_free) struct hash qdiscs = { .key_size = sizeof(void *) };
	size_t found = 0;

	vec_for_each(step, &part->steps) {
		bool has = false;

		vec_for_each(other, &whole->steps)
			has |= fix_steps_match(step, other);
		found += has;
	}
	vec_for_each(change, &whole->qdiscs)
		hash_add(&qdiscs, &change->qdisc);
	vec_for_each(change, &part->qdiscs)
		found += hash_find(&qdiscs, &change->qdisc) != NULL;
	return found == part->steps.len + part->qdiscs.len;
}

static struct draft_fix fix_at_sender(const struct examiner *ex, const struct xmit_check *check)
{
	struct draft_fix draft = draft_fix_of(ex->intent, path_fix_sender(ex->way, check));

	if (draft.kind == FIX_FOUND)
		draft.kind = FIX_SMALLER_PACKETS;
	return draft;
}

/* Where it can, the fix for a @check on the way clears the rest of that way too. */
static struct draft_fix find_fix(const struct examiner *ex, enum problem_code code,
				 const struct xmit_check *check)
{
	struct draft_fix here, whole;

	if (code == PROBLEM_UNKNOWN || ending_is_drop(check->ending))
		return (struct draft_fix){ .kind = FIX_NONE };
	here = draft_fix_of(ex->intent, path_fix_device(check));
	if (code == PROBLEM_STANDBY_DIFFERS || here.kind == FIX_UNWANTED)
		return here;
	whole = draft_fix_of(ex->intent, path_fix_find(ex->way));
	/* A fault further on is a problem of its own. */
	if (whole.fix.spares_from) {
		path_fix_free(&whole.fix);
		whole.kind = FIX_NONE;
	}
	if (whole.kind == FIX_FOUND || (whole.kind && !here.kind)) {
		if (includes(&whole.fix, &here.fix))
			whole.part = here.fix;
		else
			path_fix_free(&here.fix);
		return whole;
	}
	if (!here.kind)
		here = fix_at_sender(ex, check);
	if (!here.kind && standby_able_port(check))
		here.kind = FIX_OTHER_PORT;
	return here;
}

static struct draft_fix mind_defaults(struct draft_fix draft)
{
	if (path_fix_is_of_defaults(path_fix_is_empty(&draft.part) ? &draft.fix : &draft.part))
		draft.kind = FIX_OF_DEFAULTS;
	return draft;
}

static struct draft_fix fix_of_hazard(const struct examiner *ex, const struct hazard *hazard)
{
	enum fix_kind kind = FIX_NONE;

	for (size_t i = 0; i < FAULT_CURES_MAX; i++) {
		const struct draft_fix draft = draft_fix_of(
			ex->intent, (struct path_fix){ .steps = hazard_cure(hazard, i) });

		if (draft.kind == FIX_FOUND)
			return draft;
		kind = kind ?: draft.kind;
	}
	return (struct draft_fix){ .kind = kind };
}

static size_t file_problem(struct examiner *ex, const void *place, const struct problem *fresh)
{
	struct filed *others = hash_add(&ex->filed, &place);

	vec_for_each(other, others) {
		const struct problem *known = &ex->diagnosis.problems.at[*other];

		if (known->code == fresh->code && known->cause == fresh->cause &&
		    known->fix_kind == fresh->fix_kind && known->severity == fresh->severity &&
		    known->check.ending == fresh->check.ending)
			return *other;
	}
	vec_push(others, ex->diagnosis.problems.len);
	vec_push(&ex->diagnosis.problems, *fresh);
	return ex->diagnosis.problems.len - 1;
}

static enum traffic_direction direction_of_sample(const struct sample *sample)
{
	return sample->is_inbound ? TRAFFIC_IN : TRAFFIC_OUT;
}

static void add_sender(struct problem *problem, const struct sample *sample)
{
	struct senders *senders = &problem->senders[sample->kind];

	if (senders->count < SENDERS_NAMED)
		senders->first[senders->count] = sample;
	senders->count++;
}

static void credit_crowd(struct examiner *ex, size_t problem)
{
	const struct sample *sample = ex->sample;
	const struct credit fresh = { problem, sample->crowd, .spared = sample->spared };
	struct credit *credit = hash_add(&ex->credits, &fresh);

	if (!credit->crowd) {
		*credit = fresh;
		ex->needs_members |=
			ex->diagnosis.problems.at[problem].fix_kind == FIX_SMALLER_PACKETS &&
			(!sample->query.ingress || sample->query.arrives_large);
	} else if (credit->spared != sample->spared) {
		credit->spared = NULL;
	}
}

/* Adds the members of @credit's crowd that have not met its problem themselves. */
static void count_members(struct examiner *ex, const struct credit *credit)
{
	const struct sample *samples = ex->traffic->samples.at;
	struct problem *problem = &ex->diagnosis.problems.at[credit->problem];
	struct senders *senders =
		&problem->senders[samples[credit->crowd->members.at->sample].kind];
	const uint32_t all =
		senders->count + crowd_count(credit->crowd, credit->spared) - credit->counted;

	vec_for_each(member, &credit->crowd->members) {
		const struct sample *sample = &samples[member->sample];

		if (senders->count >= SENDERS_NAMED)
			break;
		if (member->home != credit->spared &&
		    !hash_find(&ex->met,
			       &(struct meeting){ (uint32_t)credit->problem, sample->sender }))
			add_sender(problem, sample);
	}
	senders->count = all;
}

static void count_crowds(struct examiner *ex)
{
	for (size_t i = 0; ex->credits.count && i < ex->met.count; i++) {
		const struct meeting *meeting = hash_value(&ex->met, i);
		const struct membership *sender = &ex->traffic->senders.at[meeting->sender - 1];
		struct credit *credit = hash_find(
			&ex->credits, &(struct credit){ meeting->problem, .crowd = sender->crowd });

		if (credit && sender->home != credit->spared)
			credit->counted++;
	}
	for (size_t i = 0; i < ex->credits.count; i++)
		count_members(ex, hash_value(&ex->credits, i));
}

static void count_sender(struct examiner *ex, struct problem *problem)
{
	const struct sample *sample = ex->sample;
	const struct meeting meeting = { (uint32_t)(problem - ex->diagnosis.problems.at),
					 sample->sender };
	struct meeting *met = hash_add(&ex->met, &meeting);

	if (!met->sender)
		add_sender(problem, ex->sender);
	*met = meeting;
	if (sample->crowd && crowd_shares(sample->crowd, ex->way, problem->dev))
		credit_crowd(ex, meeting.problem);
	if (problem->direction != direction_of_sample(sample))
		problem->direction = TRAFFIC_ANY;
	problem->tcp |= sample->query.flow.protocol == IPPROTO_TCP;
	problem->udp |= sample->query.flow.protocol == IPPROTO_UDP;
}

static void report(struct examiner *ex, enum problem_code code, const struct netns *ns,
		   const struct xmit_check *check)
{
	const void *place = check->dev ?: (const void *)ns;
	const struct trouble trouble = { place,
					 code,
					 check->obstacles,
					 check->off,
					 check->ending,
					 check->packet.types,
					 .to = ex->sample->query.flow.to,
					 .port = ex->sample->query.port };
	const size_t *known = hash_find(&ex->troubles, &trouble);
	struct problem *problem;

	if (known) {
		problem = &ex->diagnosis.problems.at[*known];
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a trouble has a problem */
		if (problem->fix_kind == FIX_SMALLER_PACKETS)
			problem_add_fix(problem, fix_at_sender(ex, check));
	} else {
		const struct draft_fix draft = mind_defaults(find_fix(ex, code, check));
		const size_t filed = file_problem(
			ex, place,
			&(struct problem){ code, severity_of(code, check, draft.kind),
					   xmit_check_cause(check), draft.kind, ns, check->dev,
					   .check = *check,
					   .direction = direction_of_sample(ex->sample) });

		*(size_t *)hash_add(&ex->troubles, &trouble) = filed;
		problem = &ex->diagnosis.problems.at[filed];
		problem->check.off |= check->off;
		problem_add_fix(problem, draft);
	}
	count_sender(ex, problem);
}

static void examine_standbys(struct examiner *ex, const struct xmit_check *active)
{
	const struct device *master = standby_master(active->dev);

	if (!master)
		return;
	vec_for_each(port, &master->lowers) {
		struct xmit_check check;

		if (device_uses(master, *port) || !link_is_up(&(*port)->link))
			continue;
		facts_of_device(*port, TOPIC_DEVICE);
		check = xmit_check_run(*port, &active->packet, false);
		if (check.obstacles & (O_FAIL | O_SPLIT))
			report(ex, PROBLEM_STANDBY_DIFFERS, master->netns, &check);
	}
}

static void examine_hop(struct examiner *ex, const struct xmit_check *check)
{
	const enum verdict verdict = xmit_check_verdict(check);
	const struct netns *ns = check->dev->netns;

	hash_add(&ex->on_way, &check->dev);
	/* examine_hazards() and examine_tap() see to those. */
	if (check->strike.fault || (check->off & receiving_turned_off_on_tap(check->dev)))
		return;
	if (check->obstacles & O_FAIL)
		report(ex, PROBLEM_FAILS, ns, check);
	else if (check->packet.in_pieces)
		return;
	else if (verdict == VERDICT_SPLIT || verdict == VERDICT_MIXED)
		report(ex, PROBLEM_SPLIT, ns, check);
	else if (verdict == VERDICT_WHOLE)
		examine_standbys(ex, check);
	else if (check->obstacles)
		report(ex, PROBLEM_UNKNOWN, ns, check);
}

/* Whether @check is at the bridge of a way in, which lacks only what none of its ports has. */
static bool is_due_to_ports(const struct path_query *query, const struct xmit_check *check)
{
	if (!query->port || check->dev != query->dev || check->obstacles != O(FEATURES_OFF))
		return false;
	featset_for_each(bit, known_bits(device_catalog(check->dev), check->off))
		if (rules_why(check->dev, bit).reason != REASON_PORTS)
			return false;
	return true;
}

static void examine_port(struct examiner *ex, struct device *port, struct packet packet)
{
	struct xmit_check check;

	packet.routed = packet.local = false;
	check = xmit_check_run(port, &packet, false);
	examine_hop(ex, &check);
}

static void examine_end(struct examiner *ex, const struct end *end)
{
	struct xmit_check check = { end->dev, ex->way->packet, .ending = end->ending };

	/* What a snapshot lacks is one problem, wherever a packet meets it. */
	if (end->ending == END_UNRECORDED) {
		check.dev = NULL;
		report(ex, PROBLEM_UNKNOWN, ex->world->namespaces.at[0], &check);
	} else if (ending_is_blind(end->ending)) {
		report(ex, PROBLEM_UNKNOWN, end->netns, &check);
	} else if (end->was_unwrapped && ending_is_drop(end->ending) &&
		   end->ending != END_REFUSED && end->ending != END_TOO_LONG) {
		check.ending = END_MADE_UP;
		report(ex, PROBLEM_UNKNOWN, end->netns, &check);
	}
}

/* The destination is made up, so it is no problem if nobody answers for that, or routes it. */
static void examine_ends(struct examiner *ex)
{
	struct xmit_check drop;

	vec_for_each(end, &ex->way->ends)
		examine_end(ex, end);
	drop = path_find_black_hole(ex->way);
	if (drop.dev)
		report(ex, PROBLEM_FAILS, drop.dev->netns, &drop);
}

static void examine_sample(struct examiner *ex, const struct sample *sample)
{
	const struct sizes sizes = sizes_choose(&sample->query);

	AUTO_WAY(way, &sample->query, &sizes, WALK_AS_IS);
	ex->sample = sample;
	ex->way = &way;
	vec_for_each(hop, &way.hops) {
		if (is_due_to_ports(&sample->query, &hop->check))
			examine_port(ex, sample->query.port, hop->check.packet);
		else
			examine_hop(ex, &hop->check);
	}
	/* The way in ends at the tenant's door, with segments that fit. */
	if (!sample->is_inbound)
		examine_ends(ex);
	ex->sample = NULL;
	ex->way = NULL;
}

/* Follows the packet of @leader from each member of its crowd. */
static void examine_members(struct examiner *ex, const struct sample *leader)
{
	vec_for_each(member, &leader->crowd->members) {
		struct sample sample = ex->traffic->samples.at[member->sample];

		ex->sender = &ex->traffic->samples.at[member->sample];
		sample.query.flow = leader->query.flow;
		sample.query.types = leader->query.types;
		sample.query.ipv6 = leader->query.ipv6;
		if (member->home != leader->spared)
			examine_sample(ex, &sample);
	}
}

static void examine_traffic(struct examiner *ex)
{
	vec_for_each(sample, &ex->traffic->samples) {
		ex->sender = sample;
		ex->needs_members = false;
		examine_sample(ex, sample);
		if (ex->needs_members)
			examine_members(ex, sample);
	}
	count_crowds(ex);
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
		struct draft_fix draft;

		if (!hazard->dev->netns->covered && !hash_find(&ex->on_way, &hazard->dev))
			continue;
		problem = problem_of_hazard(ex, hazard, first);
		draft = fix_of_hazard(ex, hazard);
		problem_add_fix(problem, draft);
		problem->fix_kind = MAX(problem->fix_kind, draft.kind);
		problem->sharers += hazard->fault->is_shared;
		if (hazard->risk == RISK_CERTAIN)
			problem->severity = SEVERITY_ERROR;
	}
}

static enum traffic_direction direction_of(const struct sign *sign)
{
	if (BIT(sign->symptom) & SYMPTOMS_OF_STALL)
		return TRAFFIC_OUT;
	return symptom_rows[sign->symptom].place == WORKAROUND_AT_RECEIVER ? TRAFFIC_ANY
									   : TRAFFIC_IN;
}

static void examine_sign(struct examiner *ex, const struct sign *sign)
{
	const struct draft_fix draft =
		draft_fix_of(ex->intent, (struct path_fix){ .steps = sign_workaround(sign) });
	const struct device *dev = sign->hazard.dev ?: sign->dev;
	struct problem problem = { PROBLEM_SYMPTOM,
				   SEVERITY_WARNING,
				   .fix_kind = draft.kind,
				   .netns = dev ? dev->netns : sign->netns,
				   .dev = dev,
				   .sign = sign,
				   .hazard = sign->hazard,
				   .direction = direction_of(sign) };

	if (sign->is_treated)
		problem.severity = SEVERITY_INFO;
	else if (sign->symptoms & BIT(SYMPTOM_SPLIT_CRASH))
		problem.severity = SEVERITY_ERROR;
	problem_add_fix(&problem, draft);
	vec_push(&ex->diagnosis.problems, problem);
}

static bool has_shown(const struct examiner *ex, const struct hazard *hazard)
{
	vec_for_each(sign, &ex->diagnosis.signs)
		if (sign->hazard.fault == hazard->fault && sign->hazard.dev == hazard->dev)
			return true;
	return false;
}

/* Most such cards work, so without a symptom the workaround is told but is no fix. */
static void examine_driver(struct examiner *ex, struct device *dev)
{
	CLEANUP(hazards_free) struct hazards hazards = { 0 };

	if (link_is_up(&dev->link) || ex->diagnosis.is_pasted)
		hazards_of_driver(dev, &hazards);
	vec_for_each(hazard, &hazards)
		if (!hazard->fault->is_rare && !hazard_is_worked_around(hazard) &&
		    !has_shown(ex, hazard))
			vec_push(&ex->diagnosis.problems,
				 (struct problem){ PROBLEM_KNOWN_FAULT, SEVERITY_INFO,
						   .netns = dev->netns, .dev = dev,
						   .hazard = *hazard });
}

struct diagnosis diagnosis_make(const struct world *world, const struct traffic *traffic,
				const struct intent *intent)
{
	const size_t devices = world->devices.len;
	struct examiner ex = {
		world,
		traffic,
		intent,
		.diagnosis = { .senders = (uint32_t)traffic->senders.len,
			       .signs = signs_find(world, intent),
			       .is_pasted = world->catalog.pasted,
			       .left_out = (uint32_t)world->left_out.len },
		.troubles = { .key_size = sizeof(struct trouble), .value_size = sizeof(size_t) },
		.filed = { .key_size = sizeof(void *), .value_size = sizeof(struct filed) },
		.on_way = { .key_size = sizeof(void *) },
		.met = { .key_size = sizeof(struct meeting), .value_size = sizeof(struct meeting) },
		.credits = { .key_size = offsetof(struct credit, spared),
			     .value_size = sizeof(struct credit) },
	};

	vec_for_each(sign, &ex.diagnosis.signs)
		examine_sign(&ex, sign);
	examine_traffic(&ex);
	for (size_t id = 0; id < devices; id++) {
		struct device *dev = world->devices.at[id];

		if (dev->netns->covered && !dev->gone)
			examine_driver(&ex, dev);
	}
	if (!ex.diagnosis.is_pasted) {
		receiving_examine(world, &traffic->inlets, intent, &ex.diagnosis.problems);
		examine_hazards(&ex);
	}
	for (size_t i = 0; i < ex.filed.count; i++)
		free(((struct filed *)hash_value(&ex.filed, i))->at);
	hash_free(&ex.filed);
	hash_free(&ex.credits);
	hash_free(&ex.troubles);
	hash_free(&ex.on_way);
	hash_free(&ex.met);
	problems_sort(&ex.diagnosis.problems);
	problems_write_fixes(&ex.diagnosis.problems, world);
	vec_for_each(problem, &ex.diagnosis.problems) {
		/* The review of every fix sees to the workarounds of known faults. */
		if (!signs_warn_against(&ex.diagnosis.signs, &problem->fix.steps) ||
		    hazard_undone_by(&problem->fix.steps).fault)
			continue;
		path_fix_free(&problem->fix);
		problem->fix.is_withheld = true;
		problem->fix_kind = FIX_SUSPECT;
	}
	return ex.diagnosis;
}

void diagnosis_conclude(struct diagnosis *diagnosis)
{
	vec_for_each(problem, &diagnosis->problems) {
		if (problem->fix.is_withheld && !problem->hazard.fault && !problem->sign &&
		    problem->code != PROBLEM_FAILS)
			problem->severity = SEVERITY_INFO;
		diagnosis->counts[problem->severity]++;
	}
	problems_sort(&diagnosis->problems);
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	problems_free(&diagnosis->problems);
	vec_free(&diagnosis->signs);
}
