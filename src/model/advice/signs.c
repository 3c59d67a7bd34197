// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/signs.h"

#include "model/advice/fix.h"
#include "model/net/facts.h"

/*
 * Scanners and bad links spoil a packet now and then.  That is a large share on an idle host, and a
 * large count on a busy one, but not both.  An offload spoils every packet of some kind, each time
 * that it is sent again, so two connections that fail reach the count.
 */
#define BAD_COUNT_MIN 10
#define BAD_ONE_IN 100

bool checksums_are_many(const struct checksums *checksums)
{
	return checksums->bad >= BAD_COUNT_MIN &&
	       checksums->bad >= checksums->received / BAD_ONE_IN;
}

/* Whom a line is about.  A log is of the whole machine, and names no namespace. */

static struct devices list_cards(const struct world *world)
{
	struct devices cards = { 0 };

	vec_for_each(dev, &world->devices)
		if (((*dev)->kind->is_nic || world->catalog.pasted) && !(*dev)->gone &&
		    !(*dev)->netns->unrelated)
			vec_push(&cards, *dev);
	devices_sort(&cards);
	vec_for_each(card, &cards)
		facts_of_device(*card, TOPIC_DRIVER);
	return cards;
}

/* Whether a bare name can mean a device of @ns.  Every container has an eth0. */
static bool owns_names(const struct netns *ns)
{
	return ns->world->log_source == LOG_GIVEN ? ns->covered : ns->is_initial && !ns->unrelated;
}

static struct device *find_named(const struct world *world, const char *name)
{
	struct device *found = NULL;

	vec_for_each(ns, &world->namespaces) {
		struct device *dev = owns_names(*ns) ? netns_find_name(*ns, name) : NULL;

		if (dev && (*ns)->selected)
			return dev;
		found = found ?: dev;
	}
	return found;
}

/* An address outlasts a new name and a move to another namespace.  Some serve several ports. */
static void find_at_address(const struct devices *cards, const struct logged_symptom *logged,
			    struct devices *found)
{
	vec_for_each(card, cards) {
		if (!*logged->bus || !streq((*card)->bus, logged->bus))
			continue;
		if (streq((*card)->name, logged->device)) {
			found->len = 0;
			vec_push(found, *card);
			return;
		}
		vec_push(found, *card);
	}
}

static void find_subjects(const struct world *world, const struct devices *cards,
			  const struct logged_symptom *logged, struct devices *found)
{
	const bool is_own = world->log_source != LOG_GIVEN;
	struct device *named = *logged->device ? find_named(world, logged->device) : NULL;

	if (is_own || !*logged->device)
		find_at_address(cards, logged, found);
	if (found->len)
		return;
	if (named && is_own && *logged->driver) {
		facts_of_device(named, TOPIC_DRIVER);
		if (streq(named->driver, logged->driver))
			vec_push(found, named);
	} else if (named) {
		vec_push(found, named);
	} else if (!*logged->device || !*logged->driver) {
		/* A bad offload has the driver's name where others have the device's. */
		const char *driver = *logged->driver ? logged->driver : logged->device;

		vec_for_each(card, cards)
			if (*driver && streq((*card)->driver, driver) &&
			    owns_names((*card)->netns) && !(is_own && strchr(logged->bus, ':')) &&
			    (world->catalog.pasted || link_is_up(&(*card)->link)))
				vec_push(found, *card);
	}
}

/* The namespace that answers for a line about the machine as a whole; otherwise NULL. */
static const struct netns *find_home(const struct world *world, const struct logged_symptom *logged)
{
	if (*logged->device || *logged->driver || *logged->bus)
		return NULL;
	vec_for_each(ns, &world->namespaces)
		if (owns_names(*ns) && ((*ns)->is_initial || (*ns)->selected))
			return *ns;
	return NULL;
}

static bool is_about_here(const struct world *world, const struct devices *cards,
			  const struct logged_symptom *logged)
{
	AUTO_DEVICES(subjects);

	find_subjects(world, cards, logged, &subjects);
	return subjects.len || find_home(world, logged);
}

void signs_sift_log(struct world *world, struct logged_symptoms *strays)
{
	CLEANUP(devices_free) struct devices cards = list_cards(world);

	vec_for_each(logged, &world->symptoms)
		if (strays && !is_about_here(world, &cards, logged))
			vec_push(strays, *logged);
	vec_keep_if(logged, &world->symptoms, is_about_here(world, &cards, logged));
}

/* What is seen. */

static void add_sign(struct signs *signs, struct sign fresh)
{
	fresh.symptoms |= BIT(fresh.symptom);
	vec_for_each(old, signs) {
		if (old->netns != fresh.netns || old->dev != fresh.dev ||
		    old->hazard.fault != fresh.hazard.fault)
			continue;
		if (fresh.hazard.fault || old->symptom == fresh.symptom ||
		    ((old->symptoms & SYMPTOMS_OF_STALL) && (fresh.symptoms & SYMPTOMS_OF_STALL))) {
			old->symptoms |= fresh.symptoms;
			return;
		}
	}
	vec_push(signs, fresh);
}

static void add_logged(const struct world *world, struct signs *signs)
{
	CLEANUP(devices_free) struct devices cards = list_cards(world);

	vec_for_each(logged, &world->symptoms) {
		const struct netns *home = find_home(world, logged);
		AUTO_DEVICES(subjects);

		if (home && home->covered)
			add_sign(signs,
				 (struct sign){ logged->symptom, .netns = home, .logged = logged });
		find_subjects(world, &cards, logged, &subjects);
		vec_for_each(dev, &subjects)
			if ((*dev)->netns->covered)
				add_sign(signs,
					 (struct sign){ logged->symptom, .netns = (*dev)->netns,
							.dev = *dev, .logged = logged });
	}
}

static void add_counted(const struct netns *ns, struct signs *signs)
{
	/* It is the watchdog that counts them. */
	vec_for_each(dev, &ns->devices)
		if ((*dev)->tx_timeouts && !(*dev)->gone)
			add_sign(signs, (struct sign){ SYMPTOM_TX_TIMEOUTS, BIT(SYMPTOM_WATCHDOG),
						       ns, .dev = *dev });
	if (checksums_are_many(&ns->tcp) || checksums_are_many(&ns->udp))
		add_sign(signs, (struct sign){ SYMPTOM_CHECKSUM_ERRORS, .netns = ns });
}

/* What may be behind it. */

/* Tunnels can make loops. */
static bool is_at_or_below(const struct device *dev, const struct device *top)
{
	CLEANUP(hash_free) struct hash seen = { .key_size = sizeof(void *) };
	struct VEC(const struct device *) pending = { 0 };

	while (dev && dev != top) {
		if (!hash_find(&seen, &dev))
			vec_for_each(upper, &dev->uppers)
				vec_push(&pending, *upper);
		hash_add(&seen, &dev);
		dev = pending.len ? pending.at[--pending.len] : NULL;
	}
	vec_free(&pending);
	return dev;
}

static bool may_come_from(const struct sign *sign, const struct device *dev)
{
	const enum workaround_place place = symptom_rows[sign->symptom].place;

	if (sign->hazard.fault)
		return dev == sign->hazard.dev;
	if (!sign->dev || place == WORKAROUND_AT_RECEIVER)
		return dev->netns == sign->netns || dev->netns->is_initial;
	return place == WORKAROUND_AT_CARDS ? is_at_or_below(dev, sign->dev) : dev == sign->dev;
}

static known_set suspects_of(const struct sign *sign)
{
	known_set features = sign->hazard.fault ? sign->hazard.fault->workaround : 0;

	for (size_t i = 0; i < WORKAROUNDS_MAX; i++)
		features |= symptom_rows[sign->symptom].workarounds[i].features;
	return features;
}

/* Whether somebody must have turned some of @features off, since @dev starts out with them. */
static bool was_turned_off(struct device *dev, known_set features)
{
	const known_set off = features & ~device_active(dev) & ~(F_GRO_MODES | F(LRO));
	CLEANUP(path_fix_free) struct path_fix back = { 0 };

	featset_for_each(bit, featset_and(known_bits(device_catalog(dev), off), dev->features.hw))
		vec_push(&back.steps, (struct fix_step){ dev, bit, .on = true });
	return back.steps.len && !path_fix_is_of_defaults(&back);
}

known_set sign_untried(const struct sign *sign)
{
	const struct world *world = sign->netns->world;
	known_set on = 0;

	/* What an excerpt leaves out may be on. */
	if (world->pasted.excerpt)
		return suspects_of(sign);
	vec_for_each(dev, &world->devices)
		if ((device_active(*dev) & suspects_of(sign) & ~on) && may_come_from(sign, *dev))
			on |= device_active(*dev) & suspects_of(sign);
	return on;
}

/* For a sign that fits no known fault. */
static bool is_treated(const struct sign *sign, const struct intent *intent)
{
	const struct goal *goal = sign->dev ? intent->goal_of(intent->context, sign->dev) : NULL;

	if (goal && (known_of(device_catalog(sign->dev), featset_without(goal->mask, goal->value)) &
		     suspects_of(sign) & ~device_active(sign->dev) & ~(F_GRO_MODES | F(LRO))))
		return true;
	if ((sign->symptoms & SYMPTOMS_OF_STALL) && sign->dev && was_turned_off(sign->dev, F(TSO)))
		return true;
	return !sign_untried(sign);
}

/* A log that is given may be another machine's, so the driver that it names counts. */
static struct hazard hazard_of_line(const struct sign *sign)
{
	const struct world *world = sign->netns->world;
	struct hazard hazard = { NULL, sign->dev, sign->dev, RISK_POSSIBLE };

	if (world->log_source != LOG_GIVEN || !sign->dev || !sign->logged || !*sign->logged->driver)
		return (struct hazard){ 0 };
	facts_of_device(sign->dev, TOPIC_DRIVER);
	if (streq(sign->dev->driver, sign->logged->driver))
		return (struct hazard){ 0 };
	hazard.fault = fault_of_symptom(sign->symptom, sign->logged->driver, world->quirks.release);
	return hazard;
}

/* Adds @sign once for each device with a fault that it fits, or else as it is. */
static void add_judged(struct signs *signs, struct sign sign, const struct hazards *known,
		       const struct intent *intent)
{
	struct hazard of_line = hazard_of_line(&sign);
	const struct hazards *hazards =
		of_line.dev ? &(struct hazards){ &of_line, .len = 1 } : known;
	const struct hazard *fitted = NULL, *spared = NULL;

	vec_for_each(hazard, hazards) {
		struct sign fit = sign;

		if (!hazard->fault || !(hazard->fault->symptoms & sign.symptoms) ||
		    !may_come_from(&sign, hazard->dev) || (fitted && fitted->dev == hazard->dev))
			continue;
		if (hazard_is_worked_around(hazard)) {
			/* If the card still has the feature, the workaround is somewhere else. */
			if ((device_active(hazard->dev) & hazard->fault->workaround) ||
			    was_turned_off(hazard->dev,
					   hazard->fault->workaround | hazard->fault->wider))
				spared = hazard;
			continue;
		}
		fitted = hazard;
		fit.hazard = *hazard;
		add_sign(signs, fit);
	}
	if (fitted)
		return;
	if (!sign_is_of_senders(&sign)) {
		if (spared)
			sign.hazard = *spared;
		sign.is_treated = spared || is_treated(&sign, intent);
	}
	add_sign(signs, sign);
}

struct signs signs_find(const struct world *world, const struct intent *intent)
{
	CLEANUP(hazards_free) struct hazards known = { 0 };
	struct signs seen = { 0 }, judged = { 0 };

	if (world->symptoms.len)
		add_logged(world, &seen);
	vec_for_each(ns, &world->namespaces)
		if ((*ns)->covered)
			add_counted(*ns, &seen);
	for (size_t id = 0; seen.len && id < world->devices.len; id++) {
		struct device *dev = world->devices.at[id];

		if (dev->netns->covered && !dev->gone)
			hazards_of_driver(dev, &known);
	}
	vec_for_each(sign, &seen)
		add_judged(&judged, *sign, &known, intent);
	vec_free(&seen);
	return judged;
}

bool sign_is_unexplained(const struct sign *sign)
{
	return !sign->is_treated && !sign->hazard.fault && sign->symptom != SYMPTOM_LRO_FORWARDED;
}

/* Nobody wants to crash a host a dozen times. */
bool sign_calls_for_bisect(const struct sign *sign)
{
	return sign_is_of_senders(sign) ||
	       (sign_is_unexplained(sign) && sign->symptom != SYMPTOM_SPLIT_CRASH);
}

struct fix_steps sign_workaround(const struct sign *sign)
{
	CLEANUP(fix_search_free) struct fix_search fix = { 0 };
	const struct world *world = sign->netns->world;

	if (sign->is_treated || sign_is_unexplained(sign))
		return (struct fix_steps){ 0 };
	if (sign->hazard.fault)
		return hazard_workaround(&sign->hazard, false);
	vec_for_each(dev, &world->devices)
		if (sign->dev && may_come_from(sign, *dev))
			featset_for_each(bit, known_bits(&world->catalog, suspects_of(sign)))
				fix_search_turn(&fix, *dev, bit, false);
	return fix_search_take_steps(&fix);
}

bool signs_warn_against(const struct signs *signs, const struct fix_steps *steps)
{
	vec_for_each(sign, signs)
		vec_for_each(step, steps)
			if (step->on && may_come_from(sign, step->dev) &&
			    (known_of(device_catalog(step->dev), featset_of(step->bit)) &
			     suspects_of(sign)))
				return true;
	return false;
}
