// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A topic of one device often leads to others: its ports, its peer, the devices that its tunnel is
 * routed through.  So a fetch is a queue of visits, each of which may add more.
 */
#include "kernel/fetch.h"

#include "kernel/filters.h"
#include "kernel/host.h"
#include "kernel/identity.h"
#include "kernel/ip.h"
#include "kernel/kinds.h"
#include "kernel/masks.h"
#include "kernel/nftables.h"
#include "kernel/procfs.h"
#include "kernel/qdisc.h"
#include "kernel/route.h"
#include "kernel/tables.h"
#include "kernel/translations.h"
#include "model/features/connect.h"
#include "model/kinds/kinds.h"
#include "model/net/facts.h"

#define TOPICS_WITH_LINK                                                                          \
	(TOPIC_LINK | TOPIC_DEVICE | TOPIC_STACK | TOPIC_MASTERS | TOPIC_PEER | TOPIC_RECEIVING | \
	 TOPIC_ALL_DEVICES)
#define TOPICS_OF_TABLES                                                                        \
	(TOPIC_ROUTES | TOPIC_SETTINGS | TOPIC_NETFILTER | TOPIC_IPSEC | TOPIC_IPV4_ADDRESSES | \
	 TOPIC_IPV6_ADDRESSES)
/* The kernel tries every rule for each lookup, so among more than these it is too slow. */
#define RULES_ASKED_MAX 32
/* After so many questions, it is worth fetching all routes to spare the kernel that. */
#define QUESTIONS_FEW 256

struct pending {
	struct device *dev;
	topic_set topics;
};

struct fetch {
	struct host *host;
	struct VEC(struct pending) queue;
	struct devices visited; /* each once */
};

int fetch_netns(struct host *host, struct netns *ns, topic_set topics, struct error *err)
{
	if (!ns->complete)
		topics &= ~TOPIC_TABLES;
	if (topics & TOPIC_TABLES)
		topics |= TOPICS_OF_TABLES;
	if (topics & TOPIC_ROUTES)
		topics |= TOPIC_RULES | TOPIC_DEFAULT_ROUTES;
	topics &= (TOPICS_OF_TABLES | TOPIC_TABLES | TOPIC_RULES | TOPIC_DEFAULT_ROUTES) &
		  ~ns->topics;
	if (topics & TOPIC_IPSEC)
		ip_collect_ipsec(host, ns);
	if (topics & TOPIC_NETFILTER)
		nftables_collect_tables(host, ns);
	ns->topics |= topics & (TOPIC_IPSEC | TOPIC_NETFILTER);
	if ((topics & TOPIC_ROUTES)
		    ? route_collect_all(host, ns, err)
		    : (topics & TOPIC_DEFAULT_ROUTES) && route_collect_defaults(host, ns, err))
		return -1;
	if (((topics & TOPIC_RULES) && ip_collect_rules(host, ns, err)) ||
	    ((topics & TOPIC_SETTINGS) && ip_collect_settings(host, ns, err)) ||
	    ((topics & TOPIC_IPV4_ADDRESSES) && ip_collect_addresses(host, ns, AF_INET, err)) ||
	    ((topics & TOPIC_IPV6_ADDRESSES) && ip_collect_addresses(host, ns, AF_INET6, err)) ||
	    ((topics & TOPIC_TABLES) && tables_collect_all(host, ns, err)))
		return -1;
	if (topics & TOPIC_TABLES)
		ipvs_collect_all(host, ns);
	if ((topics & TOPIC_TABLES) && ns->routing.has_netfilter)
		nftables_collect_all(host, ns);
	ns->has_tables |= !!(topics & TOPIC_TABLES);
	ns->topics |= topics;
	return 0;
}

static bool is_listed(const struct device *tunnel, const struct underlay *other)
{
	vec_for_each(underlay, &tunnel->underlays)
		if (underlay->ifindex == other->ifindex && underlay->mtu == other->mtu &&
		    underlay->remote.checksum == other->remote.checksum &&
		    underlay->remote.address.family == other->remote.address.family)
			return true;
	return false;
}

static const struct route_answers *route_to(const struct device *tunnel,
					    const struct remote *remote)
{
	const struct flow flow = tunnel_flow(tunnel, remote);

	return facts_route(link_netns(tunnel), &flow);
}

static void add_remote(struct device *tunnel, struct remote remote)
{
	const struct route_answers *hops = route_to(tunnel, &remote);

	remote.mac = (struct hw_address){ 0 };
	vec_for_each(hop, hops) {
		const struct underlay underlay = { hop->result == ROUTE_NONE ? 0 : hop->ifindex,
						   hop->mtu, remote };

		if (!is_listed(tunnel, &underlay))
			vec_push(&tunnel->underlays, underlay);
	}
}

static int add_remotes_of_routes(struct host *host, struct device *tunnel, struct error *err)
{
	CLEANUP(routing_free) struct routing through = { 0 };

	if (route_dump_through(host, tunnel, &through, err))
		return -1;
	vec_for_each(route, &through.routes) {
		const struct route_answer *hop = &route->answer;
		const struct remote remote = { tunnel->link.tunnel.metadata ? hop->encap.remote
									    : hop->gateway,
					       .checksum = hop->encap.checksum };

		if (hop->ifindex == tunnel->ifindex && !address_is_any(&remote.address))
			add_remote(tunnel, remote);
	}
	return 0;
}

static bool has_other_remotes(const struct device *tunnel)
{
	vec_for_each(remote, &tunnel->remotes)
		if (!address_equal(&remote->address, &tunnel->link.tunnel.remote) ||
		    (remote->ifindex && remote->ifindex != tunnel->link.lower))
			return true;
	return false;
}

static void add_own_remote(struct device *tunnel)
{
	const struct remote own = tunnel_own_remote(tunnel);
	const struct route_answers *hops = route_to(tunnel, &own);

	tunnel->link.tunnel.route =
		(struct route_answer){ hops->at->result, hops->at->ifindex, .mtu = hops->at->mtu };
	if (hops->len > 1 || hops->at->result == ROUTE_ENCAPSULATED || has_other_remotes(tunnel))
		add_remote(tunnel, own);
}

/* The devices that @tunnel can send through, whatever the packet. */
static int find_underlays(struct host *host, struct device *tunnel, struct error *err)
{
	const struct tunnel *own = &tunnel->link.tunnel;
	const bool has_remote = !own->metadata && !address_is_any(&own->remote);

	if (!link_netns(tunnel))
		return 0;
	facts_of_netns(link_netns(tunnel), TOPIC_IPSEC);
	if (has_remote)
		add_own_remote(tunnel);
	if (has_other_remotes(tunnel))
		vec_for_each(remote, &tunnel->remotes)
			add_remote(tunnel, *remote);
	if (!has_remote && link_is_up(&tunnel->link) &&
	    (own->metadata || tunnel->kind->remote_is_gateway) &&
	    add_remotes_of_routes(host, tunnel, err))
		return -1;
	return facts_check(host->world, err);
}

static void enqueue(struct fetch *fetch, struct device *dev, topic_set topics)
{
	if (!dev || dev->gone ||
	    !(topics & ~(dev->topics_queued | (fetch->host->is_answering ? dev->topics : 0))))
		return;
	if (!dev->topics_queued)
		vec_push(&fetch->visited, dev);
	dev->topics_queued |= topics;
	vec_push(&fetch->queue, (struct pending){ dev, topics });
}

static void enqueue_all(struct fetch *fetch, const struct devices *devices, topic_set topics)
{
	vec_for_each(dev, devices)
		enqueue(fetch, *dev, topics);
}

static int enqueue_ifindex(struct fetch *fetch, struct netns *ns, uint32_t ifindex,
			   topic_set topics, struct error *err)
{
	struct device *dev;

	if (collect_ifindex(fetch->host, ns, ifindex, &dev, err))
		return -1;
	enqueue(fetch, dev, topics);
	return 0;
}

static int enqueue_ports(struct fetch *fetch, struct device *master, topic_set topics,
			 struct error *err)
{
	const struct netns *ns = master->netns;
	AUTO_DEVICES(dumped);

	if (ns->complete && !ns->connected)
		connect_world(ns->world);
	if (ns->complete || (fetch->host->is_answering && (master->topics & TOPIC_STACK)))
		enqueue_all(fetch, &master->lowers, topics);
	else if (collect_ports(fetch->host, master, &dumped, err))
		return -1;
	enqueue_all(fetch, &dumped, topics);
	return 0;
}

/* Their lower devices tell which of them stand on the devices that we are about. */
static int enqueue_vlans(struct fetch *fetch, struct netns *ns, struct error *err)
{
	AUTO_DEVICES(vlans);

	if (collect_vlans(fetch->host, ns, &vlans, err))
		return -1;
	enqueue_all(fetch, &vlans, TOPIC_STACK);
	return 0;
}

static bool may_have_ports(const struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;

	return ops->has_ports || (ops->as_master && ops->as_master(dev));
}

/* Routing needs to know whether its master is a vrf.  What a card does depends on its ports. */
static int fetch_details(struct fetch *fetch, struct device *dev, struct error *err)
{
	const struct kind_ops *ops = dev->kind->ops;

	if (!dev->has_details) {
		const struct link_parser *parser = link_parser_find(dev->link.kind);

		dev->has_details = true;
		if ((!ops->has_peer && peers_find_link(fetch->host, dev, err)) ||
		    (parser->collect && parser->collect(fetch->host, dev, err)))
			return -1;
	}
	if (enqueue_ifindex(fetch, dev->netns, dev->link.master, TOPIC_LINK, err))
		return -1;
	if (dev->kind->is_nic && may_have_ports(dev))
		enqueue(fetch, dev, TOPIC_STACK);
	if (!ops->has_lower && !ops->has_underlay)
		return 0;
	return enqueue_ifindex(fetch, link_netns(dev), link_below(&dev->link), TOPIC_LINK, err);
}

static int descend(struct fetch *fetch, struct device *dev, topic_set topics, struct error *err)
{
	const struct kind_ops *ops = dev->kind->ops;
	const bool by_routes = ops->has_underlay && (topics & TOPIC_REMOTES);
	const bool leaves =
		ops->has_lower || by_routes || (dev->kind->is_upper_of_underlay && dev->link.lower);

	if (leaves && peers_find_link(fetch->host, dev, err))
		return -1;
	if (by_routes && !dev->has_underlays && find_underlays(fetch->host, dev, err))
		return -1;
	dev->has_lowers = true;
	dev->has_underlays |= by_routes;
	/* Only its driver tells which port of a card stands by. */
	if (may_have_ports(dev) &&
	    enqueue_ports(fetch, dev, topics | (dev->kind->is_nic ? TOPIC_DRIVER : 0), err))
		return -1;
	if (!leaves)
		return 0;
	vec_for_each(underlay, &dev->underlays)
		if (enqueue_ifindex(fetch, link_netns(dev), underlay->ifindex, topics, err))
			return -1;
	return enqueue_ifindex(fetch, link_netns(dev), link_below(&dev->link), topics, err);
}

/* A link message counts the queues that a device could have, and not those in use. */
static bool has_queue(struct host *host, const struct device *dev, const char *attribute)
{
	return sysfs_read_number(host, dev, attribute, &(unsigned long){ 0 });
}

/* The topics that lead to no other device. */
static int fetch_own(struct host *host, struct device *dev, topic_set topics, struct error *err)
{
	struct netns *ns = dev->netns;

	if ((topics & TOPIC_DRIVER) && collect_driver(host, dev, topics & TOPIC_ATTACHED, err))
		return -1;
	if (topics & (TOPIC_PROGRAMS | TOPIC_TABLES))
		filters_collect_programs(host, dev);
	if (topics & TOPIC_QUEUES)
		dev->link.details.has_one_queue = has_queue(host, dev, "queues/tx-0/tx_timeout") &&
						  !has_queue(host, dev, "queues/tx-1/tx_timeout");
	if (topics & TOPIC_MASKS)
		masks_collect(host);
	if ((topics & TOPIC_PORT_TABLE) && collect_port_table(host, dev, err))
		return -1;
	if (topics & TOPIC_RECEIVING) {
		const struct link_parser *parser = link_parser_find(dev->link.kind);

		if (parser->collect_receiving)
			parser->collect_receiving(host, dev);
	}
	if ((topics & TOPIC_QDISCS) &&
	    (qdisc_collect(host, dev, err) || filters_collect(host, dev, err)))
		return -1;
	if ((topics & TOPIC_IDENTITY) && ns->name && netns_name_is_fleeting(ns->name) &&
	    identity_collect(host, ns, err))
		return -1;
	return fetch_netns(host, ns, topics, err);
}

static int visit(struct fetch *fetch, struct device *dev, topic_set topics, struct error *err)
{
	struct host *host = fetch->host;

	if ((topics & TOPIC_ALL_DEVICES) && collect_all(host, dev->netns, err))
		return -1;
	if ((topics & TOPICS_WITH_LINK) && collect_link(host, dev, err))
		return -1;
	if (dev->gone)
		return 0;
	if (fetch_own(host, dev, topics, err))
		return -1;
	if ((topics & TOPIC_DETAILS) && fetch_details(fetch, dev, err))
		return -1;
	if ((topics & TOPIC_MASTERS) &&
	    enqueue_ifindex(fetch, dev->netns, dev->link.master, TOPIC_MASTERS, err))
		return -1;
	if ((topics & TOPIC_VLANS) && enqueue_vlans(fetch, dev->netns, err))
		return -1;
	if ((topics & (TOPIC_PEER | TOPIC_RECEIVING)) && dev->kind->ops->has_peer &&
	    (peers_find_link(host, dev, err) ||
	     enqueue_ifindex(fetch, link_netns(dev), dev->link.lower, TOPIC_LINK, err)))
		return -1;
	return topics & TOPIC_STACK ? descend(fetch, dev, topics, err) : 0;
}

/* Makes the visits unless @result is a failure already, connects the devices, and frees @fetch. */
static int finish(struct fetch *fetch, int result, struct error *err)
{
	for (size_t next = 0; !result && next < fetch->queue.len; next++)
		result = visit(fetch, fetch->queue.at[next].dev, fetch->queue.at[next].topics, err);
	vec_for_each(each, &fetch->visited) {
		struct device *dev = *each;

		if (!result)
			dev->topics |= dev->topics_queued | (dev->has_link ? TOPIC_LINK : 0);
		dev->topics_queued = 0;
	}
	if (fetch->host->is_answering) {
		devices_sort(&fetch->visited);
		connect_devices(&fetch->visited);
	} else {
		connect_world(fetch->host->world);
	}
	vec_free(&fetch->queue);
	devices_free(&fetch->visited);
	return result;
}

int fetch_related(struct host *host, const struct devices *devices, topic_set topics,
		  struct error *err)
{
	struct fetch fetch = { .host = host };

	enqueue_all(&fetch, devices, topics);
	return finish(&fetch, 0, err);
}

/* A device does not tell its uppers, and they may be in any namespace. */
static int enqueue_all_uppers(struct fetch *fetch, struct error *err)
{
	struct host *host = fetch->host;
	struct left_outs left_out = { 0 };
	const int result = host_open_all(host, &left_out, err);
	AUTO_DEVICES(stacked);

	host->lacks_some_uppers = left_out.len;
	vec_free(&left_out);
	if (result)
		return -1;
	vec_for_each(ns, &host->world->namespaces)
		if (collect_stacked(host, *ns, &stacked, err))
			return -1;
	host->has_uppers = true;
	enqueue_all(fetch, &stacked, TOPIC_DEVICE);
	return 0;
}

static int answer_uppers(struct fetch *fetch, const struct device *lower,
			 const struct hw_address *mac, struct fact *fact, struct error *err)
{
	struct host *host = fetch->host;
	bool listens = true;

	if (!lower)
		return 0;
	/* A device's table lists the addresses of its uppers, but a vxlan's or a bridge's is
	 * another. */
	if (mac->len && !lower->kind->ops->has_underlay && !lower->kind->ops->choose_port &&
	    (!host->has_uppers || host->lacks_some_uppers) &&
	    tables_ask_listens(host, lower, mac, &listens, err))
		return -1;
	if (listens && !host->has_uppers && enqueue_all_uppers(fetch, err))
		return -1;
	fact->partial = listens && host->lacks_some_uppers;
	return 0;
}

/*
 * Searches the routes that are at hand, unless hashes or a few rules have a say.  It leaves @hops
 * empty in that case, for the kernel to answer.
 */
static void search_routes(struct netns *ns, const struct flow *flow, struct route_answers *hops)
{
	/* All that is forwarded to one IPv4 address shares a route, so that is sought only once. */
	const struct flow any_sender = { flow->to, .iif = LOOPBACK_IFINDEX };

	if (ns->routing.custom_rules) {
		if (ns->routing.rules.len <= RULES_ASKED_MAX)
			return;
		facts_of_addresses(ns, flow->to.family);
		/* The kernel refuses a source that is not the sender's own. */
		if (flow->iif || address_is_any(&flow->from) ||
		    netns_has_address(ns, &flow->from, 0))
			route_search(ns, flow, hops);
		if (hops->len && route_is_undecided(hops->at))
			hops->len = 0;
		return;
	}
	if (!memcmp(flow, &any_sender, sizeof(*flow))) {
		route_search(ns, flow, hops);
		return;
	}
	if (flow->iif && flow->to.family == AF_INET) {
		const struct route_answers *shared = facts_route(ns, &any_sender);

		vec_for_each(hop, shared)
			vec_push(hops, *hop);
	} else if (address_is_any(&flow->from)) {
		facts_of_addresses(ns, flow->to.family);
		route_search(ns, flow, hops);
	}
	if (hops->len != 1 || hops->at->result != ROUTE_FOUND)
		hops->len = 0;
}

static bool is_slow_to_ask(const struct netns *ns)
{
	return ns->routing.rules.len > RULES_ASKED_MAX &&
	       ns->world->provider->facts.count > QUESTIONS_FEW;
}

int fetch_answer(struct host *host, struct netns *ns, const struct question *question,
		 struct fact *fact, struct error *err)
{
	struct fetch fetch = { .host = host };
	int result;

	switch (question->topics) {
	case TOPIC_ROUTE:
		if (is_slow_to_ask(ns) && fetch_netns(host, ns, TOPIC_ROUTES, err))
			return -1;
		if ((host->searches_routes || is_slow_to_ask(ns)) && (ns->topics & TOPIC_ROUTES))
			search_routes(ns, &question->flow, &fact->hops);
		return fact->hops.len ? 0 : route_ask(host, ns, &question->flow, &fact->hops, err);
	case TOPIC_NEIGHBOUR:
		return tables_ask_neighbour(host, ns, question, &fact->mac, err);
	case TOPIC_CONNECTION:
		conntrack_ask(host, ns, &question->flow, &fact->translated);
		return 0;
	case TOPIC_SERVICES:
		ipvs_ask(host, ns, &question->flow, &fact->services);
		return 0;
	case TOPIC_PORT:
		return tables_ask_port(host, ns, question, &fact->port, err);
	default:
		break;
	}
	if (question->part) {
		if (fetch_netns(host, ns, TOPIC_NETFILTER | TOPIC_RULES | TOPIC_IPSEC, err))
			return -1;
		nftables_collect(host, ns, question->part, question->ifindex, &question->mac);
		return 0;
	}
	if (!question->ifindex)
		return fetch_netns(host, ns, question->topics, err);
	host->is_answering = true;
	if (question->topics == TOPIC_UPPERS)
		result = answer_uppers(&fetch, netns_find_ifindex(ns, question->ifindex),
				       &question->mac, fact, err);
	else
		result = enqueue_ifindex(&fetch, ns, question->ifindex, question->topics, err);
	result = finish(&fetch, result, err);
	host->is_answering = false;
	return result;
}

topic_set fetch_topics_of(const struct selector *selector)
{
	return TOPIC_LINK |
	       (selector_has(selector, TERM_DRIVER) ? TOPIC_DRIVER | TOPIC_ATTACHED : 0) |
	       (selector_has(selector, TERM_DEFAULT_ROUTE) ? TOPIC_DEFAULT_ROUTES : 0);
}
