/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What the sightings of one packet amount to, and whether the prediction held.
 *
 * No capture shows a drop.  So a packet that is not seen again counts as dropped only where the
 * prediction says that it would be, and otherwise its end is unknown.  Nor does a capture tell why
 * a packet was split.  The model is asked, and is believed only if it has the same device split the
 * same packet.
 */
#pragma once

#include "model/advice/path.h"
#include "model/walk/trail.h"
#include "model/way/sighting.h"

enum agreement {
	AGREES,
	DISAGREES,
	INCOMPARABLE, /* one of the two verdicts is unknown, or is for later sends */
};

/* What there is to add to the verdict. */
enum remark {
	REMARK_NONE,
	REMARK_SEND_FAILED,
	REMARK_OVERFLOWED,
	REMARK_MAY_BE_LOST,
	REMARK_DROPPED,	     /* as predicted */
	REMARK_SOME_DROPPED, /* the same, but only some of its segments */
	REMARK_NOWHERE,
	/* These are about a device. */
	REMARK_VANISHED,
	REMARK_OUT_OF_SIGHT,
	REMARK_NOT_UNWRAPPED,
	REMARK_FRAGMENTED,
	REMARK_ENCRYPTED,
};

struct probe {
	struct path predicted;
	struct sightings sightings;
	int send_errno;	 /* for TCP, that of the connection */
	uint32_t mss;	 /* of a connection that was accepted */
	bool overflowed; /* some frames were lost to us */

	/* What follows from those. */
	struct path seen; /* its cause is the model's, if that accounts for what was seen */
	struct departure departure;
	enum agreement agreement;
	enum remark remark;
	const struct device *remarked;
	bool is_complete; /* waiting would show no more */
	/* For TCP, @seen is a walk along this; see handshake.h. */
	struct trail trail;
	const struct sighting *last_syn; /* NULL if there was none */
	/* For UDP: something on its way may steer TCP alone. */
	bool tcp_may_differ;
	uint16_t tcp_port; /* that it is for; 0 if that is open */
};

/* It may be repeated as sightings come in. */
void probe_judge(struct probe *probe);
/* After the last of those: finds the obstacles of the hops that split, the cause, and the fix. */
void probe_explain(struct probe *probe);
/* The end of a branch that was last seen at @hop. */
struct end probe_end_after(const struct way *predicted, const struct hop *hop);
void probe_free(struct probe *probe);
