/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which traffic to a sink a feature acts on. */
#pragma once

#include "helpers/traffic/bench/comparison.h"

struct traffic_choice {
	enum traffic traffic;
	bool off_path; /* the device is not on the way out, but could be on the way back */
};

/* For a prepared @comparison.  If there is no such traffic, it fails and says why. */
int traffic_choose(struct comparison *comparison, const char *address, uint16_t port,
		   struct traffic_choice *choice, struct error *err);
