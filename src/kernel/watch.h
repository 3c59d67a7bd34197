/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Following the devices of one namespace as they come, go and change.  The watch keeps its own
 * copy of each, because the kernel also notifies when nothing has changed.  It never does
 * when a limit has, so those are polled, and with them the ports that bonds and teams use.
 */
#pragma once

#include "kernel/fetch.h"

/* Whether a bond or a team transmits through one of its ports. */
struct port_choice {
	uint32_t ifindex;
	char name[DEVICE_NAME_SIZE];
	bool chosen;
};

struct port_choices VEC(struct port_choice);

enum event_type {
	EVENT_ADDED,
	EVENT_REMOVED,
	EVENT_RENAMED,
	EVENT_CHANGED,
	EVENT_FAILOVER,
	EVENT_RESYNC,  /* notifications were lost; the events that follow make up for them */
	EVENT_CEILING, /* a limit of the device can now go higher, or less high */
	EVENT_MOVED,   /* something else that a selector or a stack depends on has changed */
};

struct event {
	enum event_type type;
	const struct netns *netns;
	const struct device *dev;    /* NULL for EVENT_RESYNC and EVENT_MOVED */
	const struct device *before; /* for EVENT_RENAMED and EVENT_CHANGED; no alternative names */
	ino_t inode;		     /* of @netns, once that is known */
	const struct port_choices *ports_before, *ports; /* for EVENT_FAILOVER */
};

typedef void event_handler(const struct event *event, void *context);

struct watch {
	struct world world; /* the catalog and the namespace; the devices are in @tree */
	struct host host;
	struct netns *netns;
	topic_set needed;
	void *tree;
	uint32_t sweep;		/* counts the full readings */
	event_handler *handler; /* NULL during the first reading */
	void *context;
	int64_t poll_due;    /* by now_ms() */
	int64_t poll_rested; /* no link event brings the next poll before this */
};

#define WATCH_POLL_MS 2000

/*
 * Starts on a zeroed @watch, in the namespace that -n @name means.  The devices have their
 * links, and the drivers and default routes if those are @needed.  Those that exist already are
 * announced as added only with @announce_existing.  Close it after a failure too.
 */
int watch_open(struct watch *watch, const char *name, topic_set needed, bool announce_existing,
	       event_handler *handler, void *context, struct error *err);
/* Turns the notifications that are waiting into events. */
int watch_read(struct watch *watch, struct error *err);
/* Turns the limits and the choices of ports that have changed into events, at @poll_due. */
int watch_poll(struct watch *watch, struct error *err);
/* With @announce_removal, every device is reported as removed. */
void watch_close(struct watch *watch, bool announce_removal);
