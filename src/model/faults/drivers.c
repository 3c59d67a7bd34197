// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The faults that we know only from reports.  A row needs the word of a maintainer, a fix in the
 * kernel, or two independent reporters.  Of those that share a symptom, the likeliest comes first.
 * tests/unit/known_faults.c makes the list in docs/known-faults.md of them.
 */
#include "model/faults/fault.h"

#define SAYS(text) .summary = (text), .harm = "%D may have a known fault: " text
/* A distribution's release does not show which fixes it has. */
#define SAYS_UNLESS_FIXED(text) \
	.summary = (text),      \
	.harm = "%D may have a known fault, unless this kernel has the fix: " text
#define R RELEASE
#define SHOWS(name) BIT(SYMPTOM_##name)
#define SHOWS_STALLS (SHOWS(TX_HANG) | SHOWS(WATCHDOG) | SHOWS(TX_TIMEOUTS))
#define GITHUB "https://github.com/"
#define COMMIT GITHUB "torvalds/linux/commit/"

const struct fault driver_faults[] = {
	{
		SAYS("some e1000e cards hang under load, and log \"Detected Hardware Unit Hang\""),
		.drivers = { "e1000e" },
		.workaround = F(TSO) | F(TSO6),
		.wider = F(TSO) | F(TSO6) | F(GSO) | F(GRO),
		.symptoms = SHOWS_STALLS,
		.confirmed = CONFIRMED_BY_USERS,
		.references = { GITHUB "gislab-npo/gislab/issues/407",
				GITHUB "siutsin/otaru/pull/2637",
				GITHUB "lxc/incus-os/issues/849" },
	},
	{
		SAYS("on some hypervisors vmxnet3 spoils a tunnel's packets, so that ping works and TCP does not"),
		.drivers = { "vmxnet3" },
		.stack = STACK_UDP_TUNNEL,
		.workaround = F(GSO_UDP_TUNNEL) | F(GSO_UDP_TUNNEL_CSUM),
		.wider = F_CSUMS,
		.symptoms = SHOWS(CHECKSUM_ERRORS),
		.confirmed = CONFIRMED_BY_USERS,
		.references = { GITHUB "projectcalico/calico/issues/4727",
				GITHUB "projectcalico/calico/issues/9433",
				GITHUB "deckhouse/deckhouse/pull/10087" },
	},
	/* The reports do not say whether their cards had those offloads, so this is less sure. */
	{
		SAYS("on some hypervisors vmxnet3 spoils the checksums in a tunnel, though seldom without tunnel offloads"),
		.drivers = { "vmxnet3" },
		.stack = STACK_SOFTWARE_UDP_TUNNEL,
		.workaround = F_CSUMS,
		.symptoms = SHOWS(CHECKSUM_ERRORS),
		.confirmed = CONFIRMED_BY_USERS,
		.references = { GITHUB "projectcalico/calico/issues/7040",
				GITHUB "projectcalico/calico/issues/9433" },
	},
	{
		SAYS_UNLESS_FIXED(
			"a tunnel does not accept the packets that vmxnet3's LRO has merged"),
		.drivers = { "vmxnet3" },
		.since = { R(6, 1, 85), R(6, 8, 5) },
		.fixed = { R(6, 1, 142), R(6, 12, 34), V(6, 16) },
		.stack = STACK_UDP_TUNNEL,
		.workaround = F(LRO),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "982d30c30eaa" },
	},
	{
		SAYS_UNLESS_FIXED(
			"Realtek cards hang on the frames of a vlan that has reorder_hdr off"),
		.drivers = { "r8169", "r8152" },
		.since = { R(6, 12, 111), R(6, 18, 52) },
		.fixed = { R(6, 12, 117), R(6, 18, 61) },
		.stack = STACK_VLAN,
		.workaround = F_CSUMS,
		.symptoms = SHOWS_STALLS,
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "c2124f80be4c",
				GITHUB "home-assistant/operating-system/issues/5019" },
	},
	{
		SAYS("some r8169 cards time out with scatter-gather or TSO, which the driver leaves off for them"),
		.drivers = { "r8169" },
		.workaround = F(SG) | F(TSO) | F(TSO6),
		.symptoms = SHOWS_STALLS,
		.is_default = true,
		.is_rare = true,
		.confirmed = CONFIRMED_BY_MAINTAINER,
		.references = { COMMIT "95099c569a9f" },
	},
	{
		SAYS_UNLESS_FIXED(
			"virtio_net drops sound super-packets from the host, and logs \"bad gso\""),
		.drivers = { "virtio_net" },
		.since = { R(5, 15, 165), R(6, 1, 103), R(6, 6, 44), R(6, 10, 3) },
		.fixed = { R(5, 15, 167), R(6, 1, 107), R(6, 6, 46), R(6, 10, 5) },
		.workaround = F(GRO_HW),
		.symptoms = SHOWS(BAD_GSO),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "89add40066f9", GITHUB "gardenlinux/gardenlinux/issues/2278",
				GITHUB "home-assistant/operating-system/issues/3532" },
	},
	{
		SAYS_UNLESS_FIXED(
			"BCM5750X cards give merged packets the wrong type, so that they are dropped when forwarded or in a guest"),
		.drivers = { "bnxt_en" },
		.since = { V(6, 8) },
		.fixed = { R(6, 12, 6) },
		.stack = STACK_FORWARDING,
		.workaround = F(GRO_HW),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "de37faf41ac5" },
	},
	{
		SAYS_UNLESS_FIXED(
			"BCM57500 cards can corrupt the data that they merge, and may log \"TPA end agg_buf\""),
		.drivers = { "bnxt_en" },
		.fixed = { R(5, 10, 248), R(5, 15, 198), R(6, 1, 161), R(6, 6, 121), R(6, 12, 66),
			   R(6, 18, 6) },
		.workaround = F(GRO_HW) | F(LRO),
		.symptoms = SHOWS(BAD_MERGE),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "ffeafa65b2b2" },
	},
	{
		SAYS_UNLESS_FIXED(
			"the packets that mlx5's LRO has merged can fail their checksum after GRO"),
		.drivers = { "mlx5_core" },
		.since = { R(6, 1, 147), R(6, 12, 40) },
		.fixed = { R(6, 1, 148), R(6, 12, 42) },
		.workaround = F(LRO),
		.symptoms = SHOWS(CHECKSUM_FAILURE),
		.is_default = true,
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "77bf1c55b2ac" },
	},
	{
		SAYS_UNLESS_FIXED(
			"segmented UDP leaves with wrong lengths and checksums, so that Tailscale and the like crawl"),
		.since = { V(7, 0) },
		.fixed = { R(7, 0, 11) },
		.stack = STACK_GSO_PARTIAL,
		.workaround = F(USO),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "5f17ae0f595a", GITHUB "tailscale/tailscale/issues/19777",
				GITHUB "tailscale/tailscale/pull/19918" },
	},
	{
		SAYS_UNLESS_FIXED(
			"NAT66, NAT64 and BPF spoil the lists that rx-gro-list builds, which slows traffic or crashes the kernel"),
		.fixed = { R(6, 1, 167), R(6, 6, 130), R(6, 12, 69), R(6, 18, 9) },
		.stack = STACK_FORWARDING,
		.workaround = F(GRO_LIST),
		.wider = F(GRO),
		.symptoms = SHOWS(BAD_OFFLOAD) | SHOWS(SPLIT_CRASH),
		.is_default = true,
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "426ca15c7f6c", COMMIT "a1e40ac5b5e9",
				GITHUB "openwrt/openwrt/issues/15857" },
	},
	{
		SAYS_UNLESS_FIXED(
			"NAT spoils the checksum of a vxlan's packets, so that Kubernetes services time out or take 63 seconds"),
		.drivers = { "vxlan" },
		.fixed = { R(4, 14, 181), R(4, 19, 123), R(5, 4, 41), V(5, 7) },
		.workaround = F_CSUMS,
		.symptoms = SHOWS(CHECKSUM_ERRORS),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "ea64d8d6c675", GITHUB "flannel-io/flannel/issues/1279",
				GITHUB "k3s-io/k3s/issues/2013" },
	},
	{
		SAYS_UNLESS_FIXED(
			"connections stall on Rockchip RK3328 and RK3399 boards, above all over IPv6"),
		.drivers = { "st_gmac" },
		.fixed = { V(5, 7) },
		.workaround = F_CSUMS,
		.wider = F_CSUMS | F(RX_CSUM),
		.confirmed = CONFIRMED_BY_MAINTAINER,
		.references = { GITHUB "ayufan-rock64/linux-build/issues/263",
				GITHUB "MichaIng/DietPi/issues/2028",
				GITHUB "armbian/build/pull/2623" },
	},
	{
		SAYS_UNLESS_FIXED(
			"Thunderbolt networking drops the super-packets of TCP over IPv6"),
		.drivers = { "thunderbolt-net" },
		.fixed = { R(6, 1, 56), R(6, 5, 6) },
		.workaround = F(TSO6),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "e0b65f9b81fe" },
	},
	{
		SAYS_UNLESS_FIXED(
			"some adapters of Power systems freeze on segments of less than 224 bytes"),
		.drivers = { "ibmveth" },
		.fixed = { R(5, 10, 258), R(5, 15, 209), R(6, 1, 175), R(6, 12, 88), R(6, 18, 30),
			   V(7, 1) },
		.workaround = F(TSO) | F(TSO6),
		.confirmed = CONFIRMED_BY_FIX,
		.references = { COMMIT "cc427d24ac64" },
	},
	{ 0 },
};
