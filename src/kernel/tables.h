/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Neighbours, forwarding tables and a bridge's vlans, over rtnetlink. */
#pragma once

#include "kernel/host.h"

/* One entry each; having none is an answer too.  See struct fact. */
int tables_ask_neighbour(struct host *host, struct netns *ns, const struct question *question,
			 struct hw_address *mac, struct error *err);
int tables_ask_port(struct host *host, struct netns *ns, const struct question *question,
		    uint32_t *port, struct error *err);
/* Whether some device above @lower has had it listen to @mac. */
int tables_ask_listens(struct host *host, const struct device *lower, const struct hw_address *mac,
		       bool *listens, struct error *err);

/* These read each table once. */
int tables_collect_vlans(struct host *host, struct netns *ns, struct error *err);
int tables_collect_remotes(struct host *host, struct device *vxlan, struct error *err);
/* Every neighbour of a complete @ns, and every entry of its bridges. */
int tables_collect_all(struct host *host, struct netns *ns, struct error *err);
