/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the files of this folder share.  Each has the rows of a family of kinds. */
#pragma once

#include "model/features/rules.h"
#include "model/kinds/step.h"

extern const struct kind end_kinds[], pair_kinds[], stacked_kinds[], master_kinds[], bridge_kinds[],
	tunnel_kinds[], crypto_kinds[];

/* Those that transmit through ports. */
#define PORTS_MASKS \
	.mask = { MASK_PLAIN | F_TUNNEL_TYPES, (MASK_PLAIN | F_TUNNEL_TYPES) & ~F(SG_LIST) }

#define PORTS_OPS                                                          \
	.has_ports = true, .way_down = ports_way_down, .uses = ports_uses, \
	.gated_by_partial = ports_gated_by_partial, .gro_site = ports_gro_site

enum way_down ports_way_down(const struct device *dev);
bool ports_uses(const struct device *dev, const struct device *port);
known_set ports_gated_by_partial(const struct device *dev);
enum gro_site ports_gro_site(const struct device *dev);
/* With @unasked, it gains what every port has even if that was not requested. */
void ports_settle(struct settling *s, bool unasked);
void ports_witness(const struct device *dev, struct quirks *quirks);

/* Those that stand on one lower device. */
enum way_down stacked_way_down(const struct device *dev);

/* Those that route packets of their own.  Each merges anew what it has unwrapped. */
enum gro_site tunnel_gro_site(const struct device *dev);
/* Has the packet of @outer, which the tunnel has wrapped, routed by @flow. */
void tunnel_route(struct stepper *s, const struct position *outer, const struct flow *flow);
