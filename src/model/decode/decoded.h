/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A report with its bits named, the kernel that wrote it, its cause, and what is in doubt. */
#pragma once

#include "model/decode/layout.h"
#include "model/decode/report.h"
#include "model/faults/fault.h"
#include "model/faults/symptom.h"

/* In the order in which they count. */
enum origin_source {
	ORIGIN_LOG,
	ORIGIN_OPTION,
	ORIGIN_SNAPSHOT,
	ORIGIN_RUNNING,
	ORIGIN_GUESS, /* the warning's form, or a feature in it, rules out the running one */
};

struct origin {
	char release[RELEASE_SIZE];
	enum origin_source source;
	enum layout_basis basis;
	bool contradicted; /* that release does not print the warning in this form */
};

/* What is known beside the log, and the last layout that was built.  Zero the rest. */
struct origin_finder {
	const struct world *world;
	const char *given; /* the release that the user names, or NULL */

	char built[RELEASE_SIZE];
	enum layout_basis basis;
	struct catalog catalog;
};

enum log_fault {
	FAULT_UNKNOWN,

	/* Why skb_warn_bad_offload() was called. */
	FAULT_IMPOSSIBLE_LENGTH,
	FAULT_IMPOSSIBLE_STATE,
	FAULT_IMPOSSIBLE_TYPE,
	FAULT_NO_SIZE,
	FAULT_SIZE_WITHOUT_TYPE,
	FAULT_CHECKSUM_ASKED,	  /* of a GSO packet, by the caller, which may be unknown */
	FAULT_CHECKSUM_ASKED_TX,  /* the same on transmission, where the features do matter */
	FAULT_STATE_FORCES_SPLIT, /* netif_needs_gso(), whatever the features */
	FAULT_STATE_WHEN_SPLIT,	  /* skb_needs_check(), of a packet split for another reason */
	FAULT_STATE_IN_CALLER,	  /* the same, where the caller splits it before any device does */

	/* All that the features say, when the packet's state is unknown. */
	FAULT_NO_CHECKSUM_OFFLOAD,
	FAULT_NOTHING_MISSING,

	FAULT_DRIVER_REFUSED,
	FAULT_VIRTIO_HEADER, /* it is invalid, whatever the packet */
	FAULT_VIRTIO_PACKET,
	FAULT_RECEIVE_CHECKSUM,
	FAULT_COUNT
};

enum doubt {
	DOUBT_CUT,	    /* a line is */
	DOUBT_NO_PACKET,    /* the lines that describe it are missing */
	DOUBT_UNCONFIRMED,  /* see report_is_confirmed() */
	DOUBT_RUNNING,	    /* nothing says that the running kernel wrote the log */
	DOUBT_OLD_FORM,	    /* so the release is a guess */
	DOUBT_FOREIGN_BITS, /* the same */
	DOUBT_CONTRADICTED, /* see struct origin */
	DOUBT_LAYOUT,	    /* its basis is not LAYOUT_READ */
	DOUBT_SOME_KERNELS, /* have the known fault, and this may not be one */
	DOUBT_COUNT
};

struct decoded {
	struct report report;
	struct origin origin;
	struct strings gso_type, virtio_type, features;
	struct strings missing;	 /* that the packet needs, or that the driver left off */
	struct strings unwanted; /* that the driver left on */
	enum log_fault fault;
	uint32_t doubts;		   /* a bit for each enum doubt */
	const struct symptom_row *symptom; /* or NULL */
	const struct fault *known;	   /* of the driver that the log names, or NULL */
	struct strings workarounds;	   /* such as "tso off", the first to try first */
};

struct decodeds VEC(struct decoded);

struct decoded decoded_new(struct origin_finder *finder, const struct report *report);
void decodeds_free(struct decodeds *all);
/* Whether it has numbers whose meaning differs between kernels. */
bool decoded_depends_on_kernel(const struct decoded *decoded);
