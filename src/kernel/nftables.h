/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reads netfilter's rules.  That takes CAP_NET_ADMIN, so a failure is only noted. */
#pragma once

#include "kernel/host.h"

/* Whether there are any, and the tables of nftables. */
void nftables_collect_tables(struct host *host, struct netns *ns);
/* One part of the ruleset, once the tables and the routing rules are there; see facts.h. */
void nftables_collect(struct host *host, struct netns *ns, enum ruleset_part part, uint32_t index,
		      const rule_bytes *key);
/* All that some packet's way may depend on, and no more. */
void nftables_collect_all(struct host *host, struct netns *ns);
