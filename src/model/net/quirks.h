/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Quirks: the rules that differ between kernels.  Each is one behaviour, which holds or does not,
 * and we keep how we came to believe that.
 */
#pragma once

#include "base/util.h"

/* A release as one number, for comparing.  Some distributions leave the third part at 0. */
#define RELEASE(major, minor, patch) ((uint64_t)(major) << 32 | (uint64_t)(minor) << 16 | (patch))
#define V(major, minor) RELEASE(major, minor, 0)

/* Reads the numbers at the start of @text, as uname gives it.  A missing one is 0. */
uint64_t release_parse(const char *text);

static inline uint64_t release_series(uint64_t release)
{
	return release & ~(uint64_t)UINT16_MAX;
}

/* Snapshots and notes use the names that quirk_name() gives. */
enum quirk {
	QUIRK_USO_NEEDS_CHECKSUM,   /* netdev_fix_features() drops USO along with the checksum */
	QUIRK_SEND_NEEDS_CHECKSUM,  /* udp_send_skb() fails with EIO without checksum offload */
	QUIRK_SEND_TAKES_128,	    /* UDP_MAX_SEGMENTS is 128, not 64 */
	QUIRK_OVER_MTU_IS_EMSGSIZE, /* udp_send_skb() says that of a long segment, and not EINVAL */
	QUIRK_USO_IS_SOFTWARE_TYPE, /* NETIF_F_GSO_SOFTWARE has USO and tx-gso-list */
	QUIRK_MASTERS_GATE_ESP,	    /* a master's ESP segmentation needs tx-gso-partial */
	QUIRK_MASTERS_KEEP_NOCACHE, /* netdev_add_tso_features() spares NETIF_F_ALL_FOR_ALL */
	QUIRK_BOND_TAGS_TUNNELS,    /* a bond's or team's vlan_features have the tunnel types */
	QUIRK_BOND_TAGS_OWN_CHECKSUM,	 /* and the checksum, whether or not a port's have it */
	QUIRK_BOND_ENC_FOLLOWS_PORTS,	 /* a bond's hw_enc_features hold only what a port's do */
	QUIRK_TEAM_ENC_FOLLOWS_PORTS,	 /* the same for a team */
	QUIRK_BRIDGE_TAKES_TUNNELS,	 /* a bridge has hw_enc_features at all */
	QUIRK_BRIDGE_MASKS_FOLLOW_PORTS, /* both of its masks hold only what a port's do */
	QUIRK_VLANS_FOLLOW_LATE, /* in a work queue, after the lower device's change has returned */
	QUIRK_VETH_DOES_GRO,	 /* without an XDP program */
	QUIRK_TCP_LIST_GRO,	 /* rx-gro-list applies to forwarded TCP too */
	QUIRK_LISTS_OUTER_UDP, /* and to a UDP tunnel's own datagrams, in place of what is inside */
	QUIRK_LISTS_KEEP_SUM,  /* a list with CHECKSUM_COMPLETE is split on its way out */
	QUIRK_CELLS_JOIN,      /* a tunnel's GRO joins TCP packets that are merged already */
	QUIRK_CELLS_FIX_ID,    /* it gives such a packet TCP_FIXEDID instead */
	QUIRK_QUEUE_COUNTS_SEGS, /* of a guest's packet, before the first device checks its limit */
	QUIRK_TAPRIO_SPLITS_ALL, /* in software mode, however long its gates are */
	QUIRK_JUMBO_HEADER,	 /* ip6_xmit() adds a hop-by-hop option beyond 64 KiB */
	QUIRK_BIG_UDP_TUNNELS,	 /* vxlan and geneve carry TCP packets beyond 64 KiB */
	QUIRK_COUNT
};

/* From the weakest to the strongest. */
enum quirk_source {
	QUIRK_BY_RELEASE, /* which a backport can belie */
	QUIRK_OBSERVED,	  /* the state of some device proves it */
	QUIRK_PROBED,	  /* it was tried */
	QUIRK_SOURCE_COUNT
};

struct quirks {
	struct {
		bool holds;
		uint8_t source; /* enum quirk_source */
		bool consulted; /* some rule has asked for it, so it may bear on a result */
		bool reversed;
	} of[QUIRK_COUNT];
	uint64_t release; /* as RELEASE() makes it */
	bool measured;	  /* the release is one whose rules our tests exercise */
};

/* Judges by @release, as uname gives it, all that nothing better has settled. */
void quirks_assume(struct quirks *quirks, const char *release);
void quirks_learn(struct quirks *quirks, enum quirk quirk, bool holds, enum quirk_source source);
/* The same, for a stored one.  A name that we do not know is ignored. */
void quirks_learn_by_name(struct quirks *quirks, const char *name, bool holds, const char *source);

static inline bool quirks_consult(struct quirks *quirks, enum quirk quirk)
{
	quirks->of[quirk].consulted = true;
	return quirks->of[quirk].holds != quirks->of[quirk].reversed;
}

/* Whether some rule has gone by @quirk, although only the release suggests it. */
static inline bool quirks_may_mislead(const struct quirks *quirks, enum quirk quirk)
{
	return quirks->of[quirk].consulted && quirks->of[quirk].source == QUIRK_BY_RELEASE;
}

/* To try what would follow.  A second call undoes it. */
static inline void quirks_reverse(struct quirks *quirks, enum quirk quirk)
{
	quirks->of[quirk].reversed ^= true;
}

const char *quirk_name(enum quirk quirk);
const char *quirk_source_name(enum quirk_source source);
