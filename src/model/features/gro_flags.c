// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/gro_flags.h"

#include "model/net/world.h"

/* udp_gro_receive() */
enum gro_flags gro_flags_of_features(known_set active)
{
	if (!(active & F(GRO)))
		return GRO_FLAGS_OFF;
	if (active & F(GRO_LIST))
		return GRO_FLAGS_LIST;
	return active & F(GRO_FORWARDING) ? GRO_FLAGS_FORWARDING : GRO_FLAGS_NO_MODE;
}

/* netif_elide_gro() */
enum gro_flags gro_flags_of_device(const struct device *dev)
{
	if (dev->link.generic_xdp)
		return GRO_FLAGS_GENERIC_XDP;
	return gro_flags_of_features(device_active(dev));
}
