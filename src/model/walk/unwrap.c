// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * STAGE_UNWRAP: a tunnel's packet has reached its far end on this machine, and the packet inside it
 * goes on.  Wherever it is not certain which device takes it, the way ends with the outer packet.
 */
#include "model/features/rules.h"
#include "model/net/ip_layer.h"
#include "model/walk/stages.h"

static bool allows(const struct address *own, const struct address *address)
{
	return address_is_any(own) || address_equal(own, address);
}

/* vxlan_rcv() and geneve_udp_encap_recv() */
static bool takes_udp(const struct device *dev, const struct device *sender,
		      const struct position *at)
{
	const struct tunnel *own = &dev->link.tunnel, *far = &sender->link.tunnel;
	const bool own_ipv6 = own->remote.family == AF_INET6 || own->local.family == AF_INET6;

	/* Its socket would have to be in the same vrf. */
	if (device_vrf(at->dev) || own->port != at->flow.port ||
	    (at->packet.ipv6 && !(at->packet.types & BIT(GSO_UDP_TUNNEL_CSUM)) &&
	     !own->takes_zero_checksum))
		return false;
	if (own->metadata)
		return true;
	return !far->metadata && own->id == far->id && own_ipv6 == at->packet.ipv6 &&
	       (streq(dev->kind->name, "vxlan") || address_equal(&own->remote, &at->flow.from));
}

/* ip_tunnel_lookup() */
static bool takes_ip(const struct device *dev, const struct device *sender,
		     const struct position *at)
{
	const struct tunnel *own = &dev->link.tunnel, *far = &sender->link.tunnel;

	return own->key == far->key && own->id == far->id && own->checksum == far->checksum &&
	       allows(&own->remote, &at->flow.from) && allows(&own->local, &at->flow.to);
}

/* NULL unless just one device here would take the packet of @sender. */
static struct device *find_far_end(const struct position *at, const struct device *sender)
{
	struct device *found = NULL;

	facts_of_device(at->dev, TOPIC_ALL_DEVICES);
	vec_for_each(each, &at->netns->devices) {
		struct device *dev = *each;

		if (dev->kind != sender->kind || dev->gone || dev->link.foreign ||
		    !link_is_up(&dev->link) || !dev->link.tunnel.is_plain ||
		    !(dev->kind->ops->over_udp ? takes_udp : takes_ip)(dev, sender, at))
			continue;
		if (found)
			return NULL;
		found = dev;
	}
	return found;
}

/* Whether the frame of @entry was certainly sent, and @dev is the one to judge it. */
static bool is_meant_for(const struct device *dev, const struct position *entry,
			 const struct position *at)
{
	const struct link_frame *frame = &entry->frame;
	const struct tunnel *own = &dev->link.tunnel;

	if (!packet_link_header(dev))
		return true;
	/* vxlan_set_mac() takes a frame from its own address for a loop. */
	if (hw_address_equal(&dev->link.address, &entry->dev->link.address))
		return false;
	if (frame->addressing == FRAME_ADDRESSED && !frame->is_copy)
		return true;
	/* A frame that other remotes may get too need not be wanted here. */
	if (dev->link.master)
		return false;
	if (frame->addressing != FRAME_UNRESOLVED)
		return hw_address_equal(&frame->mac, &dev->link.address);
	/* The neighbour's answer needs a way back. */
	return (own->metadata || address_equal(&own->remote, &at->flow.from)) &&
	       ip_answers_for(dev, &frame->next_hop);
}

/* iptunnel_pull_header().  The headers are those that went in, and the rest is as it has come. */
static struct packet unwrap(const struct packet *outer, struct packet inner)
{
	inner.in_pieces = outer->in_pieces;
	inner.linear = outer->linear;
	inner.uncounted = outer->uncounted;
	inner.size = outer->size;
	inner.segs = outer->segs;
	inner.may_have_socket = false;
	return inner;
}

void unwrap_step(struct stepper *s, const struct position *at)
{
	const struct position entry = s->wrapped.at[at->packet.inner - 1];
	const bool is_plain = entry.dev->link.tunnel.is_plain && !entry.packet.encapsulated &&
			      !address_is_group(&at->flow.to);
	struct device *dev = is_plain ? find_far_end(at, entry.dev) : NULL;
	struct position next = *at;

	if (!dev || !is_meant_for(dev, &entry, at)) {
		step_to(s, at, STAGE_SOCKET, at->dev);
		return;
	}
	facts_of_device(dev, TOPIC_DEVICE);
	next.packet = unwrap(&at->packet, entry.packet);
	next.packet.skipped_cells = gro_flags_of_device(dev) <= GRO_FLAGS_OFF;
	next.was_unwrapped = true;
	next.frame = entry.frame;
	next.flow = entry.flow;
	next.flow.has_mark = at->flow.has_mark;
	next.flow.mark = at->flow.mark;
	next.flow.lacks_hash = false;
	step_to(s, &next, next.packet.in_pieces ? STAGE_GRO : STAGE_INGRESS, dev);
}
