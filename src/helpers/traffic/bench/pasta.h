/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The real pasta, with a lab's router as its host and the receiver as its guest. */
#pragma once

#include <sys/types.h>

#include "helpers/traffic/lab.h"

#define PASTA_TAP "tap0"

/* Zeroed, it is not running. */
struct pasta {
	pid_t keeper;
	int line; /* to the keeper */
	int log;
};

/* Forwards UDP @port to the guest.  Returns once the tap exists.  No other thread may run. */
int pasta_start(struct pasta *pasta, struct lab *lab, int family, uint32_t mtu, uint16_t port,
		struct error *err);
/* Its CPU time so far.  If it has ended, the error has its last words. */
int pasta_cpu_seconds(const struct pasta *pasta, double *seconds, struct error *err);
void pasta_stop(struct pasta *pasta);
