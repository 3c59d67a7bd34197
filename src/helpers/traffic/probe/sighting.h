/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the captures have shown of the packet. */
#pragma once

#include "helpers/traffic/probe/marks.h"
#include "model/advice/path.h"

/* One passage of a device.  A packet that comes back inside a tunnel makes another. */
struct sighting {
	struct netns *netns;
	uint32_t ifindex;
	bool is_delivery; /* it came in by the device, and the IP layer passed it up */
	bool wrapped;	  /* in a tunnel's headers */
	bool fragmented;  /* some of the pieces were IP fragments */
	uint32_t headers;
	uint32_t whole, pieces; /* frames */
	uint32_t segments;	/* in them all; without any, the frames may be anybody's */
	int64_t first_ns;
};

struct sightings VEC(struct sighting);

struct observation {
	const struct path_query *query;
	const struct path *path;   /* the prediction */
	struct devices last_veths; /* behind which, by the model, nothing is set up to receive */
	struct sightings sightings;
	int send_errno;
	bool overflowed; /* some frames were lost to us */
};

/* Counts one frame, of which @seen has all but the counts. */
void sightings_add(struct sightings *sightings, const struct marks *marks, struct sighting seen,
		   struct marked_frame frame);
/* All that @dev has transmitted. */
struct sighting sightings_at(const struct sightings *sightings, const struct device *dev);
/* Whole, split or mixed; unknown if there were no frames. */
enum verdict sighting_verdict(const struct sighting *seen);
