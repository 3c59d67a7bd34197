/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a device's GRO flags do to UDP that no local socket asks for, if the device does GRO. */
#pragma once

#include "model/net/device.h"

enum gro_flags {
	GRO_FLAGS_GENERIC_XDP, /* a generic XDP program turns GRO off, whatever the flags say */
	GRO_FLAGS_OFF,	       /* rx-gro is off, and the modes do nothing without it */
	GRO_FLAGS_NO_MODE,     /* rx-udp-gro-forwarding and rx-gro-list are off */
	GRO_FLAGS_FORWARDING,  /* it merges into plain UDP_L4 packets */
	GRO_FLAGS_LIST,	       /* it merges into fraglists, with or without the other mode */
};

/* By the active features alone, so never GRO_FLAGS_GENERIC_XDP. */
enum gro_flags gro_flags_of_features(known_set active);
enum gro_flags gro_flags_of_device(const struct device *dev);
