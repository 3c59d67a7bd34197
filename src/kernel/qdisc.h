/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A device's qdiscs. */
#pragma once

#include "kernel/host.h"

/* Reads the qdiscs of @dev and, if that costs no more, of the other devices that we know. */
int qdisc_collect(struct host *host, struct device *dev, struct error *err);
