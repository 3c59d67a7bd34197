/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a kind of device does.  Each family of kinds has a file in kinds/, with a table of
 * operations and a row for each kind.  Other code asks those what a device does, never what it is.
 * A member that is left out means "nothing special".
 */
#pragma once

#include "model/net/catalog.h"

struct device;
struct packet;
struct position;
struct quirks;
struct remote;
struct settling;
struct stepper;

/* Where a packet goes after a device. */
enum way_down {
	WAY_ENDS,	     /* this is the last device of the host's stack */
	WAY_KNOWN,	     /* to those of dev->lowers that it uses */
	WAY_NO_PORTS,	     /* nowhere, so far */
	WAY_LOWER_UNSEEN,    /* to a device in a namespace that we cannot find or enter */
	WAY_UNDERLAY_UNSURE, /* wherever it is routed, which we cannot tell */
	WAY_KIND_UNKNOWN,
};

/* Where the packets that a device receives have met GRO. */
enum gro_site {
	GRO_SITE_NONE,
	GRO_SITE_HERE,
	GRO_SITE_HERE_UNDER_XDP,     /* and it has no such program */
	GRO_SITE_HERE_IF_OWNER_ASKS, /* for IFF_NAPI, and we cannot tell whether it has */
	GRO_SITE_HERE_HAD_OWNER_ASKED,
	GRO_SITE_LOWER,
	GRO_SITE_PORTS,
	GRO_SITE_UNKNOWN,
};

enum hidden_mask {
	MASK_TAGGED,	   /* vlan_features */
	MASK_ENCAPSULATED, /* hw_enc_features */
	MASK_COUNT
};

struct kind_ops {
	/* What lies below. */
	bool has_lower;	   /* it hands its frames to the device in IFLA_LINK */
	bool has_ports;	   /* it hands them to the devices that name it in IFLA_MASTER */
	bool has_underlay; /* it routes packets of its own, with those that it is given inside */
	bool over_udp;	   /* and those are UDP, with the mark of the packet inside */
	bool has_peer;	   /* IFLA_LINK is its other end, which receives what it transmits */
	bool fails_over;   /* its ports stand in for each other */
	/* The kind that a card is once it turns out to have a port; NULL if it can have none. */
	const struct kind *(*as_master)(const struct device *dev);
	enum way_down (*way_down)(const struct device *dev);
	/* Whether it transmits through @lower now. */
	bool (*uses)(const struct device *dev, const struct device *lower);

	/* How its features settle. */
	void (*settle)(
		struct settling *s); /* ndo_fix_features, where that looks at other devices */
	known_set partial_features;  /* the hidden gso_partial_features, where offered at all */
	/* More of those, which bear on no packet that we follow. */
	known_set (*gated_by_partial)(const struct device *dev);
	/* Whether it takes over its lower device's changes only some time after they were made. */
	bool (*follows_late)(const struct device *dev);
	bool overwrites_port; /* whenever its features change, they become all its port's requests
			       */

	/* Its hidden masks: what it leaves of kind->mask, and what it has only if a lower does. */
	known_set (*mask_limit)(const struct device *dev, enum hidden_mask mask);
	known_set (*mask_from_below)(const struct device *dev, enum hidden_mask mask);

	/* What it does to a packet. */
	/* Whether a socket that is bound to it gets past it, so that its flags do not count. */
	bool (*is_bypassed)(const struct device *dev);
	/* The obstacle_set of its driver's own, given the features that the packet needs and it has
	 * @off. */
	uint64_t (*obstacles)(const struct device *dev, known_set off);
	/* ndo_start_xmit: adds the positions that follow.  Without it, they are the devices below.
	 */
	void (*send)(struct stepper *s, const struct position *at);
	/* A tunnel's headers, on the way to @remote. */
	void (*wrap)(const struct device *dev, const struct remote *remote, struct packet *packet);
	/* Whether a tunnel can carry TCP packets beyond 64 KiB. */
	bool (*carries_big)(const struct device *dev);

	/* How it receives. */
	enum gro_site (*gro_site)(const struct device *dev);
	bool receives_large; /* whoever is at its other end can hand it a super-packet */
	bool distrusts;	     /* and it marks such a packet as DODGY */
	/* Its rx_handler on a port, which is at->dev. */
	void (*take_in)(struct stepper *s, const struct position *at, struct device *master);
	void (*choose_port)(struct stepper *s, const struct position *at); /* STAGE_SWITCH */
	/* By which it picks its own frames from those of its lower device. */
	uint16_t (*tag_of)(const struct device *dev);
	bool (*claims)(const struct device *dev, const struct position *at);
	/* What becomes of its own frames, if they do not go to the IP layer. */
	void (*receive)(struct stepper *s, const struct position *at);
	bool receives_unseen; /* it takes packets over in an rx_handler, after the tracepoints */

	/* Whether a selector's kind:@alias means @dev too. */
	bool (*answers_to)(const struct device *dev, const char *alias);
	/* Notes what @dev's present state proves about the kernel. */
	void (*witness)(const struct device *dev, struct quirks *quirks);
};

#define MASK_EVERYTHING (~(known_set)0)
#define MASK_PLAIN (F(SG) | F(SG_LIST) | F(CSUM) | F(HIGHDMA) | F_SOFTWARE_TYPES)
#define UNMASKED .mask = { MASK_EVERYTHING, MASK_EVERYTHING }

/* A family's rows end with a zeroed one. */
struct kind {
	const char *name;
	const struct kind_ops *ops;
	known_set mask[MASK_COUNT];
	known_set delegated;	/* requests for these have no bearing: it only passes packets on */
	known_set owner_grants; /* features that the program behind the device must enable */
	bool opaque;		/* its driver has rules that we cannot know */
	bool is_nic;		/* which may veto a packet that its flags allow */
	bool refuses_stacked_tags; /* it leaves dflt_features_check() in place */
	bool hides_netns;    /* it has no get_link_net(), so a move elsewhere leaves no trace */
	bool outlives_netns; /* default_device_exit_net() sends it to the first namespace */
	bool hands_back;     /* what it is given comes out again in its own namespace */
	uint8_t own_header;  /* of a tunnel, where its options do not decide the size */
	uint8_t enc_quirk;   /* enum quirk: whether a master's hw_enc_features follow its ports */
	bool is_upper_of_underlay; /* a tunnel that the kernel links to the device of its "dev" */
	bool has_no_default_ttl;   /* a tunnel that, in metadata mode, sends even a TTL of 0 */
	bool remote_is_gateway; /* a tunnel that, without a remote, sends to the route's gateway */
	bool lacks_cells;	/* a tunnel that does no GRO on what it has unwrapped */
	bool over_ipv6;		/* a tunnel whose outer header is always IPv6 */
};

#define KIND_PHYSICAL "physical"
#define KIND_LOOPBACK "loopback"

/* For a kind that has no row, and for a device whose link has not been read. */
extern const struct kind kind_unknown;
