/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Tells whether a packet is of the traffic that --to and --dport ask for.
 *
 * It is if its own headers say so, or those that it carries in a tunnel.  NAT gives a connection
 * other addresses.  A packet's conntrack entry has both, but the packet loses that in a tunnel or
 * in the next namespace.  So the other addresses are kept, as an alias of that one connection.
 */
#pragma once

#include "helpers/trace/packet.bpf.h"

#define NFCT_INFO_MASK 7UL
#define IP_CT_IS_REPLY 3
#define FAMILY_IPV6 10

#define PROTO_HOP_BY_HOP 0
#define PROTO_IPIP 4
#define PROTO_TCP 6
#define PROTO_UDP 17
#define PROTO_IPV6 41
#define PROTO_ROUTING 43
#define PROTO_FRAGMENT 44
#define PROTO_GRE 47
#define PROTO_NONE 59
#define PROTO_DESTINATION 60
#define PROTO_SCTP 132

#define IPV4_OFFSET_MASK 0x1fff
#define IPV6_OFFSET_MASK 0xfff8
#define GRE_OPTIONS 0xb0 /* checksum, key and sequence number, of four bytes each */
#define VXLAN_HAS_VNI 0x08
#define TUNNEL_HEADER_SIZE 8 /* of VXLAN, and of Geneve without options */
#define MAX_TUNNELS 2
#define MAX_EXTENSIONS 2

union nf_inet_addr {
	__u32 all[4];
};

struct nf_conntrack_tuple {
	struct {
		union nf_inet_addr u3;
		union {
			__be16 all;
		} u;
		__u16 l3num;
	} RELOCATED src;
	struct {
		union nf_inet_addr u3;
		union {
			__be16 all;
		} u;
		__u8 protonum;
	} RELOCATED dst;
} RELOCATED;

struct nf_conntrack_tuple_hash {
	struct nf_conntrack_tuple tuple;
} RELOCATED;

struct nf_conn {
	struct nf_conntrack_tuple_hash tuplehash[2];
} RELOCATED;

const volatile struct flow_filter filter; /* set by the loader */

/* One direction of a connection. */
struct tuple {
	__u32 from[4], to[4];
	__be16 ports[2]; /* the source's, and the destination's */
	__u8 protocol;
	bool ipv6;
	__u16 unused;
};

enum alias {
	ALIAS_NONE,
	ALIAS_EARLIER, /* NAT will turn it into what is asked for */
	ALIAS_LATER,   /* NAT has made it of what is asked for */
};

struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, struct tuple);
	__type(value, enum alias);
} aliases SEC(".maps");

static __always_inline bool is_filtered(void)
{
	return filter.has_address || filter.port;
}

static __always_inline bool has_ports(__u8 protocol)
{
	return protocol == PROTO_TCP || protocol == PROTO_UDP || protocol == PROTO_SCTP;
}

static __always_inline bool is_asked_for(const struct tuple *tuple)
{
	__u32 differs = tuple->ipv6 ^ filter.ipv6;

	for (int i = 0; i < 4; i++)
		differs |= tuple->to[i] ^ filter.address[i];
	return (!filter.has_address || !differs) &&
	       (!filter.port || tuple->ports[1] == filter.port);
}

static __always_inline enum alias alias_of(const struct tuple *tuple)
{
	const enum alias *alias = bpf_map_lookup_elem(&aliases, tuple);

	return alias ? *alias : ALIAS_NONE;
}

/* NAT */

static __always_inline void read_tuple(const struct nf_conntrack_tuple *source, struct tuple *tuple)
{
	*tuple = (struct tuple){ .protocol = BPF_CORE_READ(source, dst.protonum),
				 .ipv6 = BPF_CORE_READ(source, src.l3num) == FAMILY_IPV6 };
	bpf_core_read(tuple->from, sizeof(tuple->from), &source->src.u3);
	bpf_core_read(tuple->to, sizeof(tuple->to), &source->dst.u3);
	if (!has_ports(tuple->protocol))
		return;
	bpf_core_read(&tuple->ports[0], sizeof(__be16), &source->src.u);
	bpf_core_read(&tuple->ports[1], sizeof(__be16), &source->dst.u);
}

static __always_inline void turn_round(struct tuple *tuple)
{
	const __be16 port = tuple->ports[0];

	tuple->ports[0] = tuple->ports[1];
	tuple->ports[1] = port;
	for (int i = 0; i < 4; i++) {
		const __u32 word = tuple->from[i];

		tuple->from[i] = tuple->to[i];
		tuple->to[i] = word;
	}
}

static __always_inline bool are_alike(const struct tuple *a, const struct tuple *b)
{
	__u32 differs = (a->ports[0] ^ b->ports[0]) | (a->ports[1] ^ b->ports[1]);

	for (int i = 0; i < 4; i++)
		differs |= (a->from[i] ^ b->from[i]) | (a->to[i] ^ b->to[i]);
	return !differs;
}

static __always_inline void set_alias(const struct tuple *tuple, enum alias was, enum alias alias)
{
	if (was != alias)
		bpf_map_update_elem(&aliases, tuple, &alias, BPF_ANY);
}

/* Returns whether the traffic that NAT turns from @before into @after counts. */
static __always_inline bool learn(const struct tuple *before, const struct tuple *after)
{
	const enum alias first = alias_of(before), second = alias_of(after);

	if (first == ALIAS_LATER || is_asked_for(before)) {
		set_alias(after, second, ALIAS_LATER);
		return true;
	}
	if (second == ALIAS_EARLIER || is_asked_for(after)) {
		set_alias(before, first, ALIAS_EARLIER);
		return true;
	}
	/* An earlier connection had these ports, and was translated otherwise. */
	set_alias(before, first, ALIAS_NONE);
	set_alias(after, second, ALIAS_NONE);
	return false;
}

static __always_inline bool is_translated(const struct sk_buff *skb)
{
	const struct nf_conn *entry = NULL;
	struct tuple before, after;
	unsigned long word;
	bool is_reply;

	if (!bpf_core_field_exists(skb->_nfct) || !bpf_core_field_exists(entry->tuplehash))
		return false;
	word = BPF_CORE_READ(skb, _nfct);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel keeps the state in the pointer */
	entry = (const void *)(word & ~NFCT_INFO_MASK);
	if (!entry)
		return false;
	is_reply = (word & NFCT_INFO_MASK) >= IP_CT_IS_REPLY;
	read_tuple(&entry->tuplehash[0].tuple, is_reply ? &after : &before);
	read_tuple(&entry->tuplehash[1].tuple, is_reply ? &before : &after);
	/* What leaves is the reverse of what is expected back. */
	turn_round(&after);
	return !are_alike(&before, &after) && learn(&before, &after);
}

/* Headers */

/* Kernel addresses, as numbers.  Only the linear part of a packet can be read. */
struct cursor {
	__u64 at, end;
	__be16 protocol; /* of what is at @at; 0 if that is of no interest */
};

/* What is out of reach reads as zeroes. */
static __always_inline void peek(const struct cursor *cursor, __u32 offset, void *to, __u32 size)
{
	const __u64 from = cursor->at + offset;

	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	bpf_probe_read_kernel(to, size, from + size <= cursor->end ? (const void *)from : NULL);
}

/* Passes a header of @size that ends with the type of the next. */
static __always_inline void pass_link_header(struct cursor *cursor, __u32 size)
{
	peek(cursor, size - sizeof(__be16), &cursor->protocol, sizeof(__be16));
	cursor->at += size;
}

static __always_inline void read_ipv4(struct cursor *cursor, struct tuple *tuple, __u64 *mark)
{
	struct {
		__u8 version_length, tos;
		__be16 length, id, fragment;
		__u8 ttl, protocol;
		__be16 checksum;
		__u32 from, to;
	} ip;

	peek(cursor, 0, &ip, sizeof(ip));
	*tuple = (struct tuple){ { ip.from }, { ip.to }, .protocol = ip.protocol };
	if (ip.fragment & bpf_htons(IPV4_OFFSET_MASK))
		tuple->protocol = PROTO_NONE;
	*mark = ip.id;
	cursor->at += (__u64)(ip.version_length & 0xf) * 4;
}

static __always_inline bool is_extension(__u8 protocol)
{
	return protocol == PROTO_HOP_BY_HOP || protocol == PROTO_ROUTING ||
	       protocol == PROTO_FRAGMENT || protocol == PROTO_DESTINATION;
}

static __always_inline void read_ipv6(struct cursor *cursor, struct tuple *tuple, __u64 *mark)
{
	const __u32 next_header_at = 6, addresses_at = 8;
	struct {
		__u8 next, length;
		__be16 fragment;
	} extension;

	*tuple = (struct tuple){ .ipv6 = true };
	peek(cursor, next_header_at, &tuple->protocol, sizeof(tuple->protocol));
	peek(cursor, addresses_at, tuple, sizeof(tuple->from) + sizeof(tuple->to));
	*mark = 0;
	cursor->at += IPV6_HEADER_SIZE;
	for (int i = 0; i < MAX_EXTENSIONS && is_extension(tuple->protocol); i++) {
		peek(cursor, 0, &extension, sizeof(extension));
		if (tuple->protocol == PROTO_FRAGMENT &&
		    extension.fragment & bpf_htons(IPV6_OFFSET_MASK))
			extension.next = PROTO_NONE;
		tuple->protocol = extension.next;
		cursor->at += ((__u64)extension.length + 1) * 8;
	}
}

static __always_inline bool is_ip(__be16 protocol)
{
	return protocol == bpf_htons(ETH_P_IP) || protocol == bpf_htons(ETH_P_IPV6);
}

/*
 * Moves from the transport header to what a tunnel would carry.  Any UDP port may be a tunnel's.
 * Other data is harmless, unless it spells the very headers that are asked for.
 */
static __always_inline void enter_tunnel(struct cursor *cursor, __u8 protocol)
{
	struct {
		__u8 flags, more_flags;
		__be16 protocol;
	} header;

	cursor->protocol = 0;
	if (protocol == PROTO_IPIP) {
		cursor->protocol = bpf_htons(ETH_P_IP);
	} else if (protocol == PROTO_IPV6) {
		cursor->protocol = bpf_htons(ETH_P_IPV6);
	} else if (protocol == PROTO_GRE) {
		peek(cursor, 0, &header, sizeof(header));
		cursor->protocol = header.protocol;
		cursor->at += sizeof(header) * (1 + __builtin_popcount(header.flags & GRE_OPTIONS));
	} else if (protocol == PROTO_UDP) {
		peek(cursor, UDP_HEADER_SIZE, &header, sizeof(header));
		cursor->at += UDP_HEADER_SIZE + TUNNEL_HEADER_SIZE;
		/* Geneve starts with a version of 0, in two bits, and the length of its options. */
		if (header.flags < 64 &&
		    (header.protocol == bpf_htons(ETH_P_TEB) || is_ip(header.protocol))) {
			cursor->protocol = header.protocol;
			cursor->at += (__u64)header.flags * 4;
		} else if (header.flags & VXLAN_HAS_VNI) {
			cursor->protocol = bpf_htons(ETH_P_TEB);
		}
	}
}

/* The network header is not yet set in a packet that is @entering the stack. */
static __always_inline struct cursor first_header(const struct sk_buff *skb, bool entering)
{
	const __u64 head = (__u64)BPF_CORE_READ(skb, head), data = (__u64)BPF_CORE_READ(skb, data);
	struct cursor cursor = { entering ? data : head + skb->network_header,
				 data + skb->len - skb->data_len, skb->protocol };

	if (is_tag(cursor.protocol))
		cursor.at = head + skb->mac_header + ETH_HLEN;
	return cursor;
}

/*
 * Sets @mark to the innermost IP ID and TCP sequence number.  They stay with a packet through NAT
 * and tunnels, and with its first segment through splits and merges.
 */
static __always_inline bool is_of_flow(const struct sk_buff *skb, bool entering, __u64 *mark)
{
	bool found = is_translated(skb);
	struct cursor cursor = first_header(skb, entering);
	struct tuple tuple;
	__u32 sequence;

	/* The verifier of Linux 5.10 refuses the loop as the compiler lays it out. */
#pragma unroll
	for (int depth = 0; depth <= MAX_TUNNELS; depth++) {
		if (cursor.protocol == bpf_htons(ETH_P_TEB))
			pass_link_header(&cursor, ETH_HLEN);
		for (int tags = 0; tags < 2 && is_tag(cursor.protocol); tags++)
			pass_link_header(&cursor, VLAN_HLEN);
		if (cursor.protocol == bpf_htons(ETH_P_IP))
			read_ipv4(&cursor, &tuple, mark);
		else if (cursor.protocol == bpf_htons(ETH_P_IPV6))
			read_ipv6(&cursor, &tuple, mark);
		else
			break;
		if (has_ports(tuple.protocol))
			peek(&cursor, 0, tuple.ports, sizeof(tuple.ports));
		if (tuple.protocol == PROTO_TCP) {
			peek(&cursor, sizeof(tuple.ports), &sequence, sizeof(sequence));
			*mark |= (__u64)sequence << 32;
		}
		found = found || is_asked_for(&tuple) || alias_of(&tuple);
		enter_tunnel(&cursor, tuple.protocol);
	}
	return found;
}

static __always_inline bool passes_filter(const struct sk_buff *skb)
{
	__u64 mark = 0;

	return !is_filtered() || is_of_flow(skb, false, &mark);
}
