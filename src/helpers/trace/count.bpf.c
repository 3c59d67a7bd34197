// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Counts packets by device, direction and gso_type, and records the circumstances of each split.
 * The loader works out the causes from those.  It attaches one of two sets of programs.
 *
 * Around __skb_gso_segment(), which every split goes through.  The segmenter rewrites the packet,
 * so that is read on entry, and the result decides whether it counts.
 *
 * On tracepoints, where the kernel has no trampolines.  Segmentation has none of its own, so a
 * super-packet is remembered from the moment it is queued until its fate shows:
 *
 *   it reaches the driver as it was            whole
 *   it is consumed before it gets there        split: the segments are new buffers
 *   it reaches the driver without a gso_size   split: skb_segment_list() reuses the head
 *   it is dropped                              neither
 *
 * This holds however long a qdisc keeps the packet.  Any other super-packet that is freed is
 * recorded with the function that freed it, and the loader knows which of those segment.
 *
 * Both sets record the super-packets that are dropped.  With a filter, they also record where GRO
 * merges, and the journeys of the first packets.
 */
#include "helpers/trace/flow.bpf.h"

#include <bpf/bpf_tracing.h>

char LICENSE[] SEC("license") = "GPL";

/* Set by the loader.  The verifier drops the branches that they rule out. */
const volatile __u32 only_netns;  /* 0 if there are several */
const volatile bool every_device; /* also those that appear later */
const volatile __u32 gso_partial, gso_fraglist;
const volatile bool on_tracepoints, consume_has_location, drop_has_reason, has_snprintf;

bool started;	 /* set while all the programs are attached */
__u32 epoch;	 /* changes when something is no longer watched */
__u64 overflows; /* events that a full map had no room for */

/* The suspects that could lose their gso_size.  While there are none, no other buffer is one. */
__u64 fraglists;

/* A super-packet that may be about to be split. */
struct suspect {
	struct split_key key;
	struct packet_size size;
	__u16 stated_segs; /* which the limit is compared with, though it be 0 */
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct device_key); /* with every_device, the ifindex is 0 */
	__type(value, bool);
} watched SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct count_key);
	__type(value, struct count_value);
} counts SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct split_key);
	__type(value, struct split_value);
} splits SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64); /* the address of the sk_buff */
	__type(value, struct suspect);
} suspects SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 4096);
	__type(key, __u64); /* a return address */
	__type(value, struct symbol);
} symbols SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, __u64); /* the mark of is_of_flow() */
	__type(value, struct journey);
} journeys SEC(".maps");

const struct journey no_journey = { 0 }; /* too large for the stack */

/* A buffer that a device has given to GRO. */
struct arrival {
	__u64 address;
	struct device_key device;
};

/* GRO frees most of them without a trace, so they are left to age. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, struct arrival);
	__type(value, __u32); /* the segments that it had then */
} arrivals SEC(".maps");

static __always_inline bool may_be_watched(struct device_key device)
{
	return started && (!only_netns || device.netns == only_netns);
}

static __always_inline bool is_watched(struct device_key device)
{
	if (!may_be_watched(device))
		return false;
	if (every_device)
		device.ifindex = 0;
	return (only_netns && every_device) || bpf_map_lookup_elem(&watched, &device);
}

static __always_inline struct count_value *add_count(const struct count_key *key,
						     const struct net_device *dev)
{
	struct count_value first = { .first_seen = bpf_ktime_get_ns() };

	/* The device may be gone by the time that anyone could ask for its name. */
	BPF_CORE_READ_STR_INTO(&first.name, dev, name);
	bpf_map_update_elem(&counts, key, &first, BPF_NOEXIST);
	return bpf_map_lookup_elem(&counts, key);
}

/* Where whole namespaces are watched, a row that has seen this epoch saves asking again. */
static __always_inline struct count_value *find_count(const struct count_key *key,
						      const struct net_device *dev)
{
	struct count_value *value = bpf_map_lookup_elem(&counts, key);
	const __u32 now = epoch;

	if (value && (!every_device || value->epoch == now))
		return value;
	if (!is_watched(key->device))
		return NULL;
	value = value ?: add_count(key, dev);
	if (value)
		value->epoch = now;
	else
		__sync_fetch_and_add(&overflows, 1);
	return value;
}

/* Faster than identify(), for a pointer whose type the verifier knows. */
static __always_inline struct device_key key_of(const struct net_device *dev)
{
	return (struct device_key){ dev->nd_net.net->ns.inum, dev->ifindex };
}

/* Once the map is full, only the journeys that have begun go on. */
static __always_inline void add_stop(__u64 mark, struct stop stop)
{
	struct journey *journey = bpf_map_lookup_elem(&journeys, &mark);
	__u64 len;

	if (!journey && !bpf_map_update_elem(&journeys, &mark, &no_journey, BPF_NOEXIST))
		journey = bpf_map_lookup_elem(&journeys, &mark);
	if (!journey)
		return;
	len = *(volatile __u32 *)&journey->len;
	if (len >= JOURNEY_STOPS)
		return;
	journey->stops[len] = stop;
	journey->len = (__u32)len + 1;
}

static __always_inline bool has_grown(const struct sk_buff *skb, struct gso gso,
				      struct device_key device)
{
	const struct arrival arrival = { (__u64)skb, device };
	const __u32 *segments = bpf_map_lookup_elem(&arrivals, &arrival);
	const bool grown = segments && gso.segs > *segments;

	if (segments)
		bpf_map_delete_elem(&arrivals, &arrival);
	return grown;
}

/* What it returns has a size for a super-packet that counts, or has counted here before. */
static __always_inline struct gso count(const struct sk_buff *skb, enum direction direction)
{
	const struct net_device *dev = skb->dev;
	struct count_key key = { .device = key_of(dev) };
	struct count_value *value;
	struct gso gso;
	__u64 mark = 0;

	/* This comes first, since a device that is not watched may be the one to show the NAT. */
	if (is_filtered() && !is_of_flow(skb, direction == DIRECTION_RX, &mark))
		return (struct gso){ 0 };
	if (every_device ? !may_be_watched(key.device) : !is_watched(key.device))
		return (struct gso){ 0 };
	gso = read_gso(skb);
	key.gso_type = gso.type;
	key.direction = direction;
	key.cpu = (__u16)bpf_get_smp_processor_id();
	value = find_count(&key, dev);
	if (!value)
		return (struct gso){ 0 };
	if (is_back_from_ifb(skb, direction))
		return gso;

	if (is_filtered()) {
		add_stop(mark, (struct stop){ key.device, direction });
		if (direction == DIRECTION_RX && has_grown(skb, gso, key.device))
			value->merged++;
	}
	value->volume.packets++;
	value->volume.segments += count_segments(skb, gso);
	value->volume.bytes += skb->len;
	/* eth_type_trans() has taken the link header off. */
	if (direction == DIRECTION_RX &&
	    (dev->type == ARPHRD_ETHER || dev->type == ARPHRD_LOOPBACK))
		value->volume.bytes += ETH_HLEN;
	return gso;
}

/* The kernel names an address without our being allowed to read /proc/kallsyms. */
static __always_inline void name_frames(const struct split_key *key)
{
	static const char format[] = "%ps";

	for (int i = 0; i < TRACE_FRAMES; i++) {
		struct symbol symbol = { 0 };
		__u64 address = key->frames[i];

		if (!address || bpf_map_lookup_elem(&symbols, &address))
			continue;
		bpf_snprintf(symbol.name, sizeof(symbol.name), format, &address, sizeof(address));
		bpf_map_update_elem(&symbols, &address, &symbol, BPF_NOEXIST);
	}
}

static __always_inline struct split_value *add_split(const struct split_key *key,
						     const struct net_device *dev)
{
	struct split_value first = { 0 };

	if (has_snprintf)
		name_frames(key);
	first.device_type = BPF_CORE_READ(dev, type);
	BPF_CORE_READ_STR_INTO(&first.name, dev, name);
	bpf_probe_read_kernel_str(first.kind, sizeof(first.kind),
				  BPF_CORE_READ(dev, rtnl_link_ops, kind));
	bpf_map_update_elem(&splits, key, &first, BPF_NOEXIST);
	return bpf_map_lookup_elem(&splits, key);
}

static __always_inline void record(const struct suspect *suspect, const struct net_device *dev)
{
	struct split_value *value =
		bpf_map_lookup_elem(&splits, &suspect->key) ?: add_split(&suspect->key, dev);

	if (!value) {
		__sync_fetch_and_add(&overflows, 1);
		return;
	}
	if (suspect->size.length > value->longest.length)
		value->longest = suspect->size;
	__sync_fetch_and_add(&value->volume.segments, suspect->size.segs);
	__sync_fetch_and_add(&value->volume.bytes, suspect->size.length);
	__sync_fetch_and_add(&value->volume.packets, 1);
}

/* Most suspects turn out whole, so the device is read only for those that do not. */
static __always_inline void record_split(struct suspect *suspect, const struct sk_buff *skb)
{
	struct split_key *key = &suspect->key;

	read_state(device_of(skb), key);
	key->traits.over_segs = suspect->stated_segs > key->state.max_segs;
	key->traits.over_size = suspect->size.length >= key->state.max_size;
	record(suspect, device_of(skb));
}

static __always_inline struct device_key identify(const struct net_device *dev)
{
	return (struct device_key){ BPF_CORE_READ(dev, nd_net.net, ns.inum),
				    BPF_CORE_READ(dev, ifindex) };
}

static __always_inline void remember(const struct sk_buff *skb, struct gso gso,
				     struct device_key device, enum evidence evidence,
				     __u64 features)
{
	struct suspect suspect = {
		.key = { device, gso.type, evidence, .features_used = features },
		.size = read_size(skb, gso),
		.stated_segs = gso.segs,
	};
	__u64 address = (__u64)skb;

	read_traits(skb, &suspect.key.traits);
	suspect.key.traits.chained = gso.chained;
	if (bpf_map_update_elem(&suspects, &address, &suspect, BPF_ANY))
		__sync_fetch_and_add(&overflows, 1);
	else if (gso.type & gso_fraglist)
		__sync_fetch_and_add(&fraglists, 1);
}

static __always_inline struct suspect *recall(const struct sk_buff *skb, struct gso gso)
{
	__u64 address = (__u64)skb;

	if (on_tracepoints && !gso.size && !fraglists)
		return NULL;
	return bpf_map_lookup_elem(&suspects, &address);
}

static __always_inline void forget(const struct sk_buff *skb, const struct suspect *suspect)
{
	__u64 address = (__u64)skb;

	if (suspect->key.gso_type & gso_fraglist)
		__sync_fetch_and_add(&fraglists, -1);
	bpf_map_delete_elem(&suspects, &address);
}

/* Without a @location, it takes a walk up the stack. */
static __always_inline void locate(void *context, __u64 location, struct split_key *key)
{
	if (location)
		key->frames[0] = location;
	else
		bpf_get_stack(context, key->frames, sizeof(key->frames), 0);
}

SEC("tp_btf/net_dev_queue")
int BPF_PROG(on_queue, const struct sk_buff *skb)
{
	const struct gso gso = count(skb, DIRECTION_TX);

	if (gso.size && on_tracepoints)
		remember(skb, gso, key_of(skb->dev), EVIDENCE_UNSENT, 0);
	return 0;
}

/* This one fires after GRO. */
SEC("tp_btf/netif_receive_skb")
int BPF_PROG(on_receive, const struct sk_buff *skb)
{
	count(skb, DIRECTION_RX);
	return 0;
}

static __always_inline void note_arrival(const struct sk_buff *skb)
{
	const struct arrival arrival = { (__u64)skb, key_of(skb->dev) };
	__u32 segments;

	if (!is_watched(arrival.device))
		return;
	segments = count_segments(skb, read_gso(skb));
	bpf_map_update_elem(&arrivals, &arrival, &segments, BPF_ANY);
}

SEC("tp_btf/napi_gro_receive_entry")
int BPF_PROG(on_gro, const struct sk_buff *skb)
{
	note_arrival(skb);
	return 0;
}

SEC("tp_btf/napi_gro_frags_entry")
int BPF_PROG(on_gro_frags, const struct sk_buff *skb)
{
	note_arrival(skb);
	return 0;
}

SEC("fentry/__skb_gso_segment")
int BPF_PROG(on_segment, const struct sk_buff *skb, __u64 features, bool tx_path)
{
	const struct device_key device = identify(device_of(skb));

	if (is_watched(device) && passes_filter(skb))
		remember(skb, read_gso(skb), device,
			 tx_path ? EVIDENCE_SEGMENTED : EVIDENCE_SEGMENTED_RX, features);
	return 0;
}

/* NULL says that the headers were only checked.  Under GSO partial they were only prepared. */
static __always_inline bool are_pieces(const struct sk_buff *result)
{
	__u64 address = 0;

	/* The verifier lets us compare a copy, but not the pointer. */
	bpf_probe_read_kernel(&address, sizeof(address), &result);
	return address && address < (__u64)-MAX_ERRNO && !(read_gso(result).type & gso_partial);
}

SEC("fexit/__skb_gso_segment")
int BPF_PROG(on_segmented, const struct sk_buff *skb, __attribute__((unused)) __u64 features,
	     __attribute__((unused)) bool tx_path, const struct sk_buff *result)
{
	struct suspect *suspect = recall(skb, (struct gso){ 0 });

	if (!suspect)
		return 0;
	if (are_pieces(result)) {
		locate(ctx, 0, &suspect->key);
		record_split(suspect, skb);
	}
	forget(skb, suspect);
	return 0;
}

SEC("tp_btf/net_dev_start_xmit")
int BPF_PROG(on_transmit, const struct sk_buff *skb)
{
	const struct gso gso = read_gso(skb);
	struct suspect *suspect = recall(skb, gso);

	if (!suspect)
		return 0;
	if (!gso.size)
		record_split(suspect, skb);
	forget(skb, suspect);
	return 0;
}

static __always_inline void record_freeing(void *context, const struct sk_buff *skb, struct gso gso,
					   __u64 location, enum evidence evidence, __u32 reason)
{
	const struct net_device *dev = device_of(skb);
	struct suspect suspect;
	struct device_key device;
	__u32 ingress;

	/* Most are freed by a socket that has read them, and has put something else in ->dev. */
	if (BPF_CORE_READ_INTO(&device.ifindex, dev, ifindex))
		return;
	device.netns = BPF_CORE_READ(dev, nd_net.net, ns.inum);
	ingress = evidence == EVIDENCE_DROPPED ? ingress_of(skb, device.ifindex) : 0;
	if (ingress && ingress != device.ifindex) {
		device.ifindex = ingress;
		dev = NULL; /* the loader has to find the name */
	}
	if (!is_watched(device))
		return;
	suspect = (struct suspect){ .key = { device, gso.type, evidence, reason,
					     .drop_direction =
						     ingress ? DIRECTION_RX : DIRECTION_TX },
				    .size = read_size(skb, gso) };
	locate(context, location, &suspect.key);
	record(&suspect, dev);
}

SEC("tp_btf/consume_skb")
int BPF_PROG(on_consume, const struct sk_buff *skb)
{
	const __u64 location = consume_has_location ? *(volatile __u64 *)&ctx[1] : 0;
	const struct gso gso = read_gso(skb);
	struct suspect *suspect = recall(skb, gso);

	if (suspect) {
		locate(ctx, location, &suspect->key);
		record_split(suspect, skb);
		forget(skb, suspect);
	} else if (gso.size && passes_filter(skb)) {
		record_freeing(ctx, skb, gso, location, EVIDENCE_CONSUMED, 0);
	}
	return 0;
}

SEC("tp_btf/kfree_skb")
int BPF_PROG(on_drop, const struct sk_buff *skb, __u64 location)
{
	const __u32 reason = drop_has_reason ? (__u32) * (volatile __u64 *)&ctx[2] : 0;
	const struct gso gso = read_gso(skb);
	const struct suspect *suspect = on_tracepoints ? recall(skb, gso) : NULL;

	if (suspect)
		forget(skb, suspect);
	if (gso.size && passes_filter(skb))
		record_freeing(ctx, skb, gso, location, EVIDENCE_DROPPED, reason);
	return 0;
}
