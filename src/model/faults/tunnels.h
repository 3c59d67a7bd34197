/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The faults of tunnels: their parts of the rows in table.c. */
#pragma once

#include "model/faults/fault.h"

bool big_tunnel_names(const struct device *dev, struct setting_change change);
bool big_tunnel_match(struct hazard *hazard, struct route_cache *cache);
void big_tunnel_lower(struct fix_search *fix, const struct hazard *hazard);

bool long_udp_names(const struct device *dev, struct setting_change change);
bool long_udp_match(struct hazard *hazard, struct route_cache *cache);
void long_udp_split_early(struct fix_search *fix, const struct hazard *hazard);

bool bridged_tunnel_names(const struct device *dev, struct setting_change change);
bool bridged_tunnel_match(struct hazard *hazard, struct route_cache *cache);
void tunnel_merge(struct fix_search *fix, const struct hazard *hazard);
void underlay_stop_merging(struct fix_search *fix, const struct hazard *hazard);

bool big_merge_names(const struct device *dev, struct setting_change change);
bool big_merge_match(struct hazard *hazard, struct route_cache *cache);
void big_merge_lower(struct fix_search *fix, const struct hazard *hazard);

bool card_starts_merging(const struct device *dev, struct setting_change change);
bool gre_in_fou_match(struct hazard *hazard, struct route_cache *cache);
