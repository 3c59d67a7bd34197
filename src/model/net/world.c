// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/world.h"

#include <stdio.h>

struct netns *world_add_netns(struct world *world, const char *name)
{
	struct netns *ns = xcalloc(1, sizeof(*ns));

	if (!world->provider) {
		world->provider = xcalloc(1, sizeof(*world->provider));
		world->provider->facts = (struct hash){ .key_size = sizeof(struct question),
							.value_size = sizeof(struct fact *) };
	}
	vec_push(&world->namespaces, ns);
	ns->world = world;
	ns->id = (uint32_t)world->namespaces.len - 1;
	ns->name = name ? xstrdup(name) : NULL;
	return ns;
}

struct left_out left_out_new(const char *name, enum barrier barrier)
{
	struct left_out entry = { .barrier = (uint8_t)barrier };

	snprintf(entry.name, sizeof(entry.name), "%s", name);
	return entry;
}

/*
 * An open-addressed table, at most half full.  Nothing is ever removed from it.  The address of
 * @ns differs from run to run, so that no snapshot can hold ifindexes that were chosen to collide.
 */
static struct device **ifindex_slot(const struct netns *ns, uint32_t ifindex)
{
	const uint64_t golden = UINT64_C(0x9e3779b97f4a7c15);
	const uint64_t mixed = (ifindex + (uintptr_t)ns) * golden;
	size_t at = (size_t)(((mixed ^ mixed >> 32) * golden) >> 32);

	for (;; at++) {
		struct device **slot = &ns->by_ifindex[at & (ns->by_ifindex_size - 1)];

		if (!*slot || (*slot)->ifindex == ifindex)
			return slot;
	}
}

static void grow_ifindex_table(struct netns *ns)
{
	size_t size = ns->by_ifindex_size ? 4 * ns->by_ifindex_size : 16;
	struct device **table = xcalloc(size, sizeof(*table));

	free(ns->by_ifindex);
	ns->by_ifindex = table;
	ns->by_ifindex_size = size;
	vec_for_each(dev, &ns->devices)
		*ifindex_slot(ns, (*dev)->ifindex) = *dev;
}

struct device *netns_add_device(struct netns *ns, uint32_t ifindex)
{
	struct device *dev = ns->by_ifindex ? *ifindex_slot(ns, ifindex) : NULL;

	if (dev)
		return dev;
	if (2 * ns->devices.len >= ns->by_ifindex_size)
		grow_ifindex_table(ns);
	dev = xcalloc(1, sizeof(*dev));
	dev->netns = ns;
	dev->id = (uint32_t)ns->world->devices.len;
	dev->ifindex = ifindex;
	dev->kind = &kind_unknown;
	vec_push(&ns->world->devices, dev);
	vec_push(&ns->devices, dev);
	*ifindex_slot(ns, ifindex) = dev;
	return dev;
}

struct device *netns_find_ifindex(const struct netns *ns, uint32_t ifindex)
{
	struct device *dev = ns && ns->by_ifindex ? *ifindex_slot(ns, ifindex) : NULL;

	return dev && !dev->gone ? dev : NULL;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct name_entry *)a)->name, ((const struct name_entry *)b)->name);
}

struct device *netns_find_name(const struct netns *ns, const char *name)
{
	const struct name_entry key = { .name = name }, *found = NULL;

	if (ns->by_name.len)
		found = bsearch(&key, ns->by_name.at, ns->by_name.len, sizeof(key), compare_names);
	return found && !found->dev->gone ? found->dev : NULL;
}

static int compare_peers(const void *left, const void *right)
{
	const struct peer_netns *a = left, *b = right;

	return (a->nsid > b->nsid) - (a->nsid < b->nsid);
}

struct netns *netns_peer(const struct netns *ns, uint32_t nsid)
{
	const struct peer_netns key = { .nsid = nsid }, *found = NULL;

	if (ns->peers.len)
		found = bsearch(&key, ns->peers.at, ns->peers.len, sizeof(key), compare_peers);
	return found ? ns->world->namespaces.at[found->id] : NULL;
}

void netns_set_peer(struct netns *ns, uint32_t nsid, const struct netns *peer)
{
	const struct peer_netns entry = { nsid, peer->id };
	size_t at = ns->peers.len;

	while (at && ns->peers.at[at - 1].nsid > nsid)
		at--;
	if (at && ns->peers.at[at - 1].nsid == nsid) {
		ns->peers.at[at - 1] = entry;
		return;
	}
	vec_push(&ns->peers, entry);
	memmove(&ns->peers.at[at + 1], &ns->peers.at[at], (ns->peers.len - 1 - at) * sizeof(entry));
	ns->peers.at[at] = entry;
}

struct netns *link_netns(const struct device *dev)
{
	return dev->link.foreign ? netns_peer(dev->netns, dev->link.nsid) : dev->netns;
}

static int compare_vlans(const void *left, const void *right)
{
	const struct vlan_range *a = left, *b = right;

	if (a->ifindex != b->ifindex)
		return a->ifindex < b->ifindex ? -1 : 1;
	return a->first - b->first;
}

void netns_sort_vlans(struct netns *ns)
{
	vec_sort(&ns->vlans, compare_vlans);
}

const struct vlan_range *device_find_vlan(const struct device *port, uint16_t vid)
{
	const struct vlan_range *ranges = port->netns->vlans.at;
	const size_t count = port->netns->vlans.len;
	size_t at = 0;

	for (size_t end = count; at < end;) {
		const size_t middle = at + (end - at) / 2;

		if (ranges[middle].ifindex < port->ifindex)
			at = middle + 1;
		else
			end = middle;
	}
	for (; at < count && ranges[at].ifindex == port->ifindex; at++)
		if (vid ? vid >= ranges[at].first && vid <= ranges[at].last : ranges[at].is_pvid)
			return &ranges[at];
	return NULL;
}

const struct device *device_vrf(const struct device *dev)
{
	if (dev && !dev->link.vrf_table)
		dev = netns_find_ifindex(dev->netns, dev->link.master);
	return dev && dev->link.vrf_table ? dev : NULL;
}

void netns_index(struct netns *ns)
{
	vec_sort(&ns->peers, compare_peers);
	netns_sort_vlans(ns);
	devices_sort(&ns->devices);
	ns->by_name.len = 0;
	vec_for_each(dev, &ns->devices) {
		if ((*dev)->gone)
			continue;
		vec_push(&ns->by_name, (struct name_entry){ (*dev)->name, *dev });
		vec_for_each(name, &(*dev)->alt_names)
			vec_push(&ns->by_name, (struct name_entry){ *name, *dev });
	}
	vec_sort(&ns->by_name, compare_names);
}

void netns_drop_indexes(struct netns *ns)
{
	for (size_t i = 0; ns->indexes && i < INDEXED_COUNT; i++)
		sieve_free(&ns->indexes[i].sieve);
	free(ns->indexes);
	ns->indexes = NULL;
}

static void provider_free(struct provider *provider)
{
	for (size_t i = 0; i < provider->facts.count; i++) {
		struct fact **fact = hash_value(&provider->facts, i);

		if (*fact) {
			vec_free(&(*fact)->hops);
			vec_free(&(*fact)->services);
			vec_free(&(*fact)->other_flows);
		}
		free(*fact);
	}
	hash_free(&provider->facts);
	free(provider);
}

void world_free(struct world *world)
{
	vec_for_each(dev, &world->devices) {
		strings_free(&(*dev)->alt_names);
		vec_free(&(*dev)->qdiscs);
		vec_free(&(*dev)->filters);
		vec_free(&(*dev)->filter_parents);
		vec_free(&(*dev)->port_table.ports);
		vec_free(&(*dev)->remotes);
		vec_free(&(*dev)->underlays);
		devices_free(&(*dev)->lowers);
		devices_free(&(*dev)->uppers);
		free(*dev);
	}
	vec_for_each(ns, &world->namespaces) {
		devices_free(&(*ns)->devices);
		vec_free(&(*ns)->peers);
		vec_free(&(*ns)->by_name);
		netns_drop_indexes(*ns);
		routing_free(&(*ns)->routing);
		vec_free(&(*ns)->neighbours);
		vec_free(&(*ns)->bridge_entries);
		vec_free(&(*ns)->vlans);
		devices_free(&(*ns)->tunnels.udp);
		devices_free(&(*ns)->tunnels.cards);
		free((*ns)->by_ifindex);
		free((*ns)->name);
		free(*ns);
	}
	devices_free(&world->devices);
	vec_free(&world->namespaces);
	vec_free(&world->left_out);
	vec_free(&world->symptoms);
	devices_free(&world->simulated);
	devices_free(&world->late);
	if (world->provider)
		provider_free(world->provider);
	world->provider = NULL;
}

known_set device_active(const struct device *dev)
{
	return known_of(device_catalog(dev), dev->features.active);
}

known_set device_offered(const struct device *dev)
{
	return known_of(device_catalog(dev), featset_or(dev->features.hw, dev->features.active));
}

known_set device_partial_features(const struct device *dev)
{
	if (dev->masks.known)
		return known_of(device_catalog(dev), dev->masks.gso_partial);
	return dev->kind->ops->partial_features;
}

static int compare_devices(const void *left, const void *right)
{
	const struct device *a = *(struct device *const *)left, *b = *(struct device *const *)right;

	if (a->netns != b->netns)
		return a->netns->id < b->netns->id ? -1 : 1;
	return (a->ifindex > b->ifindex) - (a->ifindex < b->ifindex);
}

void devices_sort(struct devices *devices)
{
	/* They usually arrive in order. */
	for (size_t i = 1; i < devices->len; i++) {
		if (compare_devices(&devices->at[i - 1], &devices->at[i]) > 0) {
			vec_sort(devices, compare_devices);
			return;
		}
	}
}
