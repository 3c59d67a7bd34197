/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Keeping hold of a device while it is being changed.  ENODEV does not say that it is gone.  It may
 * have a new name, have moved to another namespace, or be detached, as a card is while it resets or
 * sleeps.  Nothing here allocates, but moves_read() and opening a socket.
 */
#pragma once

#include "kernel/host.h"
#include "kernel/link.h"

#define PRESENCE_PATIENCE_MS 5000
/* The errnum of a wait that has run out. */
#define PRESENCE_DETACHED ENXIO

/*
 * Reads the link at @dev's ifindex, which was called @name; NULL trusts no name.  It fails with
 * ENODEV if the device is gone, and with ESTALE if what is there now may be another.
 */
int presence_identify(struct host *host, const struct device *dev, const char *name,
		      struct link_report *now, struct error *err);
/* Sleeps before the next try, or fails if it is time to give up.  @deadline starts as 0. */
int presence_await(const char *name, int64_t *deadline, struct error *err);

/*
 * rtnetlink cannot make a write depend on both the name and the ifindex of a device.  So between
 * a look at the device and a write to its ifindex, another can have taken that over.  The kernel
 * announces such a successor with its limits, which is enough to put those back.
 *
 * Nothing here fails for lack of memory: it then only does not notice.
 */

/* Before the look. */
void successor_listen(struct host *host, const struct netns *ns);
/* After the write: whether @dev has had a successor since, and the link that this arrived with. */
bool successor_find(struct host *host, const struct device *dev, struct link *arrived);
void successor_stop(struct host *host, const struct netns *ns);

/* Hearing of the devices that leave a namespace for another, rather than being deleted. */

struct move {
	uint32_t ifindex;     /* that it had here */
	uint32_t nsid;	      /* where it went */
	uint32_t new_ifindex; /* there */
};

struct moves {
	struct VEC(struct move) heard;
	bool overrun; /* there were more */
};

int moves_listen(struct host *host, const struct netns *ns, struct error *err);
/* Those since the last call, in this process or in one that shares the socket. */
struct moves moves_read(struct host *host, const struct netns *ns);

static inline void moves_free(struct moves *moves)
{
	vec_free(&moves->heard);
}
