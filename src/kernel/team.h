/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "kernel/host.h"

/* Asks a team for its active port.  That takes privilege; a refusal is noted in the link. */
void team_collect(struct host *host, struct device *team);
