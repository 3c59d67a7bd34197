// SPDX-License-Identifier: GPL-2.0-or-later
/* Whatever a world holds, the model answers, in bounded time, and leaves the world as it was. */
#include "change/transaction.h"
#include "fuzz.h"
#include "model/advice/path.h"
#include "model/features/finding.h"
#include "model/features/fix.h"
#include "model/features/stack_targets.h"
#include "output/finding.h"
#include "output/fix.h"
#include "output/reason.h"
#include "output/shell_words.h"

#define DEVICES_TRIED 4

static void explain(struct device *dev, int bit)
{
	CLEANUP(findings_free) struct findings findings = { 0 };
	const struct featset surprises = finding_surprises(dev);

	rules_settle(dev);
	vec_push(&findings, finding_of_feature(dev, bit, NULL));
	if (featset_any(surprises))
		vec_push(&findings, finding_of_feature(dev, featset_next(surprises, 0), NULL));
	vec_push(&findings, limit_finding_of(dev, 1 + bit % (LIMIT_COUNT - 1)));
	vec_for_each(finding, &findings) {
		AUTO_BUF(detail);

		finding_word(&detail, finding);
		require(detail.len && reason_name(finding->reason));
	}
}

static void fix(struct device *dev, int bit, bool on)
{
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };
	CLEANUP(strings_free) struct strings commands = { 0 };

	if (fix_search_turn(&fix, dev, bit, on))
		require(featset_has(dev->features.active, bit) == on);
	else
		require(!fix.steps.len);
	shell_words_of_steps(&fix.steps, &commands);
}

static void dry_run(struct device *dev, const char *name, const char *value, bool stack, bool skip)
{
	CLEANUP(transaction_free) struct transaction tx = { 0 };
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();
	struct goal goal = { 0 };
	struct error err;

	if (goal_add(&goal, device_catalog(dev), name, value, &err))
		return;
	if (skip)
		goal_allow_skipping(&goal);
	if (plan_add(&tx.plan, dev, &goal, stack, &err))
		return;
	if (transaction_run(&tx, &model.backend, &err))
		require(err.code == STATUS_REFUSED && !skip && !plan_changed(&tx.plan));
	else
		require(!plan_judge(&tx.plan));
}

static void word(const struct path *path)
{
	CLEANUP(strings_free) struct strings commands = path_fix_commands(&path->fix);
	CLEANUP(strings_free) struct strings caveats = note_caveats(&path->way.notes);
	AUTO_BUF(reason);

	reason_of_path(&reason, path);
	require(path->verdict == VERDICT_WHOLE || reason.len);
}

static void follow(struct world *world, struct device *dev, uint32_t choice)
{
	const gso_set types = packet_complete_types(BIT(choice % GSO_TYPE_COUNT), false);
	struct device *ingress = world->devices.at[choice % world->devices.len];
	CLEANUP(path_judge_free) struct path_judge judge = { 0 };
	const struct path_summary summary = path_judge(&judge, dev, types);
	AUTO_PATH(forwarded);
	AUTO_PATH(sent);

	sent = path_follow(&(struct path_query){ .dev = dev, .types = types });
	require(sent.verdict == summary.verdict);
	require((sent.verdict == VERDICT_SPLIT) == !!sent.split_at);
	forwarded = path_follow(&(struct path_query){
		.dev = dev,
		.ingress = choice & BIT(8) ? ingress : NULL,
		.ipv6 = choice & BIT(9),
		.size = choice & BIT(10) ? choice >> 20 : 0,
		.segs = choice & BIT(11) ? (choice >> 12) % 200 : 0,
	});
	word(&sent);
	word(&forwarded);
}

static void exercise_device(struct world *world, struct device *dev, uint32_t choice)
{
	static const char *const groups[] = { "tx", "sg", "tso", "ufo" };
	const int bit = (int)((choice >> 8) % world->catalog.count);
	const bool on = choice & BIT(0);
	struct stack_targets targets = { 0 };

	stack_targets_find(dev, world->catalog.named, dev->features.wanted, &targets);
	vec_free(&targets);
	follow(world, dev, choice);
	if (!featset_has(world->catalog.named, bit))
		return;
	explain(dev, bit);
	fix(dev, bit, on);
	dry_run(dev, choice & BIT(1) ? world->catalog.name[bit] : groups[bit % ARRAY_SIZE(groups)],
		on_off(on), choice & BIT(2), choice & BIT(3));
	dry_run(dev, limit_name(1 + bit % (LIMIT_COUNT - 1)), on ? "max" : "100k", choice & BIT(2),
		choice & BIT(3));
}

void exercise_model(struct world *world, uint32_t choice)
{
	AUTO_FREE struct feature_state *states = xcalloc(world->devices.len, sizeof(*states));

	vec_for_each(dev, &world->devices)
		states[(*dev)->id] = (*dev)->features;
	for (int i = 0; i < DEVICES_TRIED && world->devices.len; i++) {
		struct device *dev = world->devices.at[(choice >> 16) % world->devices.len];

		if (!dev->gone)
			exercise_device(world, dev, choice);
		choice = choice * 1664525 + 1013904223;
		choice ^= choice >> 15;
	}
	vec_for_each(dev, &world->devices)
		require(feature_state_equal(&states[(*dev)->id], &(*dev)->features));
}
