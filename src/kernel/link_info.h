/* SPDX-License-Identifier: GPL-2.0-or-later */
/* From a link's attributes to struct link, and what else a kind needs asked for. */
#pragma once

#include "kernel/host.h"

/* Covers attributes that are newer than the headers we build with. */
#define LINK_ATTR_COUNT 80

void link_info_parse(const struct nlattr *const attrs[LINK_ATTR_COUNT], struct link *link);
/* NEED_UNDERLAY for one device: the facts that its link message lacks. */
int link_info_collect(struct host *host, struct device *dev, struct error *err);
