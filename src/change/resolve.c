// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/resolve.h"

#include "model/features/stack_targets.h"
#include "session/sections.h"

/* The work on one section. */
struct pick {
	const struct section *section;
	struct netns *netns;
	bool optional;
	struct selection selection;
};

struct picks VEC(struct pick);

static void picks_free(struct picks *picks)
{
	vec_for_each(pick, picks)
		selection_free(&pick->selection);
	vec_free(picks);
}

static int blame(const struct section *section, struct error *err)
{
	return section->file ? fail_prefix(err, "%s:%u", section->file, section->line) : -1;
}

/* A section without a namespace of its own is about those that -A left out, too. */
static int check_reach(struct session *session, const struct policy *policy, struct error *err)
{
	vec_for_each(section, &policy->sections) {
		if (section->netns)
			continue;
		if (!section->skip_unsupported && session_require_all(session, err)) {
			const struct error cause = *err;

			return fail(err, cause.code, "%s; --skip-unsupported goes on without it",
				    cause.message);
		}
	}
	vec_for_each(section, &policy->sections)
		if (!section->netns)
			session_warn_left_out(session);
	return 0;
}

/* Whether we go on without the namespace of @pick, which could not be had because of @err. */
static bool can_do_without(const struct pick *pick, bool all_optional, const struct error *err)
{
	const bool container = section_is_of_container(pick->section);

	if (err->code == STATUS_DENIED)
		return container && (all_optional || pick->section->skip_unsupported);
	return err->code == STATUS_NOT_FOUND && (container || pick->optional);
}

static int find_namespaces(struct session *session, const struct policy *policy, bool all_optional,
			   struct picks *picks, struct error *err)
{
	bool container_gone = false;

	vec_for_each(section, &policy->sections) {
		struct pick pick = { section, .optional = all_optional || section->optional };

		if (all_optional && goal_is_empty(&section->goal))
			continue;
		if (section->netns)
			pick.netns = section_netns(session, section, err);
		if (pick.netns || !section->netns) {
			vec_push(picks, pick);
			continue;
		}
		if (!can_do_without(&pick, all_optional, err))
			return blame(section, err);
		if (!all_optional && (section->saved || section->netns_id))
			section_warn_missing(session, section, err);
		container_gone |= section_is_of_container(section) && !section->netns_id;
	}
	/* A file without netns-id does not say either which veths went with the container. */
	vec_for_each(pick, picks)
		pick->optional |= container_gone && pick->section->saved;
	return 0;
}

static int pick_if_matching(struct session *session, struct pick *pick, struct device *dev,
			    struct error *err)
{
	if (pick->netns && pick->netns != dev->netns)
		return 0;
	if (session_prepare_match(session, dev->netns, &pick->section->selector, err))
		return -1;
	if (selector_matches(&pick->section->selector, dev)) {
		vec_push(&pick->selection.devices, dev);
		vec_push(&pick->selection.named, dev);
	}
	return 0;
}

static int pick_among(struct session *session, struct pick *pick, const struct devices *devices,
		      struct error *err)
{
	if (session_fetch(session, devices, fetch_topics_of(&pick->section->selector), err))
		return -1;
	vec_for_each(dev, devices)
		if ((pick->netns || (*dev)->netns->selected) &&
		    pick_if_matching(session, pick, *dev, err))
			return -1;
	return 0;
}

static int pick_all(struct session *session, struct picks *picks, struct resolve_options how,
		    struct error *err)
{
	AUTO_FREE struct scope *scopes = xcalloc(picks->len, sizeof(*scopes));
	size_t count = 0;

	vec_for_each(pick, picks)
		if (!how.among || pick->section->stack)
			scopes[count++] = (struct scope){ &pick->section->selector, pick->netns };
	if (session_prepare(session, scopes, count, err))
		return -1;
	vec_for_each(pick, picks) {
		session_doubt_kinds(session, &pick->section->selector);
		if (how.among && !pick->section->stack
			    ? pick_among(session, pick, how.among, err)
			    : section_pick(session, pick->section, pick->netns, pick->optional,
					   how.all_optional, &pick->selection, err))
			return blame(pick->section, err);
	}
	return 0;
}

static int pick_one(struct session *session, struct picks *picks, const char *name,
		    struct error *err)
{
	topic_set needed = TOPIC_LINK;
	struct device *dev;

	vec_for_each(pick, picks)
		needed |= fetch_topics_of(&pick->section->selector);
	dev = session_device(session, name, needed, err);
	if (!dev)
		return -1;
	vec_for_each(pick, picks)
		if (pick_if_matching(session, pick, dev, err))
			return -1;
	return 0;
}

static int fetch_picks(struct session *session, const struct picks *picks, bool stack,
		       topic_set needed, struct error *err)
{
	AUTO_DEVICES(devices);

	vec_for_each(pick, picks)
		if (pick->section->stack == stack)
			vec_for_each(dev, &pick->selection.devices)
				vec_push(&devices, *dev);
	return devices.len ? session_fetch(session, &devices, needed, err) : 0;
}

static int narrow(struct session *session, struct picks *picks, const struct selector *within,
		  struct error *err)
{
	if (fetch_picks(session, picks, false, fetch_topics_of(within), err) ||
	    fetch_picks(session, picks, true, fetch_topics_of(within), err))
		return -1;
	vec_for_each(ns, &session->world.namespaces)
		if (session_prepare_match(session, *ns, within, err))
			return -1;
	vec_for_each(pick, picks)
		vec_keep_if(dev, &pick->selection.devices, selector_matches(within, *dev));
	return 0;
}

/* No driver has the modes of GRO in its vlan_features, and no other feature depends on them. */
static bool may_reach_vlans(const struct policy *policy, const struct catalog *catalog)
{
	const struct featset modes = known_bits(catalog, F_GRO_MODES);

	vec_for_each(section, &policy->sections)
		if (featset_any(featset_without(section->goal.mask, modes)))
			return true;
	return false;
}

/* Other devices above announce their changes as we write; a vlan that follows late does not. */
static topic_set needs_of(struct session *session, const struct policy *policy,
			  struct resolve_options how)
{
	topic_set needed = TOPIC_STACK | TOPIC_MASTERS;

	if (how.neighbours)
		needed |= TOPIC_ALL_DEVICES;
	if (may_reach_vlans(policy, &session->world.catalog) &&
	    quirks_consult(&session->world.quirks, QUIRK_VLANS_FOLLOW_LATE))
		needed |= TOPIC_VLANS;
	return needed;
}

static int pick_devices(struct session *session, const struct policy *policy,
			struct resolve_options how, struct picks *picks, struct error *err)
{
	if (!how.all_optional && check_reach(session, policy, err))
		return -1;
	if (find_namespaces(session, policy, how.all_optional || how.device, picks, err))
		return -1;
	if (how.device)
		return pick_one(session, picks, how.device, err);
	if (pick_all(session, picks, how, err))
		return -1;
	return how.within ? narrow(session, picks, how.within, err) : 0;
}

/* Old kernels pass limits on to those unannounced, and a lower limit splits what they send. */
static bool uppers_matter(const struct device *dev, const struct goal *goal)
{
	if (featset_any(goal->mask) && limits_follow_features(&dev->link))
		return true;
	limit_for_each(limit, goal->limits.mask)
		if (limit_tightens(limit, limit_get(&dev->link, limit),
				   limit_goal_value(&goal->limits, dev, limit)))
			return true;
	return false;
}

static void list_with_uppers_that_matter(const struct pick *pick, struct devices *found)
{
	AUTO_DEVICES(stack);

	vec_for_each(top, &pick->selection.devices) {
		stack_targets_list(*top, NULL, &stack);
		for (size_t i = 0; i < (pick->section->stack ? stack.len : 1); i++)
			if (uppers_matter(stack.at[i], &pick->section->goal))
				vec_push(found, stack.at[i]);
	}
}

/* A bound tunnel has its ceilings from below. */
static int fetch_for_limits(struct session *session, const struct picks *picks, struct error *err)
{
	AUTO_DEVICES(tunnels);
	AUTO_DEVICES(lowers);
	bool any = false;

	vec_for_each(pick, picks)
		any |= pick->section->goal.limits.mask && pick->selection.devices.len;
	if (!any)
		return 0;
	vec_for_each(pick, picks)
		list_with_uppers_that_matter(pick, &lowers);
	if (lowers.len && session_fetch(session, &lowers, TOPIC_ALL_DEVICES | TOPIC_STACK, err))
		return -1;
	vec_for_each(dev, &session->world.devices)
		if ((*dev)->kind->ops->has_underlay && (*dev)->link.lower && (*dev)->has_lowers)
			vec_push(&tunnels, *dev);
	return tunnels.len ? session_fetch(session, &tunnels, TOPIC_UNDERLAYS, err) : 0;
}

static int add_to_plan(const struct pick *pick, struct resolve_options how, struct plan *plan,
		       struct error *err)
{
	const bool optional = how.device ? pick->section->optional : pick->optional;

	/* It was found by its name, and all that identifies it was read later, by its ifindex. */
	vec_for_each(dev, &pick->selection.named)
		if ((*dev)->name_slipped)
			return fail(err, STATUS_REFUSED,
				    "a device was renamed to %s, or replaced, as we looked it up",
				    (*dev)->name);
	/* A stack that is partly out of reach must not keep the enforcer from the others. */
	vec_for_each(dev, &pick->selection.devices)
		if (!(*dev)->gone && plan_section(plan, pick->section, *dev, err) &&
		    !how.all_optional)
			return blame(pick->section, err);
	if (!optional)
		vec_for_each(dev, &pick->selection.named)
			plan_require(plan, *dev);
	return 0;
}

int resolve_policy(struct session *session, const struct policy *policy, struct resolve_options how,
		   struct plan *plan, struct error *err)
{
	CLEANUP(picks_free) struct picks picks = { 0 };
	topic_set needed;

	if (pick_devices(session, policy, how, &picks, err))
		return -1;
	needed = needs_of(session, policy, how);
	if (fetch_picks(session, &picks, false, needed, err))
		return -1;
	if (fetch_picks(session, &picks, true, needed | TOPIC_UNDERLAYS, err))
		return -1;
	if (fetch_for_limits(session, &picks, err))
		return -1;
	vec_for_each(pick, &picks)
		if (add_to_plan(pick, how, plan, err))
			return -1;
	return 0;
}

int resolve_quietly(struct session *session, const struct policy *policy,
		    struct resolve_options how, struct plan *plan, struct error *err)
{
	const struct warnings told = session->warnings;
	int result;

	session->warnings = (struct warnings){ 0 };
	result = resolve_policy(session, policy, how, plan, err);
	warnings_free(&session->warnings);
	session->warnings = told;
	return result;
}
