/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The sockets that watch for one packet.  A packet socket sees what the drivers of its namespace
 * get, which is after each device's software segmentation.  A raw socket sees what the IP layer
 * delivers, which is after netfilter.  The kernel filters out all other traffic for both.
 *
 * The packet is told from all others, under any encapsulation and after any translation, by its
 * marks.  Each segment starts with random bytes, its head, and one random word fills the rest.  So
 * every piece and every fragment ends in that word, which is what the kernel filters on, and the
 * heads in a frame say how many segments it holds.
 *
 * A SYN has no payload.  Its mark is its sequence number, which no translation changes, and it is
 * the end of any frame that carries it.
 */
#pragma once

#include <poll.h>

#include "model/advice/probe.h"

#define MARKED_SIZE_MIN 16

struct marks {
	uint8_t head[8], fill[4];
	uint32_t size, segs;
	uint32_t sequence;
	uint8_t syn_family; /* 0 unless the packet is a SYN */
};

struct capture {
	struct netns *netns;
	int family; /* AF_PACKET, or that of a raw socket */
};

struct captures {
	struct marks marks;
	struct VEC(struct capture) all;
	struct VEC(struct pollfd) fds; /* one for each */
};

/* Chooses the marks, and returns the payload that has them.  The caller frees it. */
uint8_t *captures_mark(struct captures *captures, uint32_t size, uint32_t segs, size_t *len,
		       struct error *err);
/* Chooses the sequence number of a SYN instead. */
int captures_mark_syn(struct captures *captures, uint8_t family, struct error *err);
/* Watches @ns, which the caller must be in.  @expected asks for room for several devices. */
int captures_watch(struct captures *captures, struct netns *ns, bool expected, struct error *err);
/* The kernel starts to take timestamps a little after the first socket has asked for them. */
void captures_await_timestamps(void);

/* Waits up to @ms for frames, and adds them to @probe.  Returns whether there were any. */
bool captures_read(struct captures *captures, int ms, struct probe *probe);
void captures_close(struct captures *captures);
