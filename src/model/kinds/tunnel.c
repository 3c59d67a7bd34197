// SPDX-License-Identifier: GPL-2.0-or-later
/* vxlan, geneve, GRE and IP in IP: the headers that each adds, and the remotes that it sends to. */
#include "base/text.h"
#include "model/kinds/family.h"
#include "model/kinds/kinds.h"

#define ENCAP_LIMIT_OPTION 8
#define GUE_HEADER 4
#define GUE_REMCSUM_OPTION 8
#define UDP_TUNNEL_HEADER 8
#define GRE_HEADER 4
#define GRE_OPTION 4
#define ERSPAN_HEADERS 20 /* GRE with a sequence number, and the longer version of ERSPAN */

static enum way_down way_down(const struct device *dev)
{
	const struct tunnel *tunnel = &dev->link.tunnel;

	if (dev->underlays.len)
		return WAY_KNOWN;
	if (!dev->lowers.len || tunnel->metadata || route_is_undecided(&tunnel->route))
		return WAY_UNDERLAY_UNSURE;
	return WAY_KNOWN;
}

/* gro_cells_receive() merges anew after decapsulation. */
enum gro_site tunnel_gro_site(const struct device *dev)
{
	return dev->kind->lacks_cells ? GRO_SITE_NONE : GRO_SITE_HERE;
}

static bool answers_to(UNUSED const struct device *dev, const char *alias)
{
	return word_eq(alias, "tunnel");
}

static bool runs_over_ipv6(const struct device *dev, const struct remote *remote)
{
	if (remote->address.family)
		return remote->address.family == AF_INET6;
	return device_tunnels_over_ipv6(dev);
}

/* All that @dev puts between the outer IP header and the packet, but for its kind's own header. */
static uint32_t common_overhead(const struct device *dev)
{
	const struct tunnel *tunnel = &dev->link.tunnel;
	uint32_t size = 0;

	if (tunnel->encap_limit)
		size += ENCAP_LIMIT_OPTION;
	if (tunnel->fou || tunnel->gue)
		size += UDP_HEADER;
	if (tunnel->gue)
		size += GUE_HEADER + (tunnel->remote_checksum ? GUE_REMCSUM_OPTION : 0);
	return size + packet_link_header(dev);
}

static void add_types(const struct tunnel *tunnel, struct packet *packet, enum gso_type type)
{
	/*
	 * A packet that is encapsulated already gets here whole only through GSO partial, which
	 * finishes its tunnel headers: udp_tunnel_handle_partial().
	 */
	if (packet->encapsulated)
		packet->types &= ~(packet_encapsulating_types() | BIT(GSO_PARTIAL));
	packet->types |= BIT(type);
	if (tunnel->fou || tunnel->gue)
		packet->types |= BIT(tunnel->encap_checksum ? GSO_UDP_TUNNEL_CSUM : GSO_UDP_TUNNEL);
	/* Only a pending checksum can be left to the other end, and list GRO leaves none. */
	if (tunnel->remote_checksum && !(packet->types & BIT(GSO_FRAGLIST)))
		packet->types |= BIT(GSO_TUNNEL_REMCSUM);
}

/* @type is what the kind passes to iptunnel_handle_offloads(), and @header the size of its own. */
static void encapsulate(const struct device *dev, const struct remote *remote,
			struct packet *packet, enum gso_type type, uint32_t header)
{
	const struct tunnel *tunnel = &dev->link.tunnel;

	if (packet->types)
		add_types(tunnel, packet, type);
	packet->tunnel_port = dev->kind->ops->over_udp ? remote->port ?: tunnel->port : 0;
	packet->ipv6 = runs_over_ipv6(dev, remote);
	packet->headers +=
		(packet->ipv6 ? IPV6_HEADER : IPV4_HEADER) + common_overhead(dev) + header;
	while (packet_is_tagged(packet)) {
		packet->headers += TAG_SIZE;
		packet_pop_tag(packet);
	}
	packet->encapsulated = packet->routed = true;
}

static void wrap_udp(const struct device *dev, const struct remote *remote, struct packet *packet)
{
	encapsulate(dev, remote, packet, remote->checksum ? GSO_UDP_TUNNEL_CSUM : GSO_UDP_TUNNEL,
		    UDP_HEADER + UDP_TUNNEL_HEADER);
}

/* udp_set_len() */
static bool carries_big(const struct device *dev)
{
	return device_has_quirk(dev, QUIRK_BIG_UDP_TUNNELS);
}

/* A bound vxlan takes its lower device's tso_max_size, whether or not it can use that. */
static void witness(const struct device *dev, struct quirks *quirks)
{
	if (dev->link.lower || dev->link.tso_max_size <= LEGACY_MAX_SIZE)
		return;
	quirks_learn(quirks, QUIRK_BIG_UDP_TUNNELS, true, QUIRK_OBSERVED);
	quirks_learn(quirks, QUIRK_JUMBO_HEADER, false, QUIRK_OBSERVED);
}

static void wrap_gre(const struct device *dev, const struct remote *remote, struct packet *packet)
{
	const struct tunnel *tunnel = &dev->link.tunnel;
	const uint32_t options = remote->checksum + tunnel->key + tunnel->sequence;

	encapsulate(dev, remote, packet, remote->checksum ? GSO_GRE_CSUM : GSO_GRE,
		    dev->kind->own_header ?: GRE_HEADER + GRE_OPTION * options);
}

/* The type is named after the outer family. */
static void wrap_ip(const struct device *dev, const struct remote *remote, struct packet *packet)
{
	encapsulate(dev, remote, packet, dev->kind->over_ipv6 ? GSO_IPXIP6 : GSO_IPXIP4, 0);
}

struct remote tunnel_own_remote(const struct device *tunnel)
{
	return (struct remote){ tunnel->link.tunnel.remote,
				.checksum = tunnel->link.tunnel.checksum };
}

/* A tunnel under FOU or GUE is routed by its own protocol, before UDP wraps it. */
struct flow tunnel_flow(const struct device *tunnel, const struct remote *remote)
{
	const struct tunnel *own = &tunnel->link.tunnel;
	struct flow flow = { remote->address, .of_tunnel = true,
			     .oif = remote->ifindex ?: tunnel->link.lower };

	if (own->local.family == remote->address.family && !address_is_any(&own->local))
		flow.from = own->local;
	if (tunnel->kind->ops->over_udp) {
		flow.protocol = IPPROTO_UDP;
		flow.port = remote->port ?: own->port;
	} else {
		flow.has_mark = true;
		flow.mark = own->mark;
	}
	return flow;
}

void tunnel_route(struct stepper *s, const struct position *outer, const struct flow *flow)
{
	struct position next = *outer;

	next.flow = *flow;
	next.packet.wrapped = true;
	next.tunnel = outer->dev;
	next.nesting++;
	next.netns = link_netns(outer->dev);
	next.reach = (struct reach){ REACH_REMOTE, .address = flow->to };
	if (next.netns)
		step_to(s, &next, STAGE_ROUTE, NULL);
	else
		step_end(s, outer, END_NETNS_UNSEEN, outer->dev);
}

static struct position wrap(const struct position *at, const struct remote *remote)
{
	const struct kind_ops *ops = at->dev->kind->ops;
	const struct tunnel *tunnel = &at->dev->link.tunnel;
	struct position outer = *at;

	ops->wrap(at->dev, remote, &outer.packet);
	/* skb_tunnel_check_pmtu() turns back only what was bridged, and may not be fragmented. */
	outer.packet.may_fragment =
		ops->over_udp && !outer.packet.ipv6 && !tunnel->sets_df &&
		(at->packet.may_fragment || !(at->was_bridged || tunnel->inherits_df));
	outer.packet.lacks_ttl = at->encap.lacks_ttl && at->dev->kind->has_no_default_ttl &&
				 at->dev->link.tunnel.metadata;
	outer.packet.inner = 0;
	outer.frame = (struct link_frame){ 0 };
	outer.doubts &= ~DOUBT_PORT;
	outer.encap = (struct route_encap){ 0 };
	return outer;
}

static void send_to(struct stepper *s, const struct position *at, const struct remote *remote)
{
	struct position outer = wrap(at, remote);
	struct flow flow = tunnel_flow(at->dev, remote);

	outer.packet.inner = remote->has_own_id ? 0 : step_wrap(s, at);
	if (outer.packet.lacks_ttl)
		NOTE(s->notes, NOTE_LACKS_TTL, .dev = at->dev);
	if (!flow.has_mark) {
		flow.has_mark = at->flow.has_mark;
		flow.mark = at->flow.mark;
	}
	tunnel_route(s, &outer, &flow);
}

static bool is_same(const struct remote *a, const struct remote *b)
{
	return address_equal(&a->address, &b->address) && a->ifindex == b->ifindex &&
	       a->port == b->port && a->checksum == b->checksum;
}

static size_t send_to_entries(struct stepper *s, const struct position *at,
			      const struct hw_address *mac)
{
	size_t count = 0;

	vec_for_each(remote, &at->dev->remotes) {
		if (mac ? hw_address_equal(&remote->mac, mac) : hw_address_is_any(&remote->mac)) {
			send_to(s, at, remote);
			count++;
		}
	}
	return count;
}

/* vxlan_xmit() */
static void send_by_table(struct stepper *s, const struct position *at)
{
	struct position flooded = *at;

	if (at->frame.addressing == FRAME_ADDRESSED && send_to_entries(s, at, &at->frame.mac))
		return;
	flooded.frame.is_copy = true;
	if (!send_to_entries(s, &flooded, NULL))
		step_end(s, at, END_NO_REMOTE_FOR_FRAME, at->dev);
}

/* Remotes that are reached alike fare alike, so one of each sort stands for them all. */
static bool send_to_any(struct stepper *s, const struct position *at)
{
	const struct underlay *previous = NULL;

	vec_for_each(underlay, &at->dev->underlays) {
		if (!previous || !is_same(&previous->remote, &underlay->remote))
			send_to(s, at, &underlay->remote);
		previous = underlay;
	}
	if (previous && (at->dev->link.tunnel.metadata || at->dev->kind->remote_is_gateway) &&
	    address_is_any(&at->dev->link.tunnel.remote))
		NOTE(s->notes, NOTE_UNDERLAY_BY_ROUTES, .dev = at->dev);
	return previous;
}

static void send_without_remote(struct stepper *s, const struct position *at)
{
	const struct remote none = tunnel_own_remote(at->dev);
	struct position outer = wrap(at, &none);
	struct device *dev = at->dev;

	if (dev->link.tunnel.metadata) {
		step_end(s, &outer, END_METADATA, dev);
	} else if (!s->about_stack && !netns_has_tables(dev->netns)) {
		step_end(s, &outer, END_UNRECORDED, dev);
	} else if (!s->about_stack && dev->link.details.remotes_read) {
		step_end(s, &outer, END_NO_REMOTE_FOR_FRAME, dev);
	} else if (dev->link.lower) {
		if (dev->lowers.len)
			NOTE(s->notes, NOTE_UNDERLAY_BOUND, .dev = dev);
		outer.tunnel = dev;
		outer.nesting++;
		step_down(s, &outer);
	} else {
		step_end(s, &outer, link_netns(dev) ? END_NO_REMOTE : END_NETNS_UNSEEN, dev);
	}
}

/* The remote that the route has named for this one packet; its address is none otherwise. */
static struct remote named_by_route(const struct stepper *s, const struct position *at)
{
	const struct device *dev = at->dev;

	if (dev->link.tunnel.metadata)
		return (struct remote){ at->encap.remote, .checksum = at->encap.checksum };
	if (!s->about_stack && dev->kind->remote_is_gateway &&
	    address_is_any(&dev->link.tunnel.remote) && at->frame.next_hop.family == AF_INET)
		return (struct remote){ .address = at->frame.next_hop };
	return (struct remote){ 0 };
}

/* Whether tables that are fetched already, or the link itself, name the remotes for this frame. */
static bool send_directly(struct stepper *s, const struct position *at)
{
	const struct device *dev = at->dev;
	const struct remote own = tunnel_own_remote(dev);
	const enum addressing addressing = at->frame.addressing;

	if (dev->link.tunnel.metadata && !at->encap.present) {
		if (s->about_stack)
			return false;
		send_without_remote(s, at);
	} else if (dev->remotes.len) {
		if (addressing != FRAME_ADDRESSED && addressing != FRAME_FOR_GROUP)
			return false;
		send_by_table(s, at);
	} else {
		if (s->about_stack || dev->link.tunnel.metadata || address_is_any(&own.address))
			return false;
		send_to(s, at, &own);
	}
	return true;
}

static void send_on(struct stepper *s, const struct position *at)
{
	const struct device *dev = at->dev;
	const struct remote named = named_by_route(s, at), own = tunnel_own_remote(dev);

	if (named.address.family) {
		send_to(s, at, &named);
		return;
	}
	if ((at->doubts & DOUBT_PORT) && dev->link.tunnel.metadata) {
		send_without_remote(s, at);
		return;
	}
	if (send_directly(s, at))
		return;
	facts_of_device(dev, TOPIC_UNDERLAYS);
	if (send_to_any(s, at))
		return;
	if (address_is_any(&own.address) || dev->link.tunnel.metadata)
		send_without_remote(s, at);
	else
		send_to(s, at, &own);
}

#define TUNNEL_ROW .mask[MASK_ENCAPSULATED] = MASK_EVERYTHING, .refuses_stacked_tags = true

/* Only recent kernels let a tunnel offer tunnel types, and then through GSO partial. */
#define TUNNEL_OPS                                                                      \
	.has_underlay = true, .way_down = way_down, .partial_features = F_TUNNEL_TYPES, \
	.gro_site = tunnel_gro_site, .answers_to = answers_to, .send = send_on

static const struct kind_ops udp = {
	TUNNEL_OPS,	    .over_udp = true, .wrap = wrap_udp, .carries_big = carries_big,
	.witness = witness,
};
static const struct kind_ops gre = { TUNNEL_OPS, .wrap = wrap_gre };
static const struct kind_ops ip = { TUNNEL_OPS, .wrap = wrap_ip };

const struct kind tunnel_kinds[] = {
	{ "vxlan", &udp, TUNNEL_ROW, .mask[MASK_TAGGED] = MASK_PLAIN,
	  .is_upper_of_underlay = true },
	{ "geneve", &udp, TUNNEL_ROW, .hides_netns = true, .has_no_default_ttl = true },
	{ "gre", &gre, TUNNEL_ROW },
	{ "gretap", &gre, TUNNEL_ROW },
	{ "erspan", &gre, TUNNEL_ROW, .own_header = ERSPAN_HEADERS },
	{ "ip6gre", &gre, TUNNEL_ROW, .over_ipv6 = true },
	{ "ip6gretap", &gre, TUNNEL_ROW, .over_ipv6 = true },
	{ "ip6erspan", &gre, TUNNEL_ROW, .own_header = ERSPAN_HEADERS, .over_ipv6 = true },
	{ "ipip", &ip, TUNNEL_ROW, .remote_is_gateway = true },
	{ "sit", &ip, TUNNEL_ROW, .lacks_cells = true },
	{ "ip6tnl", &ip, TUNNEL_ROW, .over_ipv6 = true },
	{ 0 },
};
