/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * udev chooses a device's .link file before it renames the device.  So a predictable name such as
 * enp3s0 is not yet the device's name then, but the value of one of its properties.
 */
#pragma once

#include "model/policy/selector.h"

enum udev_name {
	UDEV_NAME_ORIGINAL, /* the kernel's */
	UDEV_NAME_ONBOARD,
	UDEV_NAME_SLOT,
	UDEV_NAME_PATH,
	UDEV_NAME_COUNT
};

/*
 * BIT() of each name that @term may be about.  The first is among them, since a virtual device can
 * be called anything.  There are none for a name made of a MAC address, which only another .link
 * file gives.
 */
uint32_t udev_names_of(const struct term *term);
