/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What "ethtool -k" and "ethtool -K" print on stdout, byte for byte. */
#pragma once

#include "base/alloc.h"
#include "kernel/ethtool.h"

/* One line of the text, or one member of the JSON object. */
struct listing_row {
	const char *name;
	struct featset members;
	bool is_group, indented;
};

struct listing {
	struct VEC(struct listing_row) rows;
	bool json;
	bool many;	  /* for '*', which is laid out a little differently */
	bool to_terminal; /* names are escaped there, and only there */
	size_t printed;
	/* Most devices of a large host are alike, so the last one's text is kept. */
	struct feature_state state;
	struct buf body;
};

/* The caller has set @json, @many and @to_terminal, and zeroed the rest. */
void ethtool_listing_begin(struct listing *listing, const struct catalog *catalog);
void ethtool_listing_add(struct listing *listing, const struct features_report *device);
void ethtool_listing_end(struct listing *listing);

struct ethtool_request {
	struct featset value, mask;
};

/* Lists what was refused and what changed, unless exactly what was asked happened. */
void ethtool_print_changes(const struct catalog *catalog, const struct ethtool_request *request,
			   struct featset before, struct featset after);
/* The bits of @request that @active does not satisfy. */
struct featset ethtool_request_unmet(const struct ethtool_request *request, struct featset active);
