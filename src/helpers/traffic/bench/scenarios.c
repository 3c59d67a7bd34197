// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/scenarios.h"

#include "helpers/traffic/wire.h"

#define USO "tx-udp-segmentation"

#define SETTINGS(...) ((const struct setting[]){ __VA_ARGS__, { 0 } })
#define PUBLISHED(...) ((const struct published[]){ __VA_ARGS__, { 0 } })

static const struct variant udp_gso[] = {
	{ "sendto", .method = SEND_SINGLE },
	{ "sendmmsg", .method = SEND_BATCHED },
	{ "gso-software", SEND_GSO, .settings = SETTINGS({ "tx0", USO, false }) },
	{ "gso-offload", SEND_GSO, .settings = SETTINGS({ "tx0", USO, true }) },
	{ "gso-gro", SEND_GSO, .gro = true, .settings = SETTINGS({ "tx0", USO, true }) },
	{ "gso-zerocopy", SEND_ZEROCOPY, .settings = SETTINGS({ "tx0", USO, true }) },
	{ "tcp", .traffic = TRAFFIC_TCP_OUT },
	{ 0 },
};

/* Before 5.11 a veth has no USO, and would split what the device above it kept whole. */
#define WHOLE_THROUGH(upper) SETTINGS({ "tx0", USO, true }, { upper, USO, true })

/* A macvlan's USO is fixed on.  A limit of one segment has the effect of turning it off. */
static const struct variant macvlan[] = {
	{ "off", SEND_GSO, .upper_gso_max_segs = 1 },
	{ "on", SEND_GSO, .settings = WHOLE_THROUGH("upper0") },
	{ "on-gro", SEND_GSO, .gro = true, .settings = WHOLE_THROUGH("upper0") },
	{ 0 },
};

static const struct variant master[] = {
	{ "off", SEND_GSO, .settings = SETTINGS({ "upper0", USO, false }) },
	{ "on", SEND_GSO, .settings = WHOLE_THROUGH("upper0") },
	{ "on-gro", SEND_GSO, .gro = true, .settings = WHOLE_THROUGH("upper0") },
	{ 0 },
};

/* The router must get single datagrams, and a veth does GRO only if its peer has no TSO. */
#define ROUTER                                          \
	{ "tx0", USO, false }, { "tx0", "tso", false }, \
	{                                               \
		"in0", "rx-gro", true                   \
	}
#define MERGING(mode) .merges_at = "in0", .settings = SETTINGS(ROUTER, { "in0", mode, true })

static const struct variant forward[] = {
	{ "none", SEND_GSO, .settings = SETTINGS(ROUTER) },
	{ "udp-gro-forwarding", SEND_GSO, MERGING("rx-udp-gro-forwarding") },
	{ "gro-list", SEND_GSO, MERGING("rx-gro-list") },
	{ 0 },
};

#define TUNNEL(on, underlay)                                                            \
	SETTINGS({ "encap0", USO, on }, { "tx0", "tx-udp_tnl-segmentation", underlay }, \
		 { "tx0", "tx-udp_tnl-csum-segmentation", underlay })

static const struct variant tunnel[] = {
	{ "off", SEND_GSO, .settings = TUNNEL(false, true) },
	{ "on", SEND_GSO, .settings = TUNNEL(true, true) },
	{ "on-underlay-off", SEND_GSO, .settings = TUNNEL(true, false) },
	{ 0 },
};

/*
 * Each write is longer than the largest packet, so that the limit alone decides the size.  Where
 * IPv6 gains a jumbo header, ip6_pkt_too_big() counts its 8 bytes in each segment.
 */
#define BULK_TCP .traffic = TRAFFIC_TCP_OUT, .mtu = 1500 - 8, .write_periods = WIRE_PERIODS_MAX

static const struct variant big_tcp[] = {
	{ "64k", BULK_TCP },
	{ "128k", BULK_TCP, .gso_max_size = 128 << 10 },
	{ "192k", BULK_TCP, .gso_max_size = 192 << 10 },
	{ 0 },
};

static const struct variant pasta[] = {
	{ "tap-1500", SEND_BATCHED, .mtu = 1500 },
	{ "splice-1500", SEND_BATCHED, .mtu = 1500, .loopback = true },
	{ "tap-65520", SEND_BATCHED, .mtu = 65520 },
	{ "splice-65520", SEND_BATCHED, .mtu = 65520, .loopback = true },
	{ 0 },
};

/* The sender's share of a processor at line rate. */
#define CPU_SHARES(off, on) \
	PUBLISHED({ "off", #off "% CPU", 1 }, { "on", #on "% CPU", (off) / (on) })

const struct scenario scenarios[] = {
	{
		.name = "udp-gso",
		.title = "UDP_SEGMENT (de Bruijn)",
		.topology = TOPOLOGY_DIRECT,
		.variants = udp_gso,
		.published = PUBLISHED({ "sendto", "876 MB/s", 1 },
				       { "sendmmsg", "976 MB/s", 976 / 876.0 },
				       { "gso-software", "2139 MB/s", 2139 / 876.0 },
				       { "gso-zerocopy", "2394 MB/s", 2394 / 876.0 },
				       { "tcp", "3197 MB/s", 3197 / 876.0 }),
	},
	{
		.name = "virtual/macvlan",
		.title = "UDP GSO through a macvlan (Baron, Hunt)",
		.topology = TOPOLOGY_STACKED,
		.kind = "macvlan",
		.variants = macvlan,
		.published =
			PUBLISHED({ "off", "2068 MB/s", 1 }, { "on", "3438 MB/s", 3438 / 2068.0 },
				  { "on-gro", "8037 MB/s", 8037 / 2068.0 }),
	},
	{
		.name = "virtual/bond",
		.title = "UDP GSO through a bond (Baron, Hunt)",
		.topology = TOPOLOGY_STACKED,
		.kind = "bond",
		.variants = master,
	},
	{
		.name = "virtual/team",
		.title = "UDP GSO through a team (Baron, Hunt)",
		.topology = TOPOLOGY_STACKED,
		.kind = "team",
		.variants = master,
	},
	{
		.name = "forward",
		.title = "Fraglist GRO and GSO in a router (Klassert)",
		.topology = TOPOLOGY_ROUTED,
		.variants = forward,
		.published = PUBLISHED({ "none", "1.16 Mframes/s", 1 },
				       { "udp-gro-forwarding", "1.80 Mframes/s", 1.80 / 1.16 },
				       { "gro-list", "2.86 Mframes/s", 2.86 / 1.16 }),
	},
	{
		.name = "tunnel/vxlan",
		.title = "GSO through VXLAN (Herbert)",
		.topology = TOPOLOGY_TUNNEL,
		.kind = "vxlan",
		.variants = tunnel,
		.published = CPU_SHARES(30.3, 16.4),
	},
	{
		.name = "tunnel/gre-fou",
		.title = "GSO through GRE over FOU (Herbert)",
		.topology = TOPOLOGY_TUNNEL,
		.kind = "gre",
		.variants = tunnel,
		.published = CPU_SHARES(27.8, 14.0),
	},
	{
		.name = "tunnel/ipip-fou",
		.title = "GSO through IPIP over FOU (Herbert)",
		.topology = TOPOLOGY_TUNNEL,
		.kind = "ipip",
		.family = AF_INET,
		.variants = tunnel,
		.published = CPU_SHARES(27.8, 15.3),
	},
	{
		.name = "tunnel/sit-fou",
		.title = "GSO through SIT over FOU (Herbert)",
		.topology = TOPOLOGY_TUNNEL,
		.kind = "sit",
		.family = AF_INET6,
		.variants = tunnel,
		.published = CPU_SHARES(31.8, 14.5),
	},
	{
		.name = "pasta",
		.title = "One socket for spliced and tap UDP (Gibson, Brivio)",
		.topology = TOPOLOGY_PASTA,
		.variants = pasta,
		.published = PUBLISHED({ "tap-1500", "4 to 5 Gbit/s", 0 },
				       { "splice-1500", "4 to 5 Gbit/s", 0 },
				       { "tap-65520", "23 to 24 Gbit/s", 0 },
				       { "splice-65520", "23 to 24 Gbit/s", 0 }),
	},
	{
		.name = "big-tcp",
		.title = "TCP packets over 64 KiB through a router",
		.topology = TOPOLOGY_ROUTED,
		.variants = big_tcp,
	},
	{ 0 },
};

static const struct variant methods[] = {
	{ "sendto", .method = SEND_SINGLE },
	{ "sendmmsg", .method = SEND_BATCHED },
	{ "gso", .method = SEND_GSO },
	{ "gso-zerocopy", .method = SEND_ZEROCOPY },
	{ "tcp-out", .traffic = TRAFFIC_TCP_OUT },
	{ "tcp-in", .traffic = TRAFFIC_TCP_IN },
	{ 0 },
};

const struct scenario send_scenario[] = {
	{ "send", "Ways of sending", .variants = methods },
	{ 0 },
};

static const struct variant states[] = {
	{ .name = "off" },
	{ .name = "on" },
	{ 0 },
};

const struct scenario compare_scenario[] = {
	{ "compare", "A feature off against on", .variants = states },
	{ 0 },
};
