// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of the reported faults, the rows of drivers.c, a device could have. */
#include "model/faults/fault.h"
#include "model/net/facts.h"
#include "model/net/ip_layer.h"

#define for_each_report(fault) \
	for (const struct fault *(fault) = driver_faults; (fault)->harm; (fault)++)

static bool names_driver(const struct fault *fault, const char *driver)
{
	for (size_t i = 0; i < FAULT_DRIVERS_MAX && fault->drivers[i]; i++)
		if (streq(fault->drivers[i], driver))
			return true;
	return false;
}

static bool fits_release(const struct fault *fault, uint64_t release)
{
	return !fault->kernels[0].until || (release && release_is_within(release, fault->kernels));
}

static bool fits_device(const struct fault *fault, const struct device *dev, const char *driver)
{
	if (fault->kind)
		return streq(fault->kind, dev->link.kind);
	return fault->drivers[0] ? names_driver(fault, driver) : dev->kind->is_nic;
}

/* Routes change, so any tunnel in the card's namespace may come to use it. */
static bool is_beside_tunnel(const struct device *card, bool over_udp)
{
	facts_of_device(card, TOPIC_ALL_DEVICES);
	vec_for_each(dev, &card->netns->devices)
		if (link_is_up(&(*dev)->link) &&
		    (over_udp ? (*dev)->kind->ops->over_udp : streq((*dev)->link.kind, "ipip")))
			return true;
	return false;
}

static struct device *master_of(const struct device *dev)
{
	facts_of_device(dev, TOPIC_MASTERS);
	return netns_find_ifindex(dev->netns, dev->link.master);
}

static bool carries_tags(const struct device *dev)
{
	for (int height = 0; dev && height < STACK_DEPTH_MAX; height++, dev = master_of(dev)) {
		facts_uppers(dev, NULL);
		vec_for_each(upper, &dev->uppers)
			if ((*upper)->kind->ops->tag_of || (*upper)->link.filters_vlans)
				return true;
	}
	return false;
}

static bool forwards(const struct device *dev)
{
	for (int height = 0; dev && height < STACK_DEPTH_MAX; height++, dev = master_of(dev))
		if (dev->kind->ops->choose_port || ip_forwards(dev, AF_INET) ||
		    ip_forwards(dev, AF_INET6))
			return true;
	return false;
}

static bool fits_stack(enum stack stack, const struct device *dev)
{
	switch (stack) {
	case STACK_UDP_TUNNEL:
	case STACK_IP_TUNNEL:
		return is_beside_tunnel(dev, stack == STACK_UDP_TUNNEL);
	case STACK_VLAN:
		return carries_tags(dev);
	case STACK_FORWARDING:
		return forwards(dev);
	default:
		return true;
	}
}

void hazards_of_named_driver(struct device *dev, const char *driver, struct hazards *hazards)
{
	const uint64_t release = dev->netns->world->quirks.release;

	/* A paste has no other devices, and so cannot rule a stack out. */
	for_each_report(fault) if (fits_release(fault, release) &&
				   fits_device(fault, dev, driver) &&
				   (device_offered(dev) & fault->workaround) &&
				   (device_catalog(dev)->pasted || fits_stack(fault->stack, dev)))
		vec_push(hazards, (struct hazard){ fault, dev, dev, RISK_POSSIBLE });
}

void hazards_of_driver(struct device *dev, struct hazards *hazards)
{
	if (dev->kind->is_nic)
		facts_of_device(dev, TOPIC_DRIVER);
	hazards_of_named_driver(dev, dev->kind->is_nic ? dev->driver : "", hazards);
}

const struct fault *fault_of_symptom(unsigned int symptom, const char *driver, uint64_t release)
{
	for_each_report(fault)
	{
		const bool is_named = names_driver(fault, driver);

		if ((fault->symptoms & BIT(symptom)) && (is_named || !fault->drivers[0]) &&
		    (fits_release(fault, release) || (is_named && !release)))
			return fault;
	}
	return NULL;
}

bool hazard_is_worked_around(const struct hazard *hazard)
{
	const struct fault *fault = hazard->fault;
	const known_set active = device_active(hazard->dev);

	return !(active & fault->workaround) ||
	       ((device_offered(hazard->dev) & fault->wider) && !(active & fault->wider));
}

struct fix_steps hazard_workaround(const struct hazard *hazard, bool wider)
{
	struct device *dev = hazard->dev;
	const known_set features = wider ? hazard->fault->wider : hazard->fault->workaround;
	CLEANUP(fix_search_free) struct fix_search fix = fix_search_for(dev, (struct featset){ 0 });

	featset_for_each(bit, known_bits(device_catalog(dev), features))
		fix_search_turn(&fix, dev, bit, false);
	return fix_search_take_steps(&fix);
}

/* A step can also bring back what depends on its feature, as a checksum does TSO. */
struct hazard hazard_undone_by(const struct fix_steps *steps)
{
	CLEANUP(hazards_free) struct hazards hazards = { 0 };
	struct VEC(known_set) kept_off = { 0 }; /* for each of @hazards */
	struct hazard undone = { 0 };
	AUTO_SIMULATION(simulation);

	vec_for_each(step, steps)
		if (step->on)
			hazards_of_driver(step->dev, &hazards);
	vec_for_each(hazard, &hazards) {
		const known_set wider = hazard_is_worked_around(hazard) ? hazard->fault->wider : 0;

		vec_push(&kept_off,
			 (hazard->fault->workaround | wider) & ~device_active(hazard->dev));
	}
	if (hazards.len)
		fix_steps_simulate(&simulation, steps);
	for (size_t i = 0; i < hazards.len && !undone.fault; i++)
		if (device_active(hazards.at[i].dev) & kept_off.at[i])
			undone = hazards.at[i];
	vec_free(&kept_off);
	return undone;
}
