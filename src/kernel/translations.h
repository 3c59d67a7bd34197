/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The translations that the kernel has made, or has ready: those of conntrack and of IPVS.  Asking
 * loads no module.  What cannot be read is left empty, and the rules then speak for themselves.
 */
#pragma once

#include "kernel/host.h"

/* Fills in the addresses and ports with which the packets of @flow leave, if it is tracked. */
void conntrack_ask(struct host *host, const struct netns *ns, const struct flow *flow,
		   struct flow *translated);

/* See facts_services(). */
void ipvs_ask(struct host *host, const struct netns *ns, const struct flow *flow,
	      struct services *services);
void ipvs_collect_all(struct host *host, struct netns *ns);
