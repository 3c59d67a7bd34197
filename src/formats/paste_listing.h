/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What ethtool -k and -i say of some devices, on its way into a world. */
#pragma once

#include "base/error.h"
#include "model/features/feature.h"
#include "model/net/world.h"

#define KIND_PASTED "unknown"
#define PASTE_DEVICES_MAX 100000

/* One line of ethtool's. */
struct paste_state {
	bool active, fixed, requested;
};

struct paste_device {
	char name[DEVICE_NAME_SIZE];
	size_t line;
	struct featset listed;
	struct feature_state state;
	uint8_t groups_listed, groups_on; /* BIT() of each enum group */
};

/* What ethtool -i says. */
struct paste_driver {
	char device[DEVICE_NAME_SIZE]; /* empty if the command line is not there */
	char name[DRIVER_NAME_SIZE], bus[DRIVER_NAME_SIZE];
	struct versions versions;
};

struct paste_listing {
	struct world *world; /* its catalog grows as names appear */
	struct VEC(struct paste_device) devices;
	struct VEC(struct paste_driver) drivers;
};

/* Whether some kernel or some ethtool is known to print that name. */
bool paste_listing_knows(const char *name);
/* Whether one of which we do not know could. */
bool paste_listing_could_be(const char *name);

int paste_listing_begin(struct paste_listing *listing, const char *device, size_t line,
			struct error *err);
/* For the device that was begun last. */
int paste_listing_add(struct paste_listing *listing, const char *name, struct paste_state state,
		      struct error *err);
/* Moves the devices into the world, and connects it. */
int paste_listing_finish(struct paste_listing *listing, struct error *err);
