/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the BPF programs of trace record.  They include this too, so it needs no C library. */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define TRACE_NAME_SIZE 16
#define TRACE_SYMBOL_SIZE 64
/* Enough to get past the frames of BPF itself, and a little way up from the caller. */
#define TRACE_FRAMES 8
#define JOURNEY_STOPS 32

enum direction {
	DIRECTION_TX,
	DIRECTION_RX,
};

struct device_key {
	__u32 netns; /* the namespace's inode number */
	__u32 ifindex;
};

/* The destination of the traffic that counts.  A zeroed one lets all count. */
struct flow_filter {
	__u32 address[4]; /* as in a packet, with zeroes after one of IPv4 */
	__be16 port;	  /* 0 for any */
	bool has_address, ipv6;
};

struct stop {
	struct device_key device;
	__u32 direction;
};

/* Where one packet of the flow was counted, in order. */
struct journey {
	__u32 len;
	struct stop stops[JOURNEY_STOPS];
};

/*
 * The processor is part of the key.  That spares atomic operations as a per-CPU map would, but
 * takes memory only for the processors that see traffic.
 */
struct count_key {
	struct device_key device;
	__u32 gso_type; /* 0 for an ordinary packet */
	__u16 direction;
	__u16 cpu;
};

struct volume {
	__aligned_u64 packets, segments, bytes; /* so that a 32-bit loader pads as BPF does */
};

struct count_value {
	struct volume volume;
	__aligned_u64 merged;	  /* the packets that GRO made here; only with a filter */
	__aligned_u64 first_seen; /* in nanoseconds */
	__u32 epoch;		  /* in which its device was last found to be watched */
	char name[TRACE_NAME_SIZE];
};

/* A device's features and masks, by the kernel's bit numbers, and its limits. */
struct device_state {
	__u64 features, hw_features;
	__u64 vlan_features, hw_enc_features, gso_partial_features, mpls_features;
	__u32 max_size; /* the one for the packet's family */
	__u16 max_segs;
	bool size_is_ipv4;
	bool checks_features; /* it has an ndo_features_check() */
};

/* What netif_skb_features() and netif_needs_gso() ask about a packet. */
struct packet_traits {
	__u8 frame_tags;
	bool outer_tag, encapsulated, mpls, chained;
	bool ipv6, ipv6_options;
	bool unchecksummed; /* its checksum is neither pending nor verified */
	bool over_size, over_segs;
	__u8 unused[6];
};

/* How we learnt that the packet is no more. */
enum evidence {
	EVIDENCE_SEGMENTED,    /* __skb_gso_segment() returned its pieces */
	EVIDENCE_SEGMENTED_RX, /* the same, on the way in */
	EVIDENCE_UNSENT,       /* it was queued, and the driver did not get it as it was */
	/* These two are splits only in some functions.  They come without a device_state. */
	EVIDENCE_CONSUMED,
	EVIDENCE_DROPPED, /* in most others it is a drop */
};

/* All that bears on the cause.  Sizes are left out, so that a flow takes one row. */
struct split_key {
	struct device_key device;
	__u32 gso_type;
	__u32 evidence;
	__u32 drop_reason, drop_direction; /* with EVIDENCE_DROPPED */
	__u64 frames[TRACE_FRAMES];	   /* return addresses, the innermost first */
	__u64 features_used;		   /* by the segmenter, with EVIDENCE_SEGMENTED */
	struct device_state state;
	struct packet_traits traits;
};

struct packet_size {
	__u32 length; /* skb->len */
	__u32 headers;
	__u16 size, segs;
};

struct split_value {
	struct volume volume;
	struct packet_size longest;
	__u16 device_type; /* ARPHRD_* */
	char name[TRACE_NAME_SIZE];
	char kind[TRACE_NAME_SIZE]; /* empty if it has none */
};

struct symbol {
	char name[TRACE_SYMBOL_SIZE];
};
