// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/decode/layout.h"

#include <ctype.h>

#include "model/net/quirks.h"

/*
 * Every member that the enum of include/linux/netdev_features.h has had since 3.10, in order and
 * under its name in netdev_features_strings[].  A release numbers those that it has from 0.  The
 * bits of a gso_type need no table: net_gso_ok() ties them to the features from TSO on.
 */
static const struct {
	const char *name;      /* empty for a bit that has none */
	uint64_t since, until; /* the first release with it, and the first without; 0 for none */
} members[] = {
	{ .name = "tx-scatter-gather" },
	{ .name = "tx-checksum-ipv4" },
	{ .name = "" },
	{ .name = "tx-checksum-ip-generic" },
	{ .name = "tx-checksum-ipv6" },
	{ .name = "highdma" },
	{ .name = "tx-scatter-gather-fraglist" },
	{ .name = "tx-vlan-hw-insert" },
	{ .name = "rx-vlan-hw-parse" },
	{ .name = "rx-vlan-filter" },
	{ .name = "vlan-challenged" },
	{ .name = "tx-generic-segmentation" },
	{ .name = "tx-lockless", .until = V(6, 12) },
	{ .name = "", .since = V(6, 12) },
	{ .name = "netns-local", .until = V(6, 12) },
	{ .name = "", .since = V(6, 12) },
	{ .name = "rx-gro" },
	{ .name = "rx-lro" },
	{ .name = "tx-tcp-segmentation" },
	{ .name = "tx-udp-fragmentation", .until = V(4, 14) },
	{ .name = "tx-gso-robust" },
	{ .name = "tx-tcp-ecn-segmentation" },
	{ .name = "tx-tcp-mangleid-segmentation", .since = V(4, 7) },
	{ .name = "tx-tcp6-segmentation" },
	{ .name = "tx-fcoe-segmentation" },
	{ .name = "tx-gre-segmentation" },
	{ .name = "tx-gre-csum-segmentation", .since = V(3, 16) },
	{ .name = "tx-ipip-segmentation", .since = V(3, 13), .until = V(4, 7) },
	{ .name = "tx-sit-segmentation", .since = V(3, 13), .until = V(4, 7) },
	{ .name = "tx-ipxip4-segmentation", .since = V(4, 7) },
	{ .name = "tx-ipxip6-segmentation", .since = V(4, 7) },
	{ .name = "tx-udp_tnl-segmentation" },
	{ .name = "tx-udp_tnl-csum-segmentation", .since = V(3, 16) },
	{ .name = "tx-mpls-segmentation", .since = V(3, 11), .until = V(3, 19) },
	{ .name = "tx-gso-partial", .since = V(4, 7) },
	{ .name = "tx-tunnel-remcsum-segmentation", .since = V(3, 19) },
	{ .name = "tx-sctp-segmentation", .since = V(4, 8) },
	{ .name = "tx-esp-segmentation", .since = V(4, 12) },
	{ .name = "", .since = RELEASE(4, 14, 7) }, /* for SKB_GSO_UDP */
	{ .name = "tx-udp-segmentation", .since = V(4, 18) },
	{ .name = "tx-gso-list", .since = V(5, 6) },
	{ .name = "tx-tcp-accecn-segmentation", .since = V(6, 15) },
	{ .name = "tx-checksum-fcoe-crc" },
	{ .name = "tx-checksum-sctp" },
	{ .name = "fcoe-mtu", .until = V(6, 12) },
	{ .name = "", .since = V(6, 12), .until = V(6, 15) },
	{ .name = "rx-ntuple-filter" },
	{ .name = "rx-hashing" },
	{ .name = "rx-checksum" },
	{ .name = "tx-nocache-copy" },
	{ .name = "loopback" },
	{ .name = "rx-fcs" },
	{ .name = "rx-all" },
	{ .name = "tx-vlan-stag-hw-insert" },
	{ .name = "rx-vlan-stag-hw-parse" },
	{ .name = "rx-vlan-stag-filter" },
	{ .name = "l2-fwd-offload", .since = V(3, 13) },
	{ .name = "busy-poll", .since = V(3, 15), .until = V(4, 11) },
	{ .name = "hw-switch-offload", .since = V(4, 0), .until = V(4, 2) },
	{ .name = "hw-tc-offload", .since = V(4, 6) },
	{ .name = "esp-hw-offload", .since = V(4, 12) },
	{ .name = "esp-tx-csum-hw-offload", .since = V(4, 12) },
	{ .name = "rx-udp_tunnel-port-offload", .since = V(4, 14) },
	{ .name = "tls-hw-tx-offload", .since = V(4, 18) },
	{ .name = "tls-hw-rx-offload", .since = V(4, 19) },
	{ .name = "rx-gro-hw", .since = V(4, 16) },
	{ .name = "tls-hw-record", .since = V(4, 17), .until = V(7, 2) },
	{ .name = "", .since = V(7, 2) },
	{ .name = "rx-gro-list", .since = V(5, 6) },
	{ .name = "macsec-hw-offload", .since = V(5, 7) },
	{ .name = "rx-udp-gro-forwarding", .since = V(5, 12) },
	{ .name = "hsr-tag-ins-offload", .since = V(5, 12) },
	{ .name = "hsr-tag-rm-offload", .since = V(5, 12) },
	{ .name = "hsr-fwd-offload", .since = V(5, 12) },
	{ .name = "hsr-dup-offload", .since = V(5, 12) },
};

/*
 * The series whose netdev_features.h was compared with that table: Debian's headers from 5.10 on,
 * and before that public copies of stable or board vendors' trees.
 */
static const uint64_t series_read[] = {
	V(3, 12), V(3, 18), V(3, 19), V(4, 0),	V(4, 2), V(4, 4),  V(4, 8), V(4, 12),
	V(4, 18), V(4, 19), V(5, 0),  V(5, 10), V(6, 1), V(6, 12), V(7, 2), V(7, 3),
};

/* RHEL 7 begins as 3.13 does.  After rx-vlan-stag-filter, its updates add bits of their own. */
#define RHEL7_LIKE V(3, 13)
#define RHEL7_COMMON_BITS 40

static void fill(struct catalog *catalog, uint64_t release, int most)
{
	memset(catalog, 0, sizeof(*catalog));
	for (size_t i = 0; i < ARRAY_SIZE(members) && catalog->count < most; i++)
		if (release >= members[i].since &&
		    (!members[i].until || release < members[i].until))
			memcpy(catalog->name[catalog->count++], members[i].name,
			       strlen(members[i].name));
	catalog_index(catalog);
}

/* RHEL and its rebuilds, SUSE, and Android. */
static bool is_vendors(const char *release)
{
	const char *el = strstr(release, ".el");

	return (el && isdigit((uint8_t)el[3]) && !strstr(release, ".elrepo")) ||
	       strstr(release, "-default") || strstr(release, "-android") ||
	       strstr(release, "-perf") || strstr(release, "gki");
}

static enum layout_basis basis_of(const char *release)
{
	const uint64_t series = release_series(release_parse(release));

	if (series < release_parse(LAYOUT_OLDEST))
		return LAYOUT_TOO_OLD;
	if (series > release_parse(LAYOUT_NEWEST))
		return LAYOUT_TOO_NEW;
	if (is_vendors(release))
		return series == V(3, 10) && strstr(release, ".el7") ? LAYOUT_RHEL7 : LAYOUT_VENDOR;
	for (size_t i = 0; i < ARRAY_SIZE(series_read); i++)
		if (series == series_read[i])
			return LAYOUT_READ;
	return LAYOUT_INFERRED;
}

/* "4.14" and Debian's "4.14.0-3" do not say which update they are, and a late one is likelier. */
static uint64_t likeliest_update(uint64_t release)
{
	return release == release_series(release) ? release | UINT16_MAX : release;
}

enum layout_basis layout_of_release(const char *release, struct catalog *catalog)
{
	const enum layout_basis basis = basis_of(release);

	if (basis == LAYOUT_RHEL7)
		fill(catalog, RHEL7_LIKE, RHEL7_COMMON_BITS);
	else
		fill(catalog, likeliest_update(release_parse(release)), FEATURES_MAX);
	return basis;
}
