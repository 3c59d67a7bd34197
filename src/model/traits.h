/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Rules that differ between kernels, and that nobody can probe without changing a device.
 * They are judged by the release, and corrected by whatever the devices' present state proves.
 */
#pragma once

#include "base/util.h"

struct traits {
	bool uso_needs_checksum;   /* netdev_fix_features() drops USO along with the checksum */
	bool masters_gate_esp;	   /* a master's ESP segmentation needs tx-gso-partial */
	bool masks_follow_ports;   /* a master's hw_enc_features holds only what a port's does */
	bool bridges_take_tunnels; /* a bridge has hw_enc_features, computed as a bond's are */
};

struct world;

struct traits traits_of(const struct world *world);
