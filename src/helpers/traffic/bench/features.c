// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/features.h"

#include "change/guarded.h"
#include "change/safety.h"
#include "output/finding.h"

static int resolve(struct session *session, struct setting_words words, struct policy *policy,
		   struct plan *plan, struct error *err)
{
	vec_push(&policy->sections,
		 (struct section){ .selector = selector_parse(words.device, true) });
	if (goal_add(&policy->sections.at[0].goal, &session->world.catalog, words.name, words.value,
		     err))
		return -1;
	return resolve_policy(session, policy, (struct resolve_options){ 0 }, plan, err);
}

int setting_plan(struct session *session, struct setting_words words, struct plan *plan,
		 struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };

	return resolve(session, words, &policy, plan, err);
}

int setting_plan_safely(struct session *session, struct setting_words words, struct plan *plan,
			struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };

	if (resolve(session, words, &policy, plan, err))
		return -1;
	if (!safety_check(session, &policy, (struct resolve_options){ 0 }, plan, UNSAFE_REFUSE,
			  err))
		return 0;
	finding_word_error(err, plan);
	return -1;
}

static int apply(struct setting_words words, struct error *err)
{
	AUTO_SESSION(session);
	CLEANUP(guarded_free) struct guarded change = { 0 };

	if (session_open(&session, (struct session_options){ 0 }, err))
		return -1;
	guarded_init(&change, &session.host);
	if (setting_plan(&session, words, &change.tx.plan, err))
		return -1;
	if (!guarded_commit(&change, LIFETIME_LASTING, err))
		return 0;
	finding_word_error(err, &change.tx.plan);
	return -1;
}

int setting_apply(const struct setting *setting, struct error *err)
{
	return apply(
		(struct setting_words){ setting->device, setting->feature, on_off(setting->on) },
		err);
}

int setting_apply_limit(const char *device, enum limit limit, uint32_t value, struct error *err)
{
	AUTO_FREE char *number = xasprintf("%u", value);

	return apply((struct setting_words){ device, limit_name(limit), number }, err);
}
