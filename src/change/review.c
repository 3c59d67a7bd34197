// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/review.h"

#include "change/resolve.h"
#include "formats/policy.h"
#include "model/faults/harm.h"
#include "model/features/finding.h"

/* What became of the last fix that began with a setting. */
struct precedent {
	struct fix_steps proposed, offered;
};

struct precedent_key {
	uint32_t device_id;
	int bit;
	enum limit limit;
	enum finding_detail detail;
};

struct review review_new(struct session *session)
{
	return (struct review){
		.search.session = session,
		.told = &session->warnings,
		.precedents = { .key_size = sizeof(struct precedent_key),
				.value_size = sizeof(struct precedent) },
	};
}

/* Beyond this many devices, matching each against each section is slower than picking. */
#define FEW_DEVICES 16

/* Empties the sections that share no setting with @plan, so that their devices are not sought. */
static void narrow_to(const struct plan *plan, struct policy *policy, struct devices *few)
{
	struct featset features = { 0 };
	limit_set limits = 0;

	vec_for_each(record, &plan->records) {
		features = featset_or(features, (*record)->goal.mask);
		limits |= (*record)->goal.limits.mask;
		if (plan->records.len <= FEW_DEVICES)
			vec_push(few, (*record)->dev);
	}
	vec_for_each(section, &policy->sections)
		if (!featset_overlap(section->goal.mask, features) &&
		    !(section->goal.limits.mask & limits))
			section->goal = (struct goal){ 0 };
}

/* Whatever -n says, the policy is in force where we run, and where the system's services do. */
int review_adopt_policy(struct review *review, struct error *err)
{
	struct session *session = review->search.session;
	struct netns *own = session->world.namespaces.at[0], *first;
	struct resolve_options how = { .all_optional = true };
	AUTO_DEVICES(few);
	bool was_selected[2];
	int result;

	review->has_read = true;
	if (!review->policy.sections.len)
		return 0;
	if (review->about)
		narrow_to(review->about, &review->policy, &few);
	how.among = few.len ? &few : NULL;
	vec_for_each(section, &review->policy.sections)
		section->skip_unsupported = true;
	first = (session->live ? session_netns(session, "1", err) : NULL) ?: own;
	was_selected[0] = own->selected;
	was_selected[1] = first->selected;
	own->selected = first->selected = true;
	result = resolve_quietly(session, &review->policy, how, &review->plan, err);
	own->selected = was_selected[0];
	first->selected = was_selected[1];
	return result;
}

/* This machine's policy is not in force on the one that a snapshot is of. */
bool review_has_policy(struct review *review)
{
	struct session *session = review->search.session;
	struct error err;

	if (!review->has_read && session->live &&
	    (policy_load(NULL, 0, &session->world.catalog, &review->policy, &err) ||
	     review_adopt_policy(review, &err))) {
		review->is_unreadable = true;
		warnings_add(review->told,
			     (struct warning){ WARNING_POLICY_UNREAD, .detail = err.message });
	}
	review->has_read = true;
	return review->plan.records.len;
}

static const struct goal *goal_of(void *context, const struct device *dev)
{
	struct review *review = context;
	const struct record *record =
		review_has_policy(review) ? plan_record(&review->plan, dev) : NULL;

	return record && record->target ? &record->goal : NULL;
}

struct intent review_intent(struct review *review)
{
	return (struct intent){ goal_of, review };
}

static void warn_once(struct review *review, enum warning_code code, const struct fix_step *step,
		      struct hazard hazard)
{
	if (!(review->said & BIT(code)))
		warnings_add(review->told,
			     (struct warning){ code, .step = *step, .hazard = hazard });
	review->said |= BIT(code);
}

struct examination {
	const struct path_fix *fix;
	struct hazards hazards;
	struct fix_steps precautions;
};

static void examination_free(struct examination *ex)
{
	hazards_free(&ex->hazards);
	fix_steps_free(&ex->precautions);
}

static int examine(const struct hazard_search *search, struct examination *ex, struct error *err)
{
	const struct devices *suspects = &search->suspects;
	CLEANUP(hazards_free) struct hazards present = { 0 };

	ex->hazards = harm_find(suspects, &ex->fix->steps);
	if (ex->fix->qdiscs.len)
		present = hazards_find(suspects);
	vec_for_each(hazard, &present)
		if (hazard->risk == RISK_SHAPED)
			vec_push(&ex->hazards, *hazard);
	ex->precautions = harm_avert(&ex->hazards, &ex->fix->steps);
	return facts_check(&search->session->world, err);
}

/* Puts the steps that avert any harm before those of @fix, or else withholds it. */
static int make_safe(struct review *review, struct path_fix *fix, struct error *err)
{
	CLEANUP(examination_free) struct examination ex = { .fix = fix };
	const struct intent intent = review_intent(review);

	if (!fix->qdiscs.len && !harm_is_conceivable(&fix->steps))
		return 0;
	if (hazard_search_prepare(&review->search, err) || examine(&review->search, &ex, err)) {
		path_fix_free(fix);
		return -1;
	}
	if (!ex.hazards.len)
		return 0;
	if (!ex.precautions.len || intent_find_breach(&intent, &ex.precautions)) {
		warn_once(review, WARNING_FIX_UNSAFE, &(struct fix_step){ 0 }, ex.hazards.at[0]);
		path_fix_free(fix);
		fix->is_withheld = true;
		return 0;
	}
	warn_once(review, WARNING_FIX_GUARDED, ex.precautions.at, ex.hazards.at[0]);
	vec_for_each(step, &fix->steps)
		vec_push(&ex.precautions, *step);
	fix_steps_free(&fix->steps);
	fix->steps = ex.precautions;
	ex.precautions = (struct fix_steps){ 0 };
	return 0;
}

/* Whether @step turns on what is usually on already, and the policy's @goal is silent on it. */
static bool may_end_workaround(const struct fix_step *step, const struct goal *goal)
{
	const known_set usual = (F_GSO_TYPES & ~F(TSO_MANGLEID)) | F_CSUMS | F(SG) | F(SG_LIST) |
				F(GSO) | (step->dev->kind->ops->has_peer ? 0 : F(GRO));

	return step->on && !(goal && featset_has(goal->mask, step->bit)) &&
	       (known_of(device_catalog(step->dev), featset_of(step->bit)) & usual);
}

int review_fix(struct review *review, struct path_fix *fix, struct error *err)
{
	const struct intent intent = review_intent(review);
	const struct fix_step *breach = intent_find_breach(&intent, &fix->steps);
	const struct hazard worked_around = hazard_undone_by(&fix->steps);

	if (breach) {
		warn_once(review, WARNING_FIX_UNWANTED, breach, (struct hazard){ 0 });
		path_fix_free(fix);
		fix->is_withheld = fix->is_unwanted = true;
	} else if (worked_around.fault) {
		warn_once(review, WARNING_FIX_UNDOES, &(struct fix_step){ 0 }, worked_around);
		path_fix_free(fix);
		fix->is_withheld = fix->is_unwanted = true;
	}
	if (make_safe(review, fix, err))
		return -1;
	if (path_fix_is_of_defaults(fix))
		return 0;
	vec_for_each(step, &fix->steps) {
		if (!may_end_workaround(step, goal_of(review, step->dev)))
			continue;
		if (review->is_unreadable) {
			path_fix_free(fix);
			fix->is_withheld = true;
			break;
		}
		warn_once(review, WARNING_MAY_BE_WORKAROUND, step, (struct hazard){ 0 });
	}
	return 0;
}

/* Whether @note, which offers a command for a tap, goes against a policy. */
static bool is_unwanted_offer(struct review *review, const struct note *note)
{
	const struct goal *goal = goal_of(review, note->dev);
	const struct featset offered = known_bits(device_catalog(note->dev), note->features);

	return goal && featset_overlap(featset_without(goal->mask, goal->value), offered);
}

int review_path(struct review *review, struct path *path, struct error *err)
{
	size_t kept = 0;

	if (review_fix(review, &path->fix, err))
		return -1;
	vec_for_each(note, &path->way.notes)
		if (note->kind == NOTE_OWNER_MAY_GRANT
			    ? !is_unwanted_offer(review, note)
			    : note->kind < NOTE_FIX_SPARES || !path->fix.is_withheld)
			path->way.notes.at[kept++] = *note;
	path->way.notes.len = kept;
	return 0;
}

/* Limits that cannot be evened out upwards can be downwards. */
int review_fix_of(struct review *review, const struct finding *finding, struct path_fix *fix,
		  struct error *err)
{
	if (review_fix(review, fix, err))
		return -1;
	if (!fix->is_withheld || finding->detail != DETAIL_LOWER_LIMIT)
		return 0;
	*fix = (struct path_fix){ .steps = limit_finding_lowering(finding) };
	return review_fix(review, fix, err);
}

static int review_finding(struct review *review, struct finding *finding, struct error *err)
{
	const struct fix_step *first = finding->fix.at;
	const struct precedent_key key = { first->dev->id, first->bit, first->limit,
					   finding->detail };
	struct precedent *precedent = hash_add(&review->precedents, &key);
	struct path_fix fix = { .steps = finding->fix };
	int result;

	if (fix_steps_equal(&precedent->proposed, &finding->fix)) {
		fix_steps_assign(&finding->fix, &precedent->offered);
		return 0;
	}
	fix_steps_assign(&precedent->proposed, &finding->fix);
	result = review_fix_of(review, finding, &fix, err);
	finding->fix = fix.steps;
	fix_steps_assign(&precedent->offered, &finding->fix);
	/* The way down is the device's own. */
	if (result || (finding->detail == DETAIL_LOWER_LIMIT &&
		       !fix_steps_equal(&precedent->proposed, &precedent->offered)))
		precedent->proposed.len = 0;
	return result;
}

int review_findings(struct review *review, struct findings *findings, struct error *err)
{
	vec_for_each(finding, findings)
		if (finding->fix.len && review_finding(review, finding, err))
			return -1;
	return 0;
}

void review_free(struct review *review)
{
	for (size_t i = 0; i < review->precedents.count; i++) {
		struct precedent *precedent = hash_value(&review->precedents, i);

		fix_steps_free(&precedent->proposed);
		fix_steps_free(&precedent->offered);
	}
	hash_free(&review->precedents);
	plan_free(&review->plan);
	policy_free(&review->policy);
	hazard_search_free(&review->search);
}
