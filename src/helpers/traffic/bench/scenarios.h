/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The scenarios, as data.  Every list here ends with a zeroed entry. */
#pragma once

#include "helpers/traffic/client.h"

enum topology {
	TOPOLOGY_DIRECT,  /* tx0 -- rx0 */
	TOPOLOGY_STACKED, /* upper0 on tx0 -- rx0 */
	TOPOLOGY_ROUTED,  /* tx0 -- in0, out0 -- rx0 */
	TOPOLOGY_TUNNEL,  /* encap0 over tx0 -- rx0 under decap0 */
	TOPOLOGY_PASTA,	  /* tx0 -- in0, pasta, tap0 or the guest's loopback */
};

enum traffic {
	TRAFFIC_UDP_OUT,
	TRAFFIC_TCP_OUT,
	TRAFFIC_TCP_IN,
	TRAFFIC_COMMAND, /* whatever the user's command makes */
};

struct setting {
	const char *device, *feature;
	bool on;
};

struct variant {
	const char *name;
	enum send_method method; /* for UDP */
	enum traffic traffic;
	bool gro;      /* the receiver's socket has UDP_GRO */
	bool loopback; /* the sender writes to pasta's loopback address */
	uint32_t mtu;
	uint32_t upper_gso_max_segs;
	uint32_t gso_max_size;		/* of every hop, for the family in use; 0 for the default */
	uint32_t write_periods;		/* see struct stream_job */
	const char *merges_at;		/* the veth whose GRO is measured */
	const struct setting *settings; /* what they turn on goes by the kernel's name */
};

/* What the authors of the kernel's or pasta's code measured on their hardware. */
struct published {
	const char *variant, *figure;
	double gain; /* 0 where they gave a range */
};

struct scenario {
	const char *name, *title;
	enum topology topology;
	const char *kind;		/* of the upper device or the tunnel */
	int family;			/* 0 unless it can carry only one */
	const struct variant *variants; /* the baseline first */
	const struct published *published;
};

extern const struct scenario scenarios[];
/* Tables of one scenario each: the ways of sending to a sink, and a feature's two states. */
extern const struct scenario send_scenario[], compare_scenario[];
