/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The seam through which a transaction reaches devices: the kernel, the model, or a test. */
#pragma once

#include "kernel/host.h"
#include "model/features/rules.h"

struct backend;
struct plan;
struct record;

/* Writes of features that are waiting to be made together, all in one namespace. */
struct burst {
	struct burst_write {
		struct record *record;
		struct featset value, mask;
	} writes[NETLINK_BURST_MAX];
	size_t count;
};

struct backend_ops {
	/* Refreshes the devices' features, and marks those that are gone.  May not allocate. */
	int (*read)(struct backend *backend, const struct devices *devices, struct error *err);
	/*
	 * Reaches the device that was picked as @name, whatever it is called by now, and no other.
	 * The errnums are those of kernel/presence.h.  May not allocate.
	 */
	int (*write)(struct backend *backend, struct device *dev, const char *name,
		     struct featset value, struct featset mask, struct error *err);
	/* The same two for limits.  A write leaves those outside @mask as they are at the time. */
	int (*read_limits)(struct backend *backend, const struct devices *devices,
			   struct error *err);
	int (*write_limits)(struct backend *backend, struct device *dev, const char *name,
			    const struct limits *values, limit_set mask, struct error *err);

	/* The rest are optional. */

	/* Tries each write once.  Sets its errnum, which is 0 only if it is known to be made. */
	void (*write_burst)(struct backend *backend, const struct burst *burst, int *errnums);
	/* Keeps other transactions out of the devices' namespaces. */
	int (*lock)(struct backend *backend, const struct devices *devices, bool interruptible,
		    struct error *err);
	void (*unlock)(struct backend *backend);
	/* The signal that asks us to stop, or 0. */
	int (*interrupted)(struct backend *backend);
	/* Collects the devices, unknown so far, that changed since lock(); with @all, every one. */
	int (*discover)(struct backend *backend, bool all, struct error *err);
	/* For each device that is gone after a write: plan_move() if it has moved, or @astray. */
	void (*follow)(struct backend *backend, struct plan *plan);
};

struct backend {
	const struct backend_ops *ops;
	bool predicts; /* it only applies our own rules */
};

struct kernel_backend {
	struct backend backend;
	struct host *host;
	int64_t patience_ms; /* for the lock */
	struct VEC(struct netns *) locked;
	struct netns *reserved; /* its turn has been ours since before we collected any of it */
	bool wrote;		/* since the last reading */
};

/* Blocks the signals of signals_stop_set() for good; see signals.h. */
struct kernel_backend kernel_backend_new(struct host *host);
/*
 * Takes the turn in @ns, if it is free and nothing there has been collected yet.  That spares a
 * transaction within @ns its first reading.  The next lock(), or a call with NULL, ends it.
 */
void kernel_backend_reserve(struct kernel_backend *kernel, struct netns *ns);
void kernel_backend_free(struct kernel_backend *kernel);

/*
 * A device that moves to another namespace takes its change along, so we must find it there.  This
 * comes before the first write.
 */
int departures_listen(struct host *host, const struct plan *plan, struct error *err);
/* Points the record of each device that has left @ns at where it is now, or marks it astray. */
void departures_follow(struct host *host, struct plan *plan, struct netns *ns);

/* The model shows what was written until model_backend_free(). */
struct model_backend {
	struct backend backend;
	struct simulation simulation;
};

struct model_backend model_backend_new(void);
void model_backend_free(struct model_backend *model);
