// SPDX-License-Identifier: GPL-2.0-or-later
/* WireGuard, MACsec and xfrm devices.  Software encrypts one segment at a time. */
#include "model/kinds/family.h"

/* The data message's header, and its tag. */
#define WIREGUARD_OVERHEAD 32

static obstacle_set wireguard_obstacles(UNUSED const struct device *dev, UNUSED known_set off)
{
	return O(ENCRYPTION);
}

/* wg_allowedips_lookup_dst() */
static const struct remote *find_peer(const struct device *dev, const struct address *to)
{
	const struct remote *best = NULL;

	vec_for_each(peer, &dev->remotes)
		if (address_in_prefix(to, &peer->prefix, peer->prefix_len) &&
		    (!best || peer->prefix_len > best->prefix_len))
			best = peer;
	return best;
}

/* wg_xmit() */
static void wireguard_send(struct stepper *s, const struct position *at)
{
	const struct link_details *own = &at->dev->link.details;
	const struct remote *peer = find_peer(at->dev, &at->flow.to);
	struct position outer = *at;

	if (s->about_stack || !at->flow.to.family || !at->dev->link.details.remotes_read) {
		if (at->flow.to.family)
			NOTE(s->notes, NOTE_PEERS_UNREAD, .dev = at->dev);
		step_end(s, at, END_OPEN, at->dev);
		return;
	}
	if (!peer || !peer->address.family) {
		step_end(s, at, END_NO_PEER_FOR_PACKET, at->dev);
		return;
	}
	outer.packet.ipv6 = peer->address.family == AF_INET6;
	outer.packet.may_fragment = true;
	packet_flatten(&outer.packet, (outer.packet.ipv6 ? IPV6_HEADER : IPV4_HEADER) + UDP_HEADER +
					      WIREGUARD_OVERHEAD);
	NOTE(s->notes, NOTE_UNDERLAY_MOVED, .dev = at->dev);
	tunnel_route(s, &outer,
		     &(struct flow){ peer->address, .protocol = IPPROTO_UDP, .has_mark = true,
				     .source_port = own->listen_port, .port = peer->port,
				     .mark = own->mark });
}

/* macsec_fix_features() leaves it offloads only if the lower device encrypts. */
static obstacle_set macsec_obstacles(const struct device *dev, known_set off)
{
	return off && !dev->link.nic_encrypts ? O(ENCRYPTION) : 0;
}

static void macsec_send(struct stepper *s, const struct position *at)
{
	struct position next = *at;

	next.frame.is_encrypted = true;
	if (at->packet.in_pieces && !at->dev->link.nic_encrypts)
		packet_flatten(&next.packet, 0);
	step_down(s, &next);
}

static obstacle_set xfrm_obstacles(const struct device *dev, UNUSED known_set off)
{
	const struct netns *ns = link_netns(dev);

	if (ns)
		vec_for_each(state, &ns->routing.ipsec.states)
			if (state->offloaded && state->if_id == dev->link.tunnel.if_id)
				return O(OFFLOADED_IPSEC);
	return O(ENCRYPTION);
}

/* xfrmi_xmit2() */
static void xfrm_send(struct stepper *s, const struct position *at)
{
	struct position next = *at;

	next.netns = link_netns(at->dev);
	if (!at->flow.to.family || !next.netns || next.netns->routing.ipsec.unread ||
	    !netns_has_tables(next.netns)) {
		step_end(s, at, END_OPEN, at->dev);
		return;
	}
	packet_flatten(&next.packet, 0);
	next.packet.may_fragment = true;
	next.tunnel = at->dev;
	next.reach = (struct reach){ .how = REACH_REMOTE };
	step_to(s, &next, STAGE_ENCRYPT, NULL);
}

static const struct kind_ops wireguard = {
	.obstacles = wireguard_obstacles,
	.send = wireguard_send,
	.gro_site = tunnel_gro_site,
};
static const struct kind_ops macsec = {
	.has_lower = true,
	.way_down = stacked_way_down,
	.obstacles = macsec_obstacles,
	.send = macsec_send,
	.gro_site = tunnel_gro_site,
};
static const struct kind_ops xfrm = { .obstacles = xfrm_obstacles, .send = xfrm_send };

const struct kind crypto_kinds[] = {
	{ "wireguard", &wireguard, UNMASKED, .opaque = true, .hides_netns = true },
	{ "macsec", &macsec, UNMASKED, .opaque = true },
	{ "xfrm", &xfrm, UNMASKED, .opaque = true },
	{ 0 },
};
