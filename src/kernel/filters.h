/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The tc filters and BPF programs that a packet meets at a device. */
#pragma once

#include "kernel/host.h"

/* Of the qdiscs that qdisc_collect() has found. */
int filters_collect(struct host *host, struct device *dev, struct error *err);
/* Those of tcx and netkit. */
void filters_collect_programs(struct host *host, struct device *dev);
