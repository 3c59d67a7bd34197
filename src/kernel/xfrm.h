/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "kernel/host.h"

/* Reads the outbound IPsec policies, once.  That takes privilege; a refusal is noted in @ipsec. */
void xfrm_collect(struct host *host, struct netns *ns, struct ipsec *ipsec);
