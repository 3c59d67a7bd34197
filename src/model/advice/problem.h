/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One finding of a diagnosis: a cause at a device, the senders that meet it, and its fix. */
#pragma once

#include "model/advice/fix.h"
#include "model/advice/signs.h"
#include "model/advice/traffic.h"

/* Scripts see these two, under the names that the functions below give. */
enum severity {
	SEVERITY_ERROR,
	SEVERITY_WARNING,
	SEVERITY_INFO,
	SEVERITY_COUNT
};

enum problem_code {
	PROBLEM_SYMPTOM,
	PROBLEM_FAILS,
	PROBLEM_KERNEL_DEFECT,
	PROBLEM_KNOWN_FAULT,
	PROBLEM_SPLIT,
	PROBLEM_UNMERGED,
	PROBLEM_STANDBY_DIFFERS,
	PROBLEM_INEFFECTIVE,
	PROBLEM_UNKNOWN,
};

/* What can be done about it, short of going against a policy. */
enum fix_kind {
	FIX_NONE,
	FIX_UNWANTED, /* a policy asks for what a fix would undo */
	FIX_FOUND,
	FIX_OF_DEFAULTS,     /* it has one, but nobody has chosen what that would change */
	FIX_SMALLER_PACKETS, /* the way cannot be widened, so each sender lowers its limit */
	FIX_SUSPECT,	     /* it would turn on what may have caused a symptom */
	FIX_OTHER_PORT,	     /* see standby_able_port() */
};

/* The fix for one of a problem's packets, found as though there were no other. */
struct draft_fix {
	enum fix_kind kind;
	struct path_fix fix;
	struct path_fix part; /* that the problem's own device takes; empty if that is all of it */
};

/* Of the traffic that it is about, as this machine sees it.  Scripts see these too. */
enum traffic_direction {
	TRAFFIC_ANY,
	TRAFFIC_IN,
	TRAFFIC_OUT,
};

#define SENDERS_NAMED 3

/* The senders of one kind that meet a problem. */
struct senders {
	uint32_t count;
	const struct sample *first[SENDERS_NAMED]; /* a sample of each */
};

struct problem {
	enum problem_code code;
	enum severity severity;
	enum verdict_cause cause;
	enum fix_kind fix_kind;
	const struct netns *netns;
	const struct device *dev; /* NULL if no route names one */
	struct VEC(struct draft_fix) drafts;
	struct path_fix fix;	      /* made of those; see problems_write_fixes() */
	const struct device *also_at; /* @fix clears an obstacle there too, if set */

	const struct sign *sign; /* of a symptom; it also has the @hazard of that */
	/* Any other is about a hazard or a setting if that has a @dev, and otherwise about packets.
	 */
	struct hazard hazard;
	uint32_t sharers; /* the devices that have that hazard, if its fault is shared */
	struct finding setting;
	struct xmit_check check; /* of the first of them, with the features that any lacks */
	enum traffic_direction direction;
	enum limit lowered; /* the limit on GRO, if that is why traffic is unmerged */
	bool tcp, udp;
	struct senders senders[SENDER_KIND_COUNT];
};

struct problems VEC(struct problem);

/* It takes over @fix. */
struct draft_fix draft_fix_of(const struct intent *intent, struct path_fix fix);
/* It takes over @draft. */
void problem_add_fix(struct problem *problem, struct draft_fix draft);
/* The gravest come first. */
void problems_sort(struct problems *problems);
/*
 * Makes one fix of each problem's drafts, so that all can be run in the problems' order and none
 * undoes another.  A problem keeps what its own device needs, and of the rest only what no other
 * problem offers.
 */
void problems_write_fixes(struct problems *problems, const struct world *world);
void problems_free(struct problems *problems);
uint32_t problem_senders(const struct problem *problem);
/* Whether they are the same trouble at devices of one kind, as when each pod is set up wrongly. */
bool problems_are_alike(const struct problem *a, const struct problem *b);
const char *problem_code_name(enum problem_code code);
const char *severity_name(enum severity severity);
