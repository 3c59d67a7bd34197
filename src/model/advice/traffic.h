/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The full-size packets that a machine's senders would send to its ways out and its tenants. */
#pragma once

#include "model/advice/crowd.h"
#include "model/net/ways_in.h"

enum sender_kind {
	SENDER_OWN,	  /* the sockets of the caller's namespace */
	SENDER_NETNS,	  /* those of another */
	SENDER_GUEST,	  /* the owner of a tap */
	SENDER_FORWARDED, /* whatever arrives on one device */
	SENDER_KIND_COUNT
};

struct sample {
	struct path_query query;
	enum sender_kind kind;
	uint32_t sender; /* counted from 1 */
	bool is_inbound; /* it is for a pod or a guest; see inbound.h */
	/* If set, it stands for all members but those whose home is @spared; see crowd.h. */
	const struct crowd *crowd;
	const struct device *spared;
};

struct membership {
	const struct crowd *crowd; /* NULL for none */
	const struct device *home;
};

struct traffic {
	struct VEC(struct sample) samples;
	struct doors inlets;
	struct VEC(struct crowd *) crowds;
	struct VEC(struct membership) senders; /* by their number, less 1 */
};

/* Of the covered namespaces.  It needs what ways_out_find() does, wherever their packets go. */
struct traffic traffic_list(const struct world *world);
void traffic_free(struct traffic *traffic);
