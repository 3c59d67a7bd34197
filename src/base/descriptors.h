/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <poll.h>

#include "base/util.h"

/* poll() that no signal ends early. */
int descriptors_poll(struct pollfd *fds, nfds_t count, int ms);

/* Each namespace costs a few, and a container host has thousands, so take the hard limit. */
void descriptors_raise_limit(void);
/* For a child, which should get the limit that we were given: it may still use select(). */
void descriptors_restore_limit(void);

/* Closes *@fd unless it is negative, and makes it so. */
void descriptors_close(int *fd);
/* Closes @first and every descriptor above it. */
void descriptors_close_from(int first);

#define AUTO_CLOSE CLEANUP(descriptors_close)
