// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/crowd.h"

#include <sys/param.h>

#include "model/advice/path.h"

void traits_add(struct traits *traits, const void *bytes, size_t len)
{
	struct {
		uint64_t before;
		uint8_t bytes[sizeof(struct packet)];
	} key;

	traits->numbers->key_size = sizeof(key.before) + sizeof(key.bytes);
	traits->numbers->value_size = sizeof(traits->number);
	for (size_t done = 0, part; done < len; done += part) {
		uint64_t *number;

		part = MIN(len - done, sizeof(key.bytes));
		memset(&key, 0, sizeof(key));
		key.before = traits->number;
		memcpy(key.bytes, (const uint8_t *)bytes + done, part);
		number = hash_add(traits->numbers, &key);
		traits->number = *number = *number ?: traits->numbers->count;
	}
}

static bool minds_sources(const struct netns *ns)
{
	vec_for_each(route, &ns->routing.routes)
		if (route->source_len)
			return true;
	return ns->routing.ipsec.policies.len;
}

static uint32_t vrf_of(const struct hub *hub, const struct way_out *way)
{
	const struct device *vrf = way->dev->netns == hub->ns ? device_vrf(way->dev) : NULL;

	return vrf ? vrf->ifindex : 0;
}

/* A way whose end is in doubt, or that a router further on may change, is of another sort too. */
static void describe_way(struct traits *traits, const struct hub *hub, const struct way_out *way)
{
	const struct path_query query = {
		.netns = hub->ns,
		.flow = { way->to, .protocol = IPPROTO_TCP, .oif = vrf_of(hub, way) },
		.follow = FOLLOW_TO_END,
		.types = BIT(way->to.family == AF_INET6 ? GSO_TCPV6 : GSO_TCPV4),
		.ipv6 = way->to.family == AF_INET6
	};
	const struct netns *next = way->dev->netns != hub->ns
					   ? way->dev->netns
					   : ways_out_next_netns(hub->ns, way->route);
	const bool is_steered =
		next && (next->routing.custom_rules || next->routing.ipsec.policies.len);
	const struct packet packet = sizes_least(&query);
	CLEANUP(walker_free) struct walker walker = { .mode = WALK_MEASURING };
	const struct branches branches = walk_branches(&walker, &query, &packet);

	TRAITS_ADD(traits, way->to.family, (uint32_t)branches.extent.room, branches.extent.headers,
		   branches.trouble.ending, way->route->answer.mtu ?: way->dev->link.mtu,
		   way->route->answer.encap.present, query.flow.oif, is_steered ? next->id + 1 : 0,
		   ipsec_rule_on(&hub->ns->routing.ipsec, IPSEC_OUT, 0, &query.flow).effect);
}

static void sort_ways(struct hub *hub)
{
	CLEANUP(hash_free) struct hash numbers = { 0 };
	CLEANUP(hash_free) struct hash places = { sizeof(uint64_t), .value_size = sizeof(size_t) };

	vec_for_each(way, &hub->ways) {
		struct traits traits = { &numbers, (uint64_t)(way - hub->ways.at) };
		struct hub_sort *sort;
		size_t *place;

		if (hub->ways.len > WAYS_FOR_ALL) {
			traits.number = 0;
			describe_way(&traits, hub, &way->way);
		}
		place = hash_add(&places, &traits.number);
		way->is_first = !*place;
		if (way->is_first)
			vec_push(&hub->sorts, (struct hub_sort){ .first = way });
		*place = *place ?: hub->sorts.len;
		sort = &hub->sorts.at[*place - 1];
		if (!sort->other && way->home != sort->first->home)
			sort->other = way;
		sieve_add(&hub->by_home, way->home->id, SIEVE_NONE, SIEVE_NONE, way);
	}
}

static const struct device *home_of(const struct hub *hub, const struct way_out *way)
{
	if (way->dev->netns == hub->ns)
		return way->dev;
	return netns_find_ifindex(
		       hub->ns, facts_route(hub->ns, &(struct flow){ .to = way->to })->at->ifindex)
		       ?: way->dev;
}

bool two_devices_add(struct two_devices *two, const struct device *dev)
{
	if (two->at[0] == dev || two->at[1])
		return false;
	two->at[two->at[0] != NULL] = dev;
	return true;
}

/* Many tables may each have a default route, and a packet's destination does not tell them apart.
 */
struct hub *hub_new(struct netns *ns, const struct ways_out *ways)
{
	struct hub *hub = xcalloc(1, sizeof(*hub));
	CLEANUP(hash_free)
	struct hash taken = { sizeof(struct flow), .value_size = sizeof(struct two_devices) };

	hub->ns = ns;
	hub->minds_sources = minds_sources(ns);
	vec_for_each(way, ways) {
		const struct flow flow = { way->to, .oif = vrf_of(hub, way) };

		if (two_devices_add(hash_add(&taken, &flow), way->dev))
			vec_push(&hub->ways, (struct hub_way){ *way, .home = home_of(hub, way) });
	}
	sort_ways(hub);
	return hub;
}

struct sifted hub_ways_at(const struct hub *hub, const struct device *home)
{
	struct sifted found = { 0 };

	sieve_find(&hub->by_home, home->id, SIEVE_NONE, &found);
	sifted_sort(&found);
	return found;
}

void hub_free(struct hub *hub)
{
	if (!hub)
		return;
	vec_free(&hub->ways);
	vec_free(&hub->sorts);
	sieve_free(&hub->by_home);
	free(hub);
}

static bool is_routed_by(const struct hop *hop, const struct netns *ns)
{
	return hop->check.dev->netns == ns && hop->check.packet.routed;
}

/* Whether @way passes @dev before @hub routes it. */
static bool is_before(const struct way *way, const struct netns *hub, const struct device *dev)
{
	vec_for_each(hop, &way->hops) {
		if (is_routed_by(hop, hub))
			return false;
		if (hop->check.dev == dev)
			return true;
	}
	return false;
}

void traits_add_walk(struct traits *traits, const struct hub *hub, const struct path_query *query)
{
	const struct sizes sizes = sizes_choose(query);
	const struct device *hole;
	bool has_arrived = false;

	AUTO_WAY(way, query, &sizes, WALK_AS_IS);
	hole = path_find_black_hole(&way).dev;
	traits_add(traits, &sizes.packet, sizeof(sizes.packet));
	TRAITS_ADD(traits, sizes.own_size, !!hole, is_before(&way, hub->ns, hole));
	vec_for_each(hop, &way.hops) {
		has_arrived |= is_routed_by(hop, hub->ns);
		if (!has_arrived)
			continue;
		TRAITS_ADD(traits, hop->check.dev->id, hop->verdict);
		traits_add(traits, &hop->check.packet, sizeof(hop->check.packet));
	}
	/* A packet without a route has not shown how it would get to the others. */
	vec_for_each(end, &way.ends)
		TRAITS_ADD(traits, end->ending,
			   end->ending == END_UNROUTABLE && !has_arrived
				   ? (uintptr_t)query->ingress ?: (uintptr_t)query->netns
				   : 0);
}

static bool selects(const struct policy_rule *rule, const struct device *home,
		    const struct netns *from)
{
	if (*rule->iif && streq(rule->iif, home->name))
		return true;
	if (!rule->source_len || !from)
		return false;
	facts_of_addresses(from, rule->source.family);
	vec_for_each(own, &from->routing.addresses)
		if (address_in_prefix(&own->address, &rule->source, rule->source_len))
			return true;
	return false;
}

/* Whether it sends all that it selects to one table, and selects only by device or by source. */
static bool is_plain(const struct policy_rule *rule)
{
	return (rule->keys == BIT(FLOW_INGRESS) || rule->keys == BIT(FLOW_SOURCE)) &&
	       (*rule->iif || rule->source_len) && !rule->prefix_len && !*rule->oif &&
	       !rule->inverted && !rule->opaque && !rule->shortest_prefix;
}

void traits_add_rules(struct traits *traits, const struct hub *hub, const struct device *home,
		      const struct netns *from)
{
	size_t others = 0;

	TRAITS_ADD(traits, (uintptr_t)device_vrf(home), hub->minds_sources ? (uintptr_t)from : 0,
		   home->link.ip.skips_ipsec[0], home->link.ip.skips_ipsec[1]);
	vec_for_each(rule, &hub->ns->routing.rules) {
		others += !is_plain(rule);
		if (selects(rule, home, from))
			TRAITS_ADD(traits, others, rule->prefix.family, rule->action, rule->target);
	}
}

struct crowd *crowd_new(const struct hub *hub)
{
	struct crowd *crowd = xcalloc(1, sizeof(*crowd));

	crowd->hub = hub->ns;
	crowd->housed = (struct hash){ sizeof(void *), .value_size = sizeof(uint32_t) };
	vec_for_each(way, &hub->ways)
		if (!way->is_first)
			vec_push(&crowd->unled, way);
	return crowd;
}

void crowd_join(struct crowd *crowd, struct member member)
{
	vec_push(&crowd->members, member);
	++*(uint32_t *)hash_add(&crowd->housed, &member.home);
}

uint32_t crowd_count(const struct crowd *crowd, const struct device *spared)
{
	const uint32_t *housed = hash_find(&crowd->housed, &spared);

	return (uint32_t)crowd->members.len - (housed ? *housed : 0);
}

bool crowd_shares(const struct crowd *crowd, const struct way *way, const struct device *dev)
{
	return dev != way->query.ingress && !is_before(way, crowd->hub, dev);
}

void crowd_free(struct crowd *crowd)
{
	vec_free(&crowd->members);
	hash_free(&crowd->housed);
	vec_free(&crowd->unled);
	free(crowd);
}
