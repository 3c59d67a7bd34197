// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of the reported faults, the rows of drivers.c, a device could have. */
#include "model/faults/fault.h"
#include "model/net/facts.h"
#include "model/net/ip_layer.h"

static bool names_driver(const struct fault *fault, const char *driver)
{
	for (size_t i = 0; i < FAULT_DRIVERS_MAX && fault->drivers[i]; i++)
		if (streq(fault->drivers[i], driver))
			return true;
	return false;
}

static bool has_reached(uint64_t release, const uint64_t firsts[FAULT_RELEASES_MAX])
{
	bool is_beyond = false;

	for (size_t i = 0; i < FAULT_RELEASES_MAX && firsts[i]; i++) {
		is_beyond = release >= firsts[i];
		if (release_series(release) == release_series(firsts[i]))
			break;
	}
	return is_beyond;
}

static bool fits_release(const struct fault *fault, uint64_t release)
{
	if (!release)
		return !fault->since[0] && !fault->fixed[0];
	return (!fault->since[0] || has_reached(release, fault->since)) &&
	       !has_reached(release, fault->fixed);
}

/* A paste tells no kind, and so whatever has a driver there is taken for a card. */
static bool is_card(const struct device *dev)
{
	return dev->kind->is_nic || (device_catalog(dev)->pasted && *dev->driver);
}

static bool fits_device(const struct fault *fault, const struct device *dev)
{
	if (!fault->drivers[0])
		return is_card(dev);
	return names_driver(fault, is_card(dev) ? dev->driver : dev->link.kind);
}

/* Routes change, so any tunnel in the card's namespace may come to use it. */
static bool is_beside_udp_tunnel(const struct device *card)
{
	struct netns *ns = card->netns;

	facts_of_device(card, TOPIC_ALL_DEVICES);
	for (; !ns->tunnels.udp && ns->tunnels.among < ns->devices.len; ns->tunnels.among++) {
		const struct device *dev = ns->devices.at[ns->tunnels.among];

		ns->tunnels.udp = dev->kind->ops->over_udp && link_is_up(&dev->link);
	}
	return ns->tunnels.udp;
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
	if (stack == STACK_GSO_PARTIAL)
		return device_offered(dev) & F(GSO_PARTIAL);
	if (stack == STACK_SOFTWARE_UDP_TUNNEL && (device_offered(dev) & F(GSO_UDP_TUNNEL)))
		return false;
	/* A paste has no other devices, and so cannot rule the rest out. */
	if (stack == STACK_ANY || device_catalog(dev)->pasted)
		return true;
	if (stack == STACK_UDP_TUNNEL || stack == STACK_SOFTWARE_UDP_TUNNEL)
		return is_beside_udp_tunnel(dev);
	return stack == STACK_VLAN ? carries_tags(dev) : forwards(dev);
}

void hazards_of_driver(struct device *dev, struct hazards *hazards)
{
	const uint64_t release = dev->netns->world->quirks.release;

	if (dev->kind->is_nic)
		facts_of_device(dev, TOPIC_DRIVER);
	for (const struct fault *fault = driver_faults; fault->harm; fault++)
		if (fits_device(fault, dev) && fits_release(fault, release) &&
		    (device_offered(dev) & fault->workaround) && fits_stack(fault->stack, dev))
			vec_push(hazards, (struct hazard){ fault, dev, dev, RISK_POSSIBLE });
}

const struct fault *fault_of_symptom(enum symptom symptom, const char *driver, uint64_t release)
{
	const struct fault *of_some_kernels = NULL;

	for (const struct fault *fault = driver_faults; fault->harm; fault++) {
		if (!(fault->symptoms & BIT(symptom)) || !names_driver(fault, driver))
			continue;
		if (fits_release(fault, release))
			return fault;
		of_some_kernels = of_some_kernels ?: fault;
	}
	return release ? NULL : of_some_kernels;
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
	const struct featset on = featset_and(dev->features.active, dev->features.hw);
	struct fix_steps steps = { 0 };

	/* A search would be misled by the features that a pasted excerpt leaves out. */
	featset_for_each(bit, featset_and(known_bits(device_catalog(dev), features), on))
		vec_push(&steps, (struct fix_step){ dev, bit, .on = false });
	return steps;
}

static known_set kept_off_by(const struct hazard *hazard)
{
	const struct fault *fault = hazard->fault;
	const known_set active = device_active(hazard->dev);

	if (fault->is_default && !(active & fault->workaround))
		return 0;
	return (fault->workaround | (hazard_is_worked_around(hazard) ? fault->wider : 0)) & ~active;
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
	vec_for_each(hazard, &hazards)
		vec_push(&kept_off, kept_off_by(hazard));
	if (hazards.len)
		fix_steps_simulate(&simulation, steps);
	for (size_t i = 0; i < hazards.len && !undone.fault; i++)
		if (device_active(hazards.at[i].dev) & kept_off.at[i])
			undone = hazards.at[i];
	vec_free(&kept_off);
	return undone;
}
