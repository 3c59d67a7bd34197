// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/traffic.h"

#include "session/destination.h"

#define COMMAND_HINT "give a command that makes such traffic, after --, in place of --to"

#define ON_ANY_RECEIVED (F(RX_CSUM) | F(GRO) | F(GRO_HW) | F(LRO))
#define ON_ANY_SENT (F(SG) | F(CSUM) | F(GSO) | F(NOCACHE_COPY) | F(HIGHDMA))
#define ON_SOME_SENT                                                                             \
	(F(TSO) | F(TSO6) | F(USO) | F_IP_CSUMS | F_TUNNEL_TYPES | F(GSO_PARTIAL) | F(VLAN_TX) | \
	 F(VLAN_STAG_TX))

/* The features that have work to do when a device sends @packet. */
static known_set acting_on(const struct packet *packet)
{
	known_set features = ON_ANY_SENT | gso_needs(packet->types);

	/* Within a tunnel, the two headers can be of either family. */
	if (packet->encapsulated)
		features |= F_IP_CSUMS | F(GSO_PARTIAL);
	if (packet_is_tagged(packet))
		features |= F(VLAN_TX) | F(VLAN_STAG_TX);
	return features | (packet->ipv6 ? F(CSUM_IPV6) : F(CSUM_IPV4));
}

/* The hop at which one of @devices sends the packet or, with @receives, gets it over a veth. */
static const struct hop *find_hop(const struct path *path, const struct devices *devices,
				  bool receives)
{
	vec_for_each(hop, &path->hops)
		vec_for_each(dev, devices)
			if (*dev == (receives ? hop->check.dev->peer : hop->check.dev))
				return hop;
	return NULL;
}

static int refuse_packet(const struct comparison *comparison, known_set features,
			 const char *address, struct error *err)
{
	const char *what = "packets with a vlan tag";

	if (features & (F(TSO) | F(CSUM_IPV4)))
		what = "IPv4";
	else if (features & (F(TSO6) | F(CSUM_IPV6)))
		what = "IPv6";
	else if (features & (F_TUNNEL_TYPES | F(GSO_PARTIAL)))
		what = "packets in a tunnel of its kind";
	return fail(err, STATUS_REFUSED, "%s acts only on %s, so not on what %s sends to %s",
		    comparison->feature, what, comparison->device, address);
}

int traffic_choose(struct comparison *comparison, const char *address, uint16_t port,
		   struct traffic_choice *choice, struct error *err)
{
	struct session *session = &comparison->session;
	struct path_query query = { .flow.port = port };
	const struct hop *hop;
	struct destination to;
	struct feature feature;
	AUTO_DEVICES(devices);
	AUTO_PATH(path);

	if (feature_resolve(&session->world.catalog, comparison->feature, &feature, err) ||
	    destination_parse(address, &to, err))
		return -1;

	const known_set features = known_of(&session->world.catalog, feature.main);
	const bool on_receiving = features & ON_ANY_RECEIVED, on_udp = features == F(USO);
	const bool ipv6 = to.address.family == AF_INET6;

	if (!(features & (ON_ANY_RECEIVED | ON_ANY_SENT | ON_SOME_SENT)))
		return fail(err, STATUS_REFUSED,
			    "bench sends nothing that %s acts on; " COMMAND_HINT,
			    comparison->feature);
	query.types = BIT(on_udp ? GSO_UDP_L4 : ipv6 ? GSO_TCPV6 : GSO_TCPV4);
	if (session_select(session, comparison->device, 0, &devices, err) ||
	    destination_set(session, &to, &query, err) ||
	    destination_follow(session, &query, &path, err))
		return -1;
	hop = find_hop(&path, &devices, false);

	/* The far end of a veth receives what we send, and sends what we receive. */
	const bool faces_us = !hop && (hop = find_hop(&path, &devices, true));

	choice->off_path = !hop && path.verdict != VERDICT_UNKNOWN;
	choice->traffic = on_udp		     ? TRAFFIC_UDP_OUT
			  : on_receiving != faces_us ? TRAFFIC_TCP_IN
						     : TRAFFIC_TCP_OUT;
	if (on_receiving)
		return 0;
	if (choice->off_path)
		return fail(err, STATUS_REFUSED, "%s is not on the path to %s", comparison->device,
			    address);
	if (on_udp && faces_us)
		return fail(
			err, STATUS_REFUSED,
			"%s sends only what comes back from %s, and bench receives no UDP; " COMMAND_HINT,
			comparison->device, address);
	/* A packet that an earlier device has split no longer shows what kind it was. */
	if (hop && !hop->in_pieces && !(features & acting_on(&hop->check.packet)))
		return refuse_packet(comparison, features, address, err);
	return 0;
}
