/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding the network namespaces that have neither a name nor a process. */
#pragma once

#include "kernel/namespaces.h"

/*
 * Appends those that @places lacks, and that a mount in any mount namespace, a thread or a
 * descriptor holds.  Each is named by a path that leads to it.  It passes over whatever we may not
 * inspect.
 */
void holders_list(struct netns_places *places);
