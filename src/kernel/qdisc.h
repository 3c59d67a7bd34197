/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "kernel/host.h"

/* A link names only its root qdisc.  If one below that may segment, puts it in its place. */
int qdisc_collect(struct host *host, struct device *dev, struct error *err);
