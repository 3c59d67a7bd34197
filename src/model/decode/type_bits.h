/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A logged gso_type, which may hold types that no kernel of today has, and virtio's own. */
#pragma once

#include "model/packet/gso_type.h"

struct type_bits {
	gso_set types;
	uint32_t retired;     /* a bit for each of those that enum gso_type lacks */
	uint32_t unnamed;     /* what is left of the value */
	struct featset needs; /* to take such a packet whole, checksums aside */
};

struct type_bits type_bits_read(const struct catalog *catalog, uint32_t value);
/* Whether every bit has a name, and exactly one names a protocol. */
bool type_bits_make_sense(const struct type_bits *type);
/* The caller frees these.  A bit without a name is "bit7". */
struct strings type_bits_names(const struct type_bits *type);

/* For the gso_type of a struct virtio_net_hdr: VIRTIO_NET_HDR_GSO_*. */
bool type_bits_virtio_is_gso(uint32_t value);
struct strings type_bits_virtio_names(uint32_t value);
