/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A network device, and the tables by which its frames find their way.  A snapshot stores these. */
#pragma once

#include "base/alloc.h"
#include "model/net/address.h"
#include "model/net/filter.h"
#include "model/net/kind.h"
#include "model/net/provider.h"
#include "model/net/route.h"

#define QDISC_NAME_SIZE 16

/* A token bucket.  The kernel tells its size only as the time that it takes to fill. */
struct bucket {
	uint64_t rate;	/* in bytes a second; 0 for no bucket */
	uint32_t ticks; /* of 64 ns */
	uint16_t overhead;
};

/* All that tc would reset along with the chance of corruption.  Chances are out of 2^32. */
struct netem {
	uint32_t corrupt, loss, duplicate;
	uint64_t delay, jitter; /* in ns */
};

/* A queueing discipline, with the options that bear on a super-packet. */
struct qdisc {
	char kind[QDISC_NAME_SIZE];
	uint32_t handle, parent;
	uint32_t usual_class; /* of a packet that no filter sends elsewhere; 0 if we cannot tell */
	bool has_filters;
	bool intricate; /* it has options that bend lengths, or that we could not spell again */
	uint32_t limit; /* of its queue: bytes for tbf, packets for netem */
	bool splits;	/* cake and dualpi2 */
	struct bucket bucket, peak;
	struct netem netem;
	bool in_software; /* taprio */
	uint32_t max_sdu; /* taprio's, for packets of priority 0 */
};

struct qdiscs VEC(struct qdisc);

struct neighbour {
	uint32_t ifindex;
	struct address address;
	struct hw_address mac;
};

/* Of a bridge's forwarding table. */
struct bridge_entry {
	uint32_t bridge;
	uint32_t port; /* the bridge itself, for an address of its own or of a port */
	struct hw_address mac;
	uint16_t vid;
};

/* The vlans of a bridge's port, or of the bridge's own end. */
struct vlan_range {
	uint32_t ifindex;
	uint16_t first, last;
	bool is_pvid, untagged;
};

/* A far end of a tunnel that has several. */
struct remote {
	struct address address;
	uint16_t port;	  /* 0 for the tunnel's own */
	uint32_t ifindex; /* that it must be reached through; 0 for the tunnel's own */
	bool checksum;
	bool has_own_id; /* another VNI than the tunnel's */
	/* What is sent there: frames for @mac, or for any other if that is zero; or packets for
	 * @prefix. */
	struct hw_address mac;
	struct address prefix;
	uint8_t prefix_len;
};

/* A device that a tunnel can send through, with one of the remotes that it leads to. */
struct underlay {
	uint32_t ifindex, mtu; /* those of the route; 0 if it has none */
	struct remote remote;
};

#define KIND_NAME_SIZE 32
/* GSO_LEGACY_MAX_SIZE: the default gso_max_size, and the most without BIG TCP. */
#define LEGACY_MAX_SIZE 65536

struct tunnel {
	struct address local, remote;
	bool metadata;		   /* the destination comes with each packet */
	struct route_answer route; /* to @remote, from the link namespace */
	uint16_t port;		   /* of a UDP tunnel */
	uint32_t mark;		   /* that it gives its own packets */
	uint32_t if_id;		   /* of an xfrm device */
	bool checksum;		   /* in the UDP header of a UDP tunnel, or in the GRE header */
	bool key, sequence;	   /* GRE options */
	bool encap_limit;	   /* an IPv6 destination option precedes the payload */
	bool fou, gue;		   /* a GRE or IP tunnel is wrapped in UDP */
	bool encap_checksum;	   /* in that UDP header */
	bool remote_checksum;
	bool sets_df, inherits_df; /* a UDP tunnel */
	uint32_t id;		   /* its VNI, or the GRE key that it sends */
	bool takes_zero_checksum;  /* a UDP tunnel over IPv6 */
	bool is_plain;		   /* no option but those here decides whether it takes a packet */
};

/* Of a master's port. */
struct port {
	bool hairpin, isolated;
	bool no_learning, no_flood, no_broadcast, no_multicast;
	bool proxies_arp; /* so that nothing is flooded to it */
	bool maps_vlans;  /* to tunnel ids, in place of tags */
};

/* Whether BPF programs are on a device's transmit or receive path.  Snapshots store these. */
enum programs {
	PROGRAMS_UNREAD,
	PROGRAMS_NONE,
	PROGRAMS_SOME,
};

/* Where they may be: at tcx, or in a netkit pair.  Likewise. */
enum program_hook {
	HOOK_INGRESS,
	HOOK_EGRESS,
	HOOK_PRIMARY,
	HOOK_PEER,
	HOOK_COUNT
};

/* Whether a tap's owner has asked for IFF_NAPI.  Snapshots store these too. */
enum napi {
	NAPI_UNREAD,
	NAPI_OFF,
	NAPI_ON,
};

/* What a link message lacks, and takes requests of its own. */
struct link_details {
	uint32_t active_port; /* of a team that uses only one */
	bool ports_unread;    /* a team would not tell us which ports it uses */
	bool remotes_read;    /* device->remotes has them all */
	bool has_one_queue;   /* in use; snapshots have no need of this */
	uint16_t listen_port; /* of WireGuard */
	uint32_t mark;	      /* likewise */
	uint32_t datapath;    /* of an internal port of Open vSwitch */
	uint8_t napi;	      /* enum napi */
	uint8_t programs;     /* enum programs */
	uint8_t idle_hooks;   /* if there are some: BIT() of each program_hook that has none */
};

/* What rtnetlink says about a device. */
struct link {
	char kind[KIND_NAME_SIZE]; /* the kernel's, or KIND_PHYSICAL or KIND_LOOPBACK */
	uint16_t type;		   /* ARPHRD_* */
	uint32_t flags;		   /* IFF_* */
	uint32_t mtu;
	uint32_t master;
	uint32_t lower; /* IFLA_LINK, or the device that a tunnel is bound to */
	bool foreign;	/* @lower and the tunnel's socket are in namespace @nsid */
	uint32_t nsid;
	struct hw_address address, permanent_address;
	uint32_t gso_max_segs, gso_max_size;
	uint32_t gso_ipv4_max_size;	     /* 0 on kernels with one limit for both families */
	uint32_t tso_max_segs, tso_max_size; /* how far those may be raised; 0 if untold */
	uint32_t gro_max_size, gro_ipv4_max_size;
	bool limits_gro;     /* this kernel has those */
	bool limits_assumed; /* the source tells no limit or MTU, so they are the defaults */
	char qdisc[QDISC_NAME_SIZE]; /* the root or, without tables, one that may segment */
	bool generic_xdp, native_xdp;
	bool promiscuous; /* for whatever reason; @flags tells only of a request by hand */
	struct ip_settings ip;
	bool idle_port; /* its master sends nothing through it: a backup, or blocked */
	struct port port;
	bool filters_vlans; /* a bridge that may add and strip tags */
	bool service_tag;   /* a vlan, or such a bridge, with 802.1ad tags */
	bool never_learns;  /* a bridge whose ageing time is 0 */
	uint16_t vlan_id;
	uint32_t vrf_table;
	bool reaches_siblings; /* a macvlan or ipvlan, without the wire */
	bool filters_sources;  /* a locked bridge port, or a macvlan in source mode */
	bool takes_all;	       /* a macvlan in passthru mode */
	bool routes_itself;    /* an ipvlan in an L3 mode */
	bool drops_by_default; /* a netkit, unless a program says otherwise */
	bool is_primary;       /* of a netkit pair */
	bool nic_encrypts;     /* for a macsec device */
	bool single_writes;    /* a tap whose owner has no header for describing a super-packet */
	struct link_details details;
	struct tunnel tunnel;
};

/* The ifindex, in the link namespace, of a stacked device's lower or a tunnel's underlay; or 0. */
uint32_t link_below(const struct link *link);
bool link_is_up(const struct link *link);
/* Up, and with a carrier. */
bool link_is_live(const struct link *link);

#define ALT_NAME_SIZE 128
#define DRIVER_NAME_SIZE 32
/* Well above the kernel's limit for masters and stacked devices.  Tunnels nest without any. */
#define STACK_DEPTH_MAX 32

struct feature_state {
	struct featset hw; /* changeable: HW without NOCHANGE */
	struct featset wanted;
	struct featset active;
};

/* What the kernel keeps beside a device's features, and only BPF can read. */
struct masks {
	bool known;
	struct featset vlan, encapsulated, gso_partial, mpls;
};

struct tunnel_port {
	uint16_t port;
};

/* The UDP ports that a card has been told are those of tunnels. */
struct port_table {
	bool known;
	struct VEC(struct tunnel_port) ports;
};

/* As its driver tells them.  Both may be empty. */
struct versions {
	char driver[DRIVER_NAME_SIZE], firmware[DRIVER_NAME_SIZE];
};

struct devices VEC(struct device *);

struct device {
	struct netns *netns;
	uint32_t id; /* dense within the world, for arrays of per-device data */
	uint32_t ifindex;
	char name[DEVICE_NAME_SIZE];
	struct strings alt_names;
	char driver[DRIVER_NAME_SIZE];
	struct versions versions;
	char bus[DRIVER_NAME_SIZE]; /* its address there, as its driver tells it */
	uint32_t tx_timeouts;
	struct feature_state features;
	struct link link;
	const struct kind *kind;
	struct masks masks;
	struct port_table port_table;
	struct qdiscs qdiscs; /* none, unless one of them may segment */
	struct tc_filters filters;
	struct VEC(struct remote) remotes;
	struct VEC(struct underlay) underlays; /* where the link names no one remote and route */

	/* How much has been collected. */
	topic_set topics, topics_queued;		 /* fetched, and being fetched */
	struct VEC(struct filter_parent) filter_parents; /* whose filters are still to be read */
	bool has_features, has_link, has_lowers;
	bool has_qdiscs, has_details, has_underlays;
	bool has_default_route; /* if default routes were collected */
	bool masks_sought;	/* with or without success */
	bool name_slipped;	/* between two readings, so it may be another device by now */
	bool is_stale;		/* while its features or limits are being read again */
	bool gone;		/* it vanished after we first saw it */

	/* Set by connect_world().  Only kinds without rules make loops. */
	struct devices lowers; /* its ports, or its one lower device, or its underlays */
	struct devices uppers;
	struct device *peer;
	uint8_t height; /* only while its stack is being checked */
	bool is_simulated;
	struct feature_state real_features; /* if so */

	/* Set by rules_observe(): what is off, and on, though no rule of ours says so. */
	struct featset withheld, forced;
};

/* What its kind's operations say, or what holds without them. */
enum way_down device_way_down(const struct device *dev);
/* Of the kinds that can have either, whether @dev has ports and not a lower device. */
bool device_has_ports(const struct device *dev);
bool device_uses(const struct device *dev, const struct device *lower);
bool device_follows_late(const struct device *dev);
enum gro_site device_gro_site(const struct device *dev);
/* Whether it is handed packets that a device below has merged, so that its GRO flags are idle. */
bool device_leaves_gro_below(const struct device *dev);
/* Whether a tunnel's outer header is IPv6, unless the remote of a packet says otherwise. */
bool device_tunnels_over_ipv6(const struct device *dev);

bool feature_state_equal(const struct feature_state *a, const struct feature_state *b);
/* The features that are active, or requested, in one state and not in the other. */
struct featset feature_state_diff(const struct feature_state *a, const struct feature_state *b);

static inline void devices_free(struct devices *devices)
{
	vec_free(devices);
}

#define AUTO_DEVICES(name) CLEANUP(devices_free) struct devices name = { 0 }
