/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Nobody knows a pod by its pid.  These go from a namespace to what it is known by, and back. */
#pragma once

#include "kernel/host.h"

/* Lets facts_alias() ask the kernel of @host. */
void alias_provide(struct host *host);
/*
 * Sets @name to what -n @given means: @given itself, unless that is ip:ADDR.  NULL stands for the
 * caller's own namespace in both.  The caller frees it.
 */
int alias_resolve(const char *given, char **name, struct error *err);
