/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the kernel has counted and logged of trouble.  A counter that cannot be read stays 0. */
#pragma once

#include "kernel/host.h"

/* The checksum errors of @ns, whether it is the initial one, and the timeouts of its cards. */
void health_collect(struct host *host, struct netns *ns);
/* The newest part of the log, since it was last cleared.  NULL if it may not be read. */
char *health_read_log(size_t *len);
