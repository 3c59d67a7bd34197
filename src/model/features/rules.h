/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * How the kernel turns requests into active features: __netdev_update_features().  The one
 * computation both predicts a device's state and says which step decided a feature.  A simulation
 * repeats it from device to device, as the kernel's notifiers do.
 */
#pragma once

#include "model/features/limit.h"
#include "model/net/world.h"

/* Scripts see these, under the names that reason_name() gives. */
enum reason {
	REASON_AS_REQUESTED,
	REASON_FIXED,
	REASON_NEEDS_FEATURE,
	REASON_CONFLICTS,
	REASON_LOWER,
	REASON_PORTS,
	REASON_UPPER,
	REASON_OWNER,
	REASON_UNSAFE, /* of a limit: the kernel might take it, and then go wrong */
	REASON_INEFFECTIVE,
	REASON_DRIVER,
};

struct cause {
	enum reason reason;
	known_set features;    /* needed (any one will do), or in the way */
	struct device *device; /* the lower or upper device that decides */
	bool inferred;	       /* the rule rests on a list that the kernel hides */
};

/* One run of the computation, as the core's rules and each kind's take part in it. */
struct settling {
	const struct device *dev;
	known_set features;
	known_set watched;  /* the feature being explained */
	struct cause cause; /* the last step that moved it */
};

static inline void settle_to(struct settling *s, known_set features, struct cause cause)
{
	if ((s->features ^ features) & s->watched)
		s->cause = cause;
	s->features = features;
}

static inline void settle_drop(struct settling *s, known_set dropped, struct cause cause)
{
	settle_to(s, s->features & ~dropped, cause);
}

const char *reason_name(enum reason reason);

/* What @dev's requests and its neighbours' present state would make active. */
struct featset rules_settle(const struct device *dev);
/* Why feature @bit of @dev is in its present state. */
struct cause rules_why(const struct device *dev, int bit);
/* Notes where the real state departs from the rules, so that predictions keep the departure. */
void rules_observe(struct device *dev);
/* The features on which requests to @dev have no bearing, because it only passes packets on. */
struct featset rules_delegated(const struct device *dev);
/* The pending requests of @dev for which the driver is the only one to blame. */
struct featset rules_failed(const struct device *dev);
/* Whether LRO that @upper does not have is taken from its lower devices too. */
bool rules_lro_reaches(const struct device *upper);

/* The master whose features replace all requests of @dev whenever they change, or NULL. */
struct device *rules_overwriter(const struct device *dev);

/* The features that are not as they are requested. */
static inline struct featset rules_pending(const struct feature_state *state)
{
	return featset_and(state->hw, featset_xor(state->wanted, state->active));
}

/*
 * Trying requests on the model instead of the kernel.  The devices' features and limits change in
 * place, so that every other part of the model sees the outcome, until the simulation is undone.
 */

struct simulation_step {
	struct device *dev;
	struct feature_state before;
	struct limits limits;
};

/* A zeroed one is ready for use. */
struct simulation {
	struct VEC(struct simulation_step);
	/*
	 * If set, only this device and those below it are sure to be kept up to date, so that the
	 * cost does not grow with the number of devices that share a lower one.
	 */
	struct device *focus;
	/* Other devices bear on the focus only by taking LRO away, which is left out unless set. */
	bool guards_lro;
	/* The last master recomputed, if it has no LRO to gain, to lose or to take away. */
	const struct device *calm_master;
};

/* What FEATURES_SET would do to @dev, and to the devices above and below it. */
void simulation_request(struct simulation *simulation, struct device *dev, struct featset value,
			struct featset mask);
/* Sets those limits in @mask that the kernel would take.  No other device inherits them. */
void simulation_set_limits(struct simulation *simulation, struct device *dev,
			   const struct limits *values, limit_set mask);
/* Puts @dev in @state, and touches no other device. */
void simulation_put(struct simulation *simulation, struct device *dev, struct feature_state state);
/* Recomputes @dev from its neighbours, and passes any change on. */
void simulation_update(struct simulation *simulation, struct device *dev);
/* Gives @devices, which have just been connected, the state that the steps so far lead to. */
void simulation_admit(struct world *world, const struct devices *devices);
/* Goes back to when simulation->len was @len. */
void simulation_rewind(struct simulation *simulation, size_t len);
/* Goes back to the start, and frees the simulation. */
void simulation_undo(struct simulation *simulation);

#define AUTO_SIMULATION(name) CLEANUP(simulation_undo) struct simulation name = { 0 }

/* What a device's GRO flags do to UDP that no local socket asks for, if the device does GRO. */
enum gro_flags {
	GRO_FLAGS_GENERIC_XDP, /* a generic XDP program turns GRO off, whatever the flags say */
	GRO_FLAGS_OFF,	       /* rx-gro is off, and the modes do nothing without it */
	GRO_FLAGS_NO_MODE,     /* rx-udp-gro-forwarding and rx-gro-list are off */
	GRO_FLAGS_FORWARDING,  /* it merges into plain UDP_L4 packets */
	GRO_FLAGS_LIST,	       /* it merges into fraglists, with or without the other mode */
};

enum gro_flags gro_flags_of_device(const struct device *dev);

/* Whether its own GRO flags are at work.  hv_netvsc still gets some packets, beside its VF. */
static inline bool rules_merges_here(const struct device *dev)
{
	return device_gro_site(dev) == GRO_SITE_HERE || dev->kind->ops->overwrites_port;
}
