/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What rtnetlink says about a device.  Plain data; a snapshot stores it. */
#pragma once

#include "model/net/qdisc.h"
#include "model/net/route.h"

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

/* Whether BPF programs are attached to a device's transmit or receive path.  Snapshots store these.
 */
enum programs {
	PROGRAMS_UNREAD,
	PROGRAMS_NONE,
	PROGRAMS_SOME,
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
};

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
