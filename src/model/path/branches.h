/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What becomes of a packet, on all the branches that it may take from some position on. */
#pragma once

#include "model/path/xmit_check.h"

/* The largest packet that they all allow. */
struct extent {
	int32_t room; /* for the payload of a segment */
	const struct device *narrowest;
	int32_t own_room;	       /* the same, as far as its sender can see */
	uint32_t headers;	       /* the most that a frame has before the payload */
	struct xmit_limits own_limits; /* of the device that its sender is routed to */
};

#define EXTENT_UNLIMITED                                    \
	((struct extent){ INT32_MAX, .own_room = INT32_MAX, \
			  .own_limits = { UINT32_MAX, UINT32_MAX, false } })

struct branches {
	uint32_t verdicts;	      /* BIT() of the verdict of each */
	struct xmit_check trouble;    /* the first; no obstacles if there is none */
	struct xmit_check outweighed; /* the first doubt if that is certain, and vice versa */
	bool dropped;		      /* one of them is, whatever happened to it before */
	bool endless;		      /* there is a loop below, or no end to the devices */
	bool advertised;	      /* a card's hidden mask applies on one, and was not read */
	bool answered;		      /* the frame has found its owner */
	/* If nobody wants the frame on any of them, where the first came to its end. */
	struct device *stray;
	enum ending stray_ending;
	struct extent extent;
};

/* Adds the branches of @other. */
void branches_merge(struct branches *branches, const struct branches *other);
void branches_narrow(struct extent *extent, const struct extent *other);
/* Whether a user would be told something else. */
bool branches_differ(const struct branches *a, const struct branches *b);
enum verdict branches_verdict(const struct branches *branches);
enum verdict_cause branches_cause(const struct branches *branches);
