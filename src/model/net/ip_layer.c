// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/ip_layer.h"

#include <sys/param.h>

#include "model/net/index.h"

#define ARP_IGNORE_OTHER_DEVICES 1
#define ARP_IGNORE_OTHER_SUBNETS 2
#define ARP_IGNORE_ALL 8

struct flow ip_flow_from(const struct device *dev, struct flow flow)
{
	flow.iif = (device_vrf(dev) ?: dev)->ifindex;
	flow.oif = 0;
	return flow;
}

const struct route_answer *ip_route_from(const struct device *dev, const struct flow *flow)
{
	const struct flow received = ip_flow_from(dev, *flow);

	return facts_route(dev->netns, &received)->at;
}

bool ip_forwards(const struct device *dev, uint8_t family)
{
	facts_of_netns(dev->netns, TOPIC_SETTINGS);
	if (family == AF_INET)
		return dev->link.ip.forwards_ipv4;
	return dev->netns->routing.all.forwards_ipv6 || dev->link.ip.forwards_ipv6;
}

bool ip_is_addressed(const struct device *dev, uint8_t family)
{
	facts_of_addresses(dev->netns, family);

	AUTO_SIFTED(addresses) = index_addresses_on(dev->netns, dev->ifindex);
	sifted_for_each(own_address, own, &addresses)
		if (own->address.family == family && !address_needs_zone(&own->address))
			return true;
	return false;
}

static bool is_proxied(const struct device *dev, const struct address *address)
{
	vec_for_each(proxied, &dev->netns->routing.proxied)
		if ((!proxied->ifindex || proxied->ifindex == dev->ifindex) &&
		    address_equal(&proxied->address, address))
			return true;
	return false;
}

/* arp_ignore() and ndisc_recv_ns(), for an address that the namespace takes as its own */
static bool answers_for_own(const struct device *dev, const struct address *address)
{
	const struct routing *routing = &dev->netns->routing;
	const uint8_t ignore = MAX(routing->all.arp_ignore, dev->link.ip.arp_ignore);
	const bool ipv4 = address->family == AF_INET;

	if (ipv4 && ignore != ARP_IGNORE_OTHER_DEVICES && ignore != ARP_IGNORE_OTHER_SUBNETS)
		return ignore != ARP_IGNORE_ALL;
	facts_of_addresses(dev->netns, address->family);
	/* An IPv6 address that no device has is an anycast one. */
	return netns_has_address(dev->netns, address, dev->ifindex) ||
	       (!ipv4 && !address_needs_zone(address) &&
		!netns_has_address(dev->netns, address, 0));
}

/* arp_process() and ndisc_recv_ns() */
bool ip_answers_for(const struct device *dev, const struct address *address)
{
	const bool forwards = ip_forwards(dev, address->family);
	const struct route_answer *hop = ip_route_from(dev, &(struct flow){ .to = *address });
	const struct ip_settings *all = &dev->netns->routing.all, *own = &dev->link.ip;

	if (hop->local || address_needs_zone(address))
		return answers_for_own(dev, address);
	if (address->family == AF_INET6)
		return forwards && (own->proxies_ndp || all->proxies_ndp) &&
		       is_proxied(dev, address);
	return forwards && (own->proxies_arp || all->proxies_arp || is_proxied(dev, address)) &&
	       hop->ifindex && hop->ifindex != dev->ifindex;
}

bool ip_may_proxy(const struct device *dev)
{
	const struct routing *routing = &dev->netns->routing;

	facts_of_netns(dev->netns, TOPIC_SETTINGS);
	return dev->link.ip.proxies_arp || routing->all.proxies_arp || routing->proxied.len;
}
