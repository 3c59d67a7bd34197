/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * ENODEV does not say that a device is gone.  It may have a new name, or be detached, as a card is
 * while it resets or sleeps.  Nothing here allocates.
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
