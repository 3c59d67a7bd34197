// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/features/managers.h"

#include <strings.h>

/*
 * As of systemd 262, NetworkManager 1.42 and netplan 0.106.  netplan's tcp-segmentation-offload is
 * about IPv4 alone, but in a policy that name keeps the meaning that ethtool gives it.
 */
static const struct row {
	const char *name;
	const char *key[MANAGER_COUNT];
} table[] = {
	{ "rx-checksum", { "ReceiveChecksumOffload", "rx", "receive-checksum-offload" } },
	{ "tx", { "TransmitChecksumOffload", "tx", "transmit-checksum-offload" } },
	{ "sg", { [MANAGER_NMCLI] = "sg" } },
	{ "tso", { [MANAGER_NMCLI] = "tso" } },
	{ "tx-tcp-segmentation",
	  { "TCPSegmentationOffload", "tx-tcp-segmentation", "tcp-segmentation-offload" } },
	{ "tx-tcp6-segmentation",
	  { "TCP6SegmentationOffload", "tx-tcp6-segmentation", "tcp6-segmentation-offload" } },
	{ "tx-generic-segmentation",
	  { "GenericSegmentationOffload", "gso", "generic-segmentation-offload" } },
	{ "rx-gro", { "GenericReceiveOffload", "gro", "generic-receive-offload" } },
	{ "rx-lro", { "LargeReceiveOffload", "lro", "large-receive-offload" } },
	{ "rx-gro-hw", { "GenericReceiveOffloadHardware", "rx-gro-hw" } },
	{ "rx-vlan-hw-parse", { "ReceiveVLANCTAGHardwareAcceleration", "rxvlan" } },
	{ "tx-vlan-hw-insert", { "TransmitVLANCTAGHardwareAcceleration", "txvlan" } },
	{ "rx-vlan-filter", { "ReceiveVLANCTAGFilter", "rx-vlan-filter" } },
	{ "tx-vlan-stag-hw-insert",
	  { "TransmitVLANSTAGHardwareAcceleration", "tx-vlan-stag-hw-insert" } },
	{ "rx-ntuple-filter", { "NTupleFilter", "ntuple" } },
	{ "rx-hashing", { [MANAGER_NMCLI] = "rxhash" } },
	{ "tx-scatter-gather", { "ScatterGather", "tx-scatter-gather" } },
	{ "tx-scatter-gather-fraglist",
	  { "ScatterGatherFragmentList", "tx-scatter-gather-fraglist" } },
	{ "tx-tcp-ecn-segmentation", { "TCPECNSegmentationOffload", "tx-tcp-ecn-segmentation" } },
	{ "tx-tcp-mangleid-segmentation",
	  { "TCPMangleIdSegmentationOffload", "tx-tcp-mangleid-segmentation" } },
	{ "tx-gso-partial", { "PartialGenericSegmentationOffload", "tx-gso-partial" } },
	{ "rx-gro-list", { "GenericReceiveOffloadList", "rx-gro-list" } },
	{ "rx-udp-gro-forwarding",
	  { "GenericReceiveOffloadUDPForwarding", "rx-udp-gro-forwarding" } },
	{ "rx-fcs", { "ReceiveFCS", "rx-fcs" } },
	{ "rx-all", { "ReceiveAll", "rx-all" } },
	{ "gso_max_size", { "GenericSegmentOffloadMaxBytes" } },
	{ "gso_max_segs", { "GenericSegmentOffloadMaxSegments" } },
};

/* The others that NetworkManager has.  It calls them what the kernel does. */
static const char *const nmcli_others[] = {
	"esp-hw-offload",
	"esp-tx-csum-hw-offload",
	"fcoe-mtu",
	"highdma",
	"hw-tc-offload",
	"l2-fwd-offload",
	"loopback",
	"macsec-hw-offload",
	"rx-udp_tunnel-port-offload",
	"rx-vlan-stag-filter",
	"rx-vlan-stag-hw-parse",
	"tls-hw-record",
	"tls-hw-rx-offload",
	"tls-hw-tx-offload",
	"tx-checksum-fcoe-crc",
	"tx-checksum-ip-generic",
	"tx-checksum-ipv4",
	"tx-checksum-ipv6",
	"tx-checksum-sctp",
	"tx-esp-segmentation",
	"tx-fcoe-segmentation",
	"tx-gre-csum-segmentation",
	"tx-gre-segmentation",
	"tx-gso-list",
	"tx-gso-robust",
	"tx-ipxip4-segmentation",
	"tx-ipxip6-segmentation",
	"tx-nocache-copy",
	"tx-sctp-segmentation",
	"tx-tunnel-remcsum-segmentation",
	"tx-udp-segmentation",
	"tx-udp_tnl-csum-segmentation",
	"tx-udp_tnl-segmentation",
};

static const char *after(const char *word, const char *prefix)
{
	return strncasecmp(word, prefix, strlen(prefix)) ? NULL : word + strlen(prefix);
}

/* ifupdown2 calls these NAME-offload. */
static const char *from_ifupdown2(const char *word)
{
	static const char *const names[] = { "rx", "tx", "tso", "ufo", "gso", "gro", "lro" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (word_eq(after(word, names[i]) ?: "", "-offload"))
			return names[i];
	return NULL;
}

const char *managers_translate(const char *word)
{
	const char *rest;

	/* A saved policy has hundreds of thousands of names, and most start like this. */
	if ((skip_prefix(word, "tx-") || skip_prefix(word, "rx-")) && word[3] != 'o')
		return word;
	rest = after(word, NMCLI_PREFIX) ?: after(word, "feature-");
	/* ifupdown and ifupdown-ng hand what follows to ethtool. */
	rest = rest ?: after(word, "offload-") ?: after(word, "ethtool-offload-");
	rest = rest ?: from_ifupdown2(word);
	if (rest)
		return rest;
	if (word_eq(word, "tcp-segmentation-offload"))
		return word;
	for (const struct row *row = table; row < table + ARRAY_SIZE(table); row++) {
		const char *link = row->key[MANAGER_LINK], *netplan = row->key[MANAGER_NETPLAN];

		if ((link && word_eq(word, link)) || (netplan && word_eq(word, netplan)))
			return row->name;
	}
	return word;
}

void managers_offer_names(struct suggestion *suggestion)
{
	for (const struct row *row = table; row < table + ARRAY_SIZE(table); row++) {
		if (row->key[MANAGER_LINK])
			suggestion_offer(suggestion, row->key[MANAGER_LINK]);
		if (row->key[MANAGER_NETPLAN])
			suggestion_offer(suggestion, row->key[MANAGER_NETPLAN]);
	}
}

const char *managers_key(enum manager manager, const char *name)
{
	for (const struct row *row = table; row < table + ARRAY_SIZE(table); row++)
		if (streq(row->name, name))
			return row->key[manager];
	for (size_t i = 0; manager == MANAGER_NMCLI && i < ARRAY_SIZE(nmcli_others); i++)
		if (streq(nmcli_others[i], name))
			return nmcli_others[i];
	return NULL;
}
