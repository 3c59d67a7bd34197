/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a namespace's IP layer has beside its routes.  Each fills in a part of ns->routing, once. */
#pragma once

#include "kernel/host.h"

int ip_collect_rules(struct host *host, struct netns *ns, struct error *err);
int ip_collect_addresses(struct host *host, struct netns *ns, uint8_t family, struct error *err);
int ip_collect_settings(struct host *host, struct netns *ns, struct error *err);
/* This takes CAP_NET_ADMIN, so a failure is only noted. */
void ip_collect_ipsec(struct host *host, struct netns *ns);
