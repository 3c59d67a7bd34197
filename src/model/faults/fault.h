/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Theory of operation
 *
 * A fault is a set-up that the kernel accepts, and in which it then loses packets without a word,
 * or crashes.  The table has a row for each, and no code outside that row names it.  The rows
 * stand in this folder beside their own functions, and table.c reads them all.
 *
 * A hazard is a fault that is set up on this machine, at one device.  doctor and explain list the
 * hazards that there are.  set, apply and bisect try their change on the model, and refuse it if
 * there is a hazard afterwards that was not there before (harm.h).  Every fix is held to the same
 * test.  Looking for hazards takes every device of the machine.  So each row also names the changes
 * that can lead to its fault, and any other change is made without a look.
 *
 * A walk hands each whole packet to the table, at each device, and a row may strike it there.  That
 * is how path and gso learn of a fault.  What is lost as GRO builds it meets no such device, so the
 * table also looks at the finished way.
 *
 * A driver's fault depends on hardware and firmware that we cannot see, so most hosts that could
 * have it do not.  No change is refused for it.  doctor tells of it, and no fix undoes its
 * workaround.  The same goes for the other faults that we know only from reports.
 */
#pragma once

#include "model/features/finding.h"
#include "model/net/logged.h"
#include "model/net/quirks.h"
#include "model/walk/walk.h"

#define FAULT_SERIES_MAX 2
#define FAULT_CURES_MAX 2
#define FAULT_DRIVERS_MAX 2
#define FAULT_RELEASES_MAX 7
#define FAULT_REFERENCES_MAX 3

struct hazards VEC(struct hazard);

/* What a change asks of one device that is not so already. */
struct setting_change {
	known_set on, off;
	limit_set lowered, raised, raised_big; /* the last, beyond 64 KiB */
};

#define ROUTES_CACHED 4

/* The few routes of a namespace that matter to one fault, each through a device of its own. */
struct route_cache {
	const struct netns *netns;
	size_t count;
	struct cached_route {
		const struct route *route;
		struct device *dev;
		struct device *splitter; /* of a list */
	} at[ROUTES_CACHED];
};

/* What a device must be part of to have a reported fault. */
enum stack {
	STACK_ANY,
	STACK_UDP_TUNNEL,	   /* its namespace has a vxlan or a geneve */
	STACK_SOFTWARE_UDP_TUNNEL, /* and the card has no offload for those */
	STACK_VLAN,
	STACK_FORWARDING,  /* it routes what it receives, or is a port of a switch */
	STACK_GSO_PARTIAL, /* the kernel does a part of its segmentation */
	STACK_COUNT
};

/* Who confirms a reported fault, from the weakest to the strongest. */
enum confirmation {
	CONFIRMED_BY_USERS, /* two or more, independently */
	CONFIRMED_BY_MAINTAINER,
	CONFIRMED_BY_FIX, /* a commit in the kernel */
	CONFIRMATION_COUNT
};

/*
 * In a row's sentences, %D is the hazard's @dev and %A its @at.  %R is "are" or "can be", by the
 * risk.  %N is the number, and %L the limit, that the row has given to a strike or a note.
 */
struct fault {
	const char *harm;
	/* The kernel series on which it was seen.  Without any, its functions go by the quirks. */
	uint64_t series[FAULT_SERIES_MAX];
	enum verdict_cause cause; /* if it has one of those */

	/* As a set-up. */
	bool is_shared; /* many senders can meet it at one @at, which makes one finding */
	/* Whether it can come of that change to @dev, for all that @dev alone shows. */
	bool (*names)(const struct device *dev, struct setting_change change);
	/* Whether it is set up at hazard->dev.  If so, it fills in the rest. */
	bool (*match)(struct hazard *hazard, struct route_cache *cache);
	/* The ways out, the best first. */
	void (*cures[FAULT_CURES_MAX])(struct fix_search *fix, const struct hazard *hazard);

	/* On a packet's way.  All of these are optional. */
	/* Whether it applies to @check.  If so it adds an obstacle, or else it is only a threat. */
	bool (*strikes)(struct xmit_check *check);
	/* Whether it loses what GRO builds for @tunnel at @point, before any hop. */
	bool (*spoils)(const struct way *way, const struct gro_point *point,
		       const struct device *tunnel);
	const char *reason;
	/* Adds the steps that spare the packet that it has struck at @hop, or spoilt without one.
	 */
	void (*spare)(struct fix_search *fix, const struct way *way, const struct hop *hop);
	const char *spared;
	/* Adds a NOTE_FAULT wherever it would strike other packets of the same flow. */
	void (*threatens)(struct way *way);
	const char *threat;

	/* As a report.  Of the above it then has only @harm. */
	const char *summary; /* @harm without the device */
	/* Those of cards, or the kinds of other devices.  Without any, it is about every card. */
	const char *drivers[FAULT_DRIVERS_MAX];
	/*
	 * The first releases with the fault, and with its fix, in rising order.  Each stands for
	 * the rest of its series, and the last for all later series too.  Either list may be empty.
	 */
	uint64_t since[FAULT_RELEASES_MAX], fixed[FAULT_RELEASES_MAX];
	enum stack stack;
	/* The features to turn off on that device, and those to try if that does not help. */
	known_set workaround, wider;
	symptom_set symptoms;
	bool is_default; /* @workaround is off until somebody turns it on, so that tells nothing */
	bool is_rare;	 /* among the devices that fit, so that it takes a symptom to suspect one */
	enum confirmation confirmed;
	const char *references[FAULT_REFERENCES_MAX];
};

/* The parts of the table.  Each ends with a zeroed row. */
extern const struct fault tunnel_faults[], forwarding_faults[], driver_faults[];

/* The strike of a walker. */
void faults_strike(struct xmit_check *check);
/* walk_way(), with the faults. */
struct way faults_walk(struct walker walker, const struct path_query *query,
		       const struct sizes *sizes);
/* Adds to the notes of @way what the table has to say of it. */
void faults_note(struct way *way);

/* The way of a packet, faults included, without any notes. */
#define AUTO_WAY(name, query, sizes, walk_mode) \
	CLEANUP(way_free)                       \
	struct way name = faults_walk((struct walker){ .mode = (walk_mode) }, query, sizes)

/* Whether a row names that change to @dev, on this kernel. */
bool faults_name(const struct device *dev, struct setting_change change);
/* Whether @dev can be the subject of a hazard.  A row about any other device must widen this. */
bool faults_suspect(const struct device *dev);
void faults_list_suspects(const struct world *world, struct devices *suspects);

/* Appends the reported faults that @dev could have, be they rare, worked around or neither. */
void hazards_of_driver(struct device *dev, struct hazards *hazards);
/* The likeliest that names @driver, for a line of a log; or NULL.  @release may be 0. */
const struct fault *fault_of_symptom(enum symptom symptom, const char *driver, uint64_t release);
/* Whether @release, which may be 0, says too little to tell if that kernel has @fault. */
bool fault_is_open_in(const struct fault *fault, uint64_t release);
/*
 * These three are for reported faults.  Either workaround counts, however it has come about.  If a
 * card spoils the checksums in tunnels, so does checksum offload that is off on those.
 */
bool hazard_is_worked_around(const struct hazard *hazard);
/* The steps that turn off whichever of the row's @workaround, or of its @wider, are on. */
struct fix_steps hazard_workaround(const struct hazard *hazard, bool wider);
/* One whose workaround @steps would undo, if only in part.  Otherwise it has no @fault. */
struct hazard hazard_undone_by(const struct fix_steps *steps);

/* These need every device, with the underlays of the tunnels. */
struct hazards hazards_find(const struct devices *suspects);
/* Whether @hazard is there in the model's present state.  @cache may be NULL. */
bool hazard_holds(const struct hazard *hazard, struct route_cache *cache);
/* The steps of its cure number @index; none if that does not end it. */
struct fix_steps hazard_cure(const struct hazard *hazard, size_t index);
/* Why @step must not be taken. */
struct finding hazard_finding_of_step(const struct hazard *hazard, const struct fix_step *step);
/* For a @hazard that there is: it is about the first setting that its cure changes. */
struct finding hazard_finding(const struct hazard *hazard);
void hazards_free(struct hazards *hazards);
