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

static bool parts_series(uint64_t series, const uint64_t firsts[FAULT_RELEASES_MAX])
{
	for (size_t i = 0; i < FAULT_RELEASES_MAX; i++)
		if (release_series(firsts[i]) == series && firsts[i] != series)
			return true;
	return false;
}

/* Debian's "6.1.0-25" and Ubuntu's "5.15.0-119" do not say which update they are. */
bool fault_is_open_in(const struct fault *fault, uint64_t release)
{
	if (!release)
		return fault->since[0] || fault->fixed[0];
	return parts_series(release, fault->since) || parts_series(release, fault->fixed);
}

static bool has_symptom_of(const struct fault *fault, const struct device *dev)
{
	vec_for_each(logged, &dev->netns->world->symptoms)
		if ((fault->symptoms & BIT(logged->symptom)) &&
		    (!*logged->driver || streq(logged->driver, dev->driver)))
			return true;
	return dev->tx_timeouts && (fault->symptoms & BIT(SYMPTOM_TX_TIMEOUTS));
}

/* Few of a series' updates have a fault that one of them brought, so that takes a symptom. */
static bool fits_kernel(const struct fault *fault, const struct device *dev)
{
	const uint64_t release = dev->netns->world->quirks.release;

	return fits_release(fault, release) ||
	       (release && fault_is_open_in(fault, release) && has_symptom_of(fault, dev));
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

/* A tunnel without checksum offload leaves the card nothing to checksum or to segment in it. */
static bool is_of_inner_checksums(const struct fault *fault)
{
	return (fault->stack == STACK_UDP_TUNNEL || fault->stack == STACK_SOFTWARE_UDP_TUNNEL) &&
	       ((fault->workaround | fault->wider) & F_CSUMS);
}

static bool may_spoil_tunnels(const struct device *card)
{
	facts_of_device(card, TOPIC_DRIVER);
	for (const struct fault *fault = driver_faults; fault->harm; fault++)
		if (is_of_inner_checksums(fault) && fits_device(fault, card))
			return true;
	return false;
}

/* Routes change, so any tunnel in a namespace may come to use any card in it. */
static const struct netns *with_tunnels(const struct device *member)
{
	struct netns *ns = member->netns;

	facts_of_device(member, TOPIC_ALL_DEVICES);
	while (ns->tunnels.among < ns->devices.len) {
		struct device *dev = ns->devices.at[ns->tunnels.among++];

		if (dev->kind->ops->over_udp && link_is_up(&dev->link))
			vec_push(&ns->tunnels.udp, dev);
		else if (dev->kind->is_nic && may_spoil_tunnels(dev))
			vec_push(&ns->tunnels.cards, dev);
	}
	return ns;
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
		return with_tunnels(dev)->tunnels.udp.len;
	return stack == STACK_VLAN ? carries_tags(dev) : forwards(dev);
}

void hazards_of_driver(struct device *dev, struct hazards *hazards)
{
	if (dev->kind->is_nic)
		facts_of_device(dev, TOPIC_DRIVER);
	for (const struct fault *fault = driver_faults; fault->harm; fault++)
		if (fits_device(fault, dev) && fits_kernel(fault, dev) &&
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
		if (!of_some_kernels && fault_is_open_in(fault, release))
			of_some_kernels = fault;
	}
	return of_some_kernels;
}

static bool is_worked_around_at_tunnels(const struct hazard *hazard)
{
	const struct devices *tunnels;

	if (!is_of_inner_checksums(hazard->fault))
		return false;
	tunnels = &with_tunnels(hazard->dev)->tunnels.udp;
	vec_for_each(tunnel, tunnels)
		if (device_active(*tunnel) & F_CSUMS)
			return false;
	return tunnels->len;
}

static bool is_worked_around_at_device(const struct hazard *hazard)
{
	const struct fault *fault = hazard->fault;
	const known_set active = device_active(hazard->dev);

	return !(active & fault->workaround) ||
	       ((device_offered(hazard->dev) & fault->wider) && !(active & fault->wider));
}

bool hazard_is_worked_around(const struct hazard *hazard)
{
	return is_worked_around_at_device(hazard) || is_worked_around_at_tunnels(hazard);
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
	return (fault->workaround | (is_worked_around_at_device(hazard) ? fault->wider : 0)) &
	       ~active;
}

/* The hazard of a card from which @dev is safe as a tunnel without checksum offload, if any. */
static struct hazard hazard_spared(const struct device *dev)
{
	CLEANUP(hazards_free) struct hazards hazards = { 0 };

	if (!dev->kind->ops->over_udp || (device_active(dev) & F_CSUMS))
		return (struct hazard){ 0 };
	for (size_t i = 0; i < with_tunnels(dev)->tunnels.cards.len; i++)
		hazards_of_driver(dev->netns->tunnels.cards.at[i], &hazards);
	vec_for_each(hazard, &hazards)
		if (is_of_inner_checksums(hazard->fault))
			return *hazard;
	return (struct hazard){ 0 };
}

/* The @features that are off on @dev as the workaround of @hazard. */
struct kept_off {
	struct hazard hazard;
	const struct device *dev;
	known_set features;
};

/* A step can also bring back what depends on its feature, as a checksum does TSO. */
struct hazard hazard_undone_by(const struct fix_steps *steps)
{
	struct VEC(struct kept_off) kept = { 0 };
	struct hazard undone = { 0 };
	AUTO_SIMULATION(simulation);

	vec_for_each(step, steps) {
		CLEANUP(hazards_free) struct hazards hazards = { 0 };
		struct hazard spared;

		if (!step->on)
			continue;
		hazards_of_driver(step->dev, &hazards);
		vec_for_each(hazard, &hazards)
			vec_push(&kept,
				 (struct kept_off){ *hazard, step->dev, kept_off_by(hazard) });
		spared = hazard_spared(step->dev);
		if (spared.fault)
			vec_push(&kept, (struct kept_off){ spared, step->dev, F_CSUMS });
	}
	if (kept.len)
		fix_steps_simulate(&simulation, steps);
	vec_for_each(off, &kept)
		if (!undone.fault && (device_active(off->dev) & off->features))
			undone = off->hazard;
	vec_free(&kept);
	return undone;
}
