// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/tables.h"

#include <errno.h>
#include <linux/if_bridge.h>
#include <linux/neighbour.h>
#include <linux/rtnetlink.h>

#include "kernel/compat.h"
#include "kernel/netlink.h"
#include "kernel/route.h"

#define NUD_USABLE (NUD_PERMANENT | NUD_NOARP | NUD_REACHABLE | NUD_PROBE | NUD_STALE | NUD_DELAY)

/* An RTM_NEWNEIGH. */
struct entry {
	const struct ndmsg *header;
	const struct nlattr *attrs[NEIGHBOUR_ATTR_NH_ID + 1];
	struct hw_address mac;
};

static bool parse_entry(const struct nlmsghdr *message, struct entry *entry)
{
	entry->header = attr_message_header(message, sizeof(*entry->header));
	if (message->nlmsg_type != RTM_NEWNEIGH || !entry->header)
		return false;
	attr_parse_message(message, sizeof(*entry->header), entry->attrs);
	entry->mac = attr_hw_address(entry->attrs[NDA_LLADDR]);
	return entry->mac.len;
}

static struct nlmsghdr *start(struct netlink_request *request, uint16_t flags, uint8_t family,
			      uint32_t ifindex)
{
	struct nlmsghdr *message =
		netlink_start(request, RTM_GETNEIGH, flags, sizeof(struct ndmsg));
	struct ndmsg *header = mnl_nlmsg_get_payload(message);

	header->ndm_family = family;
	header->ndm_ifindex = (int)ifindex;
	return message;
}

/* A device that has just gone has no entries. */
static int talk(struct host *host, const struct netns *ns, struct nlmsghdr *message,
		netlink_handler *handler, void *context, struct error *err)
{
	if (host_ask(host, ns, message, handler, context, err) && err->errnum != ENOENT &&
	    err->errnum != ENODEV && err->errnum != EAFNOSUPPORT && err->errnum != EINVAL)
		return fail_prefix(err, "cannot read a neighbour or forwarding table");
	return 0;
}

static void on_neighbour(const struct nlmsghdr *message, void *mac)
{
	struct entry entry;

	if (parse_entry(message, &entry) && (entry.header->ndm_state & NUD_USABLE))
		*(struct hw_address *)mac = entry.mac;
}

int tables_ask_neighbour(struct host *host, struct netns *ns, const struct question *question,
			 struct hw_address *mac, struct error *err)
{
	const struct address *address = &question->flow.to;
	struct netlink_request request;
	struct nlmsghdr *message = start(&request, 0, address->family, question->ifindex);

	mnl_attr_put(message, NDA_DST, address_len(address), address->bytes);
	return talk(host, ns, message, on_neighbour, mac, err);
}

/* A permanent entry is an address of the host's own. */
static uint32_t port_of(const struct entry *entry)
{
	return entry->header->ndm_state & NUD_PERMANENT ? attr_u32(entry->attrs[NDA_MASTER])
							: (uint32_t)entry->header->ndm_ifindex;
}

static void on_port(const struct nlmsghdr *message, void *port)
{
	struct entry entry;

	if (parse_entry(message, &entry))
		*(uint32_t *)port = port_of(&entry);
}

int tables_ask_port(struct host *host, struct netns *ns, const struct question *question,
		    uint32_t *port, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = start(&request, 0, AF_BRIDGE, 0);

	mnl_attr_put_u32(message, NDA_MASTER, question->ifindex);
	mnl_attr_put(message, NDA_LLADDR, question->mac.len, question->mac.bytes);
	if (question->vid)
		mnl_attr_put_u16(message, NDA_VLAN, question->vid);
	return talk(host, ns, message, on_port, port, err);
}

struct listening {
	const struct hw_address *mac;
	bool *listens;
};

static void on_own_address(const struct nlmsghdr *message, void *context)
{
	const struct listening *listening = context;
	struct entry entry;

	if (parse_entry(message, &entry) && (entry.header->ndm_state & NUD_PERMANENT) &&
	    hw_address_equal(&entry.mac, listening->mac))
		*listening->listens = true;
}

/* ndo_dflt_fdb_dump() */
int tables_ask_listens(struct host *host, const struct device *lower, const struct hw_address *mac,
		       bool *listens, struct error *err)
{
	struct netlink_request request;

	*listens = false;
	return talk(host, lower->netns, start(&request, NLM_F_DUMP, AF_BRIDGE, lower->ifindex),
		    on_own_address, &(struct listening){ mac, listens }, err);
}

static void on_bridge_port(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[IFLA_AF_SPEC + 1], *each = NULL;
	struct netns *ns = context;
	uint16_t first = 0;

	if (!header || message->nlmsg_type != RTM_NEWLINK)
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	while ((each = attr_next(attrs[IFLA_AF_SPEC], each))) {
		struct bridge_vlan_info info;

		if (mnl_attr_get_type(each) != IFLA_BRIDGE_VLAN_INFO)
			continue;
		attr_copy(each, &info, sizeof(info));
		if (!(info.flags & BRIDGE_VLAN_INFO_RANGE_END))
			first = info.vid;
		if (!(info.flags & BRIDGE_VLAN_INFO_RANGE_BEGIN))
			vec_push(&ns->vlans,
				 (struct vlan_range){ header->ifi_index, first, info.vid,
						      info.flags & BRIDGE_VLAN_INFO_PVID,
						      info.flags & BRIDGE_VLAN_INFO_UNTAGGED });
	}
}

int tables_collect_vlans(struct host *host, struct netns *ns, struct error *err)
{
	struct host_netns *side = host_side(host, ns);
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, RTM_GETLINK, NLM_F_DUMP, sizeof(struct ifinfomsg));
	struct ifinfomsg *header = mnl_nlmsg_get_payload(message);

	if (side->has_bridge_vlans)
		return 0;
	side->has_bridge_vlans = true;
	header->ifi_family = AF_BRIDGE;
	mnl_attr_put_u32(message, IFLA_EXT_MASK, RTEXT_FILTER_BRVLAN_COMPRESSED);
	if (talk(host, ns, message, on_bridge_port, ns, err))
		return -1;
	netns_sort_vlans(ns);
	return 0;
}

/* An entry that names a nexthop group, whose members take another request. */
struct grouped {
	struct device *dev;
	struct remote remote;
	uint32_t nexthop_id;
};

struct remote_reading {
	struct netns *ns;
	const char *kind;
	struct VEC(struct grouped) grouped;
};

static bool awaits_remotes(const struct device *dev, const char *kind)
{
	return streq(dev->link.kind, kind) && !dev->link.details.remotes_read;
}

static void on_remote(const struct nlmsghdr *message, void *context)
{
	struct remote_reading *reading = context;
	struct remote remote;
	struct entry entry;
	struct device *dev;

	if (!parse_entry(message, &entry) || entry.attrs[NDA_MASTER])
		return;
	dev = netns_find_ifindex(reading->ns, entry.header->ndm_ifindex);
	if (!dev || !awaits_remotes(dev, reading->kind))
		return;
	remote = (struct remote){
		attr_address(entry.attrs[NDA_DST]), ntohs(attr_u16(entry.attrs[NDA_PORT])),
		attr_u32(entry.attrs[NDA_IFINDEX]), dev->link.tunnel.checksum,
		.has_own_id = entry.attrs[NDA_VNI], .mac = entry.mac
	};
	if (entry.attrs[NEIGHBOUR_ATTR_NH_ID])
		vec_push(&reading->grouped,
			 (struct grouped){ dev, remote,
					   attr_u32(entry.attrs[NEIGHBOUR_ATTR_NH_ID]) });
	else if (!address_is_any(&remote.address))
		vec_push(&dev->remotes, remote);
}

static int add_group(struct host *host, const struct grouped *grouped, struct error *err)
{
	CLEANUP(routing_free) struct routing members = { 0 };
	struct remote remote = grouped->remote;

	vec_push(&members.routes,
		 (struct route){ .nexthop_id = grouped->nexthop_id, .answer.result = ROUTE_FOUND });
	if (route_resolve_nexthops(host, grouped->dev->netns, &members, err))
		return -1;
	vec_for_each(member, &members.routes) {
		remote.address = member->answer.gateway;
		if (remote.address.family)
			vec_push(&grouped->dev->remotes, remote);
	}
	return 0;
}

int tables_collect_remotes(struct host *host, struct device *vxlan, struct error *err)
{
	struct remote_reading reading = { vxlan->netns, .kind = vxlan->link.kind };
	struct netlink_request request;
	bool all;
	int result;

	if (vxlan->link.details.remotes_read)
		return 0;
	all = host_takes_all(&host_side(host, vxlan->netns)->remote_dumps);
	result = talk(host, vxlan->netns,
		      start(&request, NLM_F_DUMP, AF_BRIDGE, all ? 0 : vxlan->ifindex), on_remote,
		      &reading, err);
	vec_for_each(grouped, &reading.grouped)
		result = result ?: add_group(host, grouped, err);
	vec_free(&reading.grouped);
	vxlan->link.details.remotes_read = true;
	if (all)
		vec_for_each(dev, &vxlan->netns->devices)
			(*dev)->link.details.remotes_read |= awaits_remotes(*dev, reading.kind);
	return result;
}

static void on_any_neighbour(const struct nlmsghdr *message, void *context)
{
	struct netns *ns = context;
	struct neighbour neighbour;
	struct entry entry;

	if (!parse_entry(message, &entry) || !(entry.header->ndm_state & NUD_USABLE))
		return;
	neighbour = (struct neighbour){ entry.header->ndm_ifindex,
					attr_address(entry.attrs[NDA_DST]), entry.mac };
	if (neighbour.address.family && !address_is_group(&neighbour.address))
		vec_push(&ns->neighbours, neighbour);
}

static void on_bridge_entry(const struct nlmsghdr *message, void *context)
{
	struct netns *ns = context;
	struct entry entry;

	if (parse_entry(message, &entry) && entry.attrs[NDA_MASTER])
		vec_push(&ns->bridge_entries,
			 (struct bridge_entry){ attr_u32(entry.attrs[NDA_MASTER]), port_of(&entry),
						entry.mac, attr_u16(entry.attrs[NDA_VLAN]) });
}

int tables_collect_all(struct host *host, struct netns *ns, struct error *err)
{
	struct netlink_request request;
	bool has_switch = false;

	if (talk(host, ns, start(&request, NLM_F_DUMP, AF_UNSPEC, 0), on_any_neighbour, ns, err))
		return -1;
	vec_for_each(dev, &ns->devices)
		has_switch |= (*dev)->kind->ops->choose_port != NULL;
	if (!has_switch)
		return 0;
	return talk(host, ns, start(&request, NLM_F_DUMP, AF_BRIDGE, 0), on_bridge_entry, ns, err);
}
