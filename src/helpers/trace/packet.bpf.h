/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How the BPF programs read a packet and its device. */
#pragma once

#include <linux/bpf.h>
#include <linux/if_ether.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_helpers.h>

#include "model/advice/split_record.h"

/* The headers that define these need a C library, which the BPF target lacks. */
#define ARPHRD_ETHER 1
#define ARPHRD_LOOPBACK 772
#define CHECKSUM_UNNECESSARY 1
#define CHECKSUM_PARTIAL 3
#define IPV6_HEADER_SIZE 40
#define MAX_ERRNO 4095
#define SKB_DST_NOREF 1UL
#define VLAN_HLEN 4
#define TCP_DATA_OFFSET_AT 12
#define UDP_HEADER_SIZE 8

/*
 * The members of kernel structures that the BPF programs read.  Their order here means nothing:
 * libbpf takes each offset from the running kernel's BTF.
 */
#define RELOCATED __attribute__((preserve_access_index))

struct ns_common {
	unsigned int inum;
} RELOCATED;

struct net {
	struct ns_common ns;
} RELOCATED;

typedef struct {
	struct net *net;
} RELOCATED possible_net_t;

struct rtnl_link_ops {
	const char *kind;
} RELOCATED;

struct net_device_ops {
	void *ndo_features_check;
} RELOCATED;

struct net_device {
	char name[16];
	int ifindex;
	unsigned short type;
	__u64 features, hw_features;
	__u64 vlan_features, hw_enc_features, gso_partial_features, mpls_features;
	unsigned int gso_max_size, gso_ipv4_max_size;
	__u16 gso_max_segs;
	const struct net_device_ops *netdev_ops;
	const struct rtnl_link_ops *rtnl_link_ops;
	possible_net_t nd_net;
	void *nf_hooks_egress;
} RELOCATED;

struct dst_entry {
	struct net_device *dev;
	void *xfrm;
} RELOCATED;

struct sk_buff {
	struct net_device *dev;
	unsigned long _skb_refdst, _nfct;
	unsigned int len, data_len;
	int skb_iif;
	__u8 ip_summed : 2;
	__u8 encapsulation : 1;
	__u8 tc_skip_classify : 1;
	__u32 vlan_all;
	__be16 protocol;
	__u16 inner_transport_header, transport_header, network_header, mac_header;
	unsigned int end; /* an offset from head, on 64-bit kernels */
	unsigned char *head, *data;
} RELOCATED;

/* Before vlan_all.  libbpf ignores the suffix. */
struct sk_buff___flagged {
	__u8 vlan_present : 1;
} RELOCATED;

/* These members lie within so many bytes.  Should one move beyond, the verifier refuses us. */
#define SHARED_INFO_START 32

struct skb_shared_info {
	unsigned short gso_size, gso_segs;
	struct sk_buff *frag_list;
	unsigned int gso_type;
} RELOCATED;

/* libbpf's macro has a case for each size of a load, and the analyser expects yet other sizes. */
/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign) */
#define READ_BITS(pointer, member) BPF_CORE_READ_BITFIELD(pointer, member)

const volatile __u32 gso_tcp; /* set by the loader */

struct gso {
	__u32 type;
	__u16 size, segs;
	bool chained;
};

/* Each read is a call, so one copies the start of the structure, which has all these members. */
static __always_inline struct gso read_gso(const struct sk_buff *skb)
{
	__u64 copy[SHARED_INFO_START / sizeof(__u64)];
	const struct skb_shared_info *shinfo = (const void *)copy;

	bpf_probe_read_kernel(copy, sizeof(copy), skb->head + skb->end);
	if (!shinfo->gso_size)
		return (struct gso){ 0 };
	return (struct gso){ shinfo->gso_type, shinfo->gso_size, shinfo->gso_segs,
			     shinfo->frag_list };
}

static __always_inline bool is_encapsulated(const struct sk_buff *skb)
{
	return READ_BITS(skb, encapsulation);
}

/*
 * An ifb hands a packet back to the device that it was redirected from, with its own index and a
 * flag that lasts until tc would redirect the packet again.  So the flag shows at a tracepoint only
 * if the redirect comes after that, and the packet has been there before.  The exception is a
 * redirect by netfilter's egress hook, which comes first and leaves the flag.
 */
static __always_inline bool is_back_from_ifb(const struct sk_buff *skb, enum direction direction)
{
	if (!bpf_core_field_exists(skb->tc_skip_classify) || !READ_BITS(skb, tc_skip_classify) ||
	    !skb->skb_iif)
		return false;
	return direction == DIRECTION_RX || !bpf_core_field_exists(skb->dev->nf_hooks_egress) ||
	       !BPF_CORE_READ(skb, dev, nf_hooks_egress);
}

/* From skb->data to the payload. */
static __always_inline __u32 header_length(const struct sk_buff *skb, struct gso gso)
{
	const __u16 outer = skb->transport_header, inner = skb->inner_transport_header;
	const unsigned char *transport = skb->head + (is_encapsulated(skb) ? inner : outer);
	__u8 data_offset = 0;

	if (!(gso.type & gso_tcp))
		return (__u32)(transport - skb->data) + UDP_HEADER_SIZE;
	bpf_probe_read_kernel(&data_offset, 1, transport + TCP_DATA_OFFSET_AT);
	return (__u32)(transport - skb->data) + (data_offset >> 4) * 4;
}

/* A packet from a tap or a guest does not say how many segments it holds. */
static __always_inline __u32 count_segments(const struct sk_buff *skb, struct gso gso)
{
	__u32 headers;

	if (!gso.size || gso.segs)
		return gso.segs ?: 1;
	headers = header_length(skb, gso);
	return headers < skb->len ? (skb->len - headers + gso.size - 1) / gso.size : 1;
}

static __always_inline struct packet_size read_size(const struct sk_buff *skb, struct gso gso)
{
	return (struct packet_size){ skb->len, header_length(skb, gso), gso.size,
				     (__u16)count_segments(skb, gso) };
}

static __always_inline const struct dst_entry *route_of(const struct sk_buff *skb)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel keeps a flag in the pointer */
	return (const void *)(skb->_skb_refdst & ~SKB_DST_NOREF);
}

static __always_inline bool is_for_ipsec(const struct dst_entry *dst)
{
	return dst && bpf_core_field_exists(dst->xfrm) && BPF_CORE_READ(dst, xfrm);
}

/* Until IPsec has transformed a packet, skb->dev is unset or the one that it came in by. */
static __always_inline const struct net_device *device_of(const struct sk_buff *skb)
{
	const struct dst_entry *dst = route_of(skb);
	const struct net_device *dev = BPF_CORE_READ(skb, dev);

	if (dst && (!dev || is_for_ipsec(dst)))
		return BPF_CORE_READ(dst, dev);
	return dev;
}

/*
 * The ifindex by which a packet came in, unless it is on its way out: then 0.  One that is
 * forwarded is on its way out once it has its link header.  @ifindex is that of device_of().
 */
static __always_inline __u32 ingress_of(const struct sk_buff *skb, __u32 ifindex)
{
	const __u64 data = (__u64)BPF_CORE_READ(skb, data) - (__u64)BPF_CORE_READ(skb, head);
	const __u32 came_by = (__u32)skb->skb_iif;
	const __u16 link = skb->mac_header;

	/* On a device without link headers, the data starts there in both directions. */
	if (data <= link && (link < skb->network_header || came_by != ifindex))
		return 0;
	if (is_for_ipsec(route_of(skb)))
		return 0;
	/* One that has yet to enter the stack has neither that index nor a route. */
	return came_by ?: route_of(skb) ? 0 : ifindex;
}

static __always_inline bool is_tag(__be16 protocol)
{
	return protocol == bpf_htons(ETH_P_8021Q) || protocol == bpf_htons(ETH_P_8021AD);
}

static __always_inline bool has_outer_tag(const struct sk_buff *skb)
{
	const struct sk_buff___flagged *flagged = (const void *)skb;

	if (bpf_core_field_exists(flagged->vlan_present))
		return READ_BITS(flagged, vlan_present);
	return skb->vlan_all;
}

/* No rule tells two tags from more. */
static __always_inline void read_protocol(const struct sk_buff *skb, struct packet_traits *traits)
{
	const unsigned char *next = skb->data + ETH_HLEN - sizeof(__be16);
	__be16 protocol = skb->protocol;

	for (int tags = 1; tags <= 2 && is_tag(protocol); tags++) {
		traits->frame_tags = (__u8)tags;
		next += VLAN_HLEN;
		bpf_probe_read_kernel(&protocol, sizeof(protocol), next);
	}
	traits->ipv6 = protocol == bpf_htons(ETH_P_IPV6);
	traits->mpls = protocol == bpf_htons(ETH_P_MPLS_UC) || protocol == bpf_htons(ETH_P_MPLS_MC);
}

static __always_inline void read_traits(const struct sk_buff *skb, struct packet_traits *traits)
{
	const __u64 checksum = READ_BITS(skb, ip_summed);

	read_protocol(skb, traits);
	traits->outer_tag = has_outer_tag(skb);
	traits->encapsulated = is_encapsulated(skb);
	traits->ipv6_options =
		traits->ipv6 && skb->transport_header - skb->network_header != IPV6_HEADER_SIZE;
	traits->unchecksummed = checksum != CHECKSUM_PARTIAL && checksum != CHECKSUM_UNNECESSARY;
}

/* @key has the packet's traits. */
static __always_inline void read_state(const struct net_device *dev, struct split_key *key)
{
	struct device_state *state = &key->state;

	state->features = BPF_CORE_READ(dev, features);
	state->hw_features = BPF_CORE_READ(dev, hw_features);
	state->vlan_features = BPF_CORE_READ(dev, vlan_features);
	state->hw_enc_features = BPF_CORE_READ(dev, hw_enc_features);
	state->gso_partial_features = BPF_CORE_READ(dev, gso_partial_features);
	state->mpls_features = BPF_CORE_READ(dev, mpls_features);
	state->checks_features = BPF_CORE_READ(dev, netdev_ops, ndo_features_check);
	state->max_segs = BPF_CORE_READ(dev, gso_max_segs);
	state->max_size = BPF_CORE_READ(dev, gso_max_size);
	/* netif_get_gso_max_size() */
	if (bpf_core_field_exists(dev->gso_ipv4_max_size) &&
	    (!key->traits.ipv6 || key->traits.frame_tags)) {
		const __u32 ipv4_size = BPF_CORE_READ(dev, gso_ipv4_max_size);

		state->size_is_ipv4 = ipv4_size != state->max_size;
		state->max_size = ipv4_size;
	}
}
