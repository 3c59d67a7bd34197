// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/packet/driver.h"

#include "model/net/facts.h"

#define VXLAN_PORT 4789
#define GENEVE_PORT 6081
#define LINUX_VXLAN_PORT 8472
#define SLOTS_MAX 3

/* For a driver that offloads a UDP tunnel only on certain ports. */
struct port_rule {
	uint64_t since;	      /* the first series of kernels that is known to have it */
	uint16_t always[3];   /* these need no table */
	uint16_t first_entry; /* is always in the table, if there is one, and takes no slot */
	uint8_t vxlan_slots, geneve_slots; /* the fewest that its table has */
};

static const struct port_rule bnxt = { RELEASE(5, 15, 0), .vxlan_slots = 1, .geneve_slots = 1 };
static const struct port_rule mlx4 = { .vxlan_slots = 1 };
/* A virtual function has no table, and so offloads no vxlan. */
static const struct port_rule mlx5 = { .always = { GENEVE_PORT },
				       .first_entry = VXLAN_PORT,
				       .vxlan_slots = SLOTS_MAX };
static const struct port_rule vmxnet3 = { RELEASE(5, 15, 0),
					  .always = { VXLAN_PORT, GENEVE_PORT, LINUX_VXLAN_PORT } };

/* A driver splits a packet with two tags unless its own check leaves out vlan_features_check(). */
static const struct driver {
	const char *name;
	bool takes_two_tags;
	const struct port_rule *ports;
} drivers[] = {
	{ "8139cp", .takes_two_tags = false },
	{ "atlantic", .takes_two_tags = false },
	{ "bnx2x", .takes_two_tags = false },
	{ "bnxt_en", .takes_two_tags = false, &bnxt },
	{ "e1000", .takes_two_tags = false },
	{ "e1000e", .takes_two_tags = true },
	{ "ena", .takes_two_tags = false },
	{ "hv_netvsc", .takes_two_tags = false },
	{ "i40e", .takes_two_tags = true },
	{ "iavf", .takes_two_tags = true },
	{ "ice", .takes_two_tags = true },
	{ "igb", .takes_two_tags = true },
	{ "igbvf", .takes_two_tags = true },
	{ "igc", .takes_two_tags = true },
	{ "ixgbe", .takes_two_tags = true },
	{ "ixgbevf", .takes_two_tags = true },
	{ "mana", .takes_two_tags = false },
	{ "mlx4_en", .takes_two_tags = false, &mlx4 },
	{ "mlx5_core", .takes_two_tags = false, &mlx5 },
	{ "net_failover", .takes_two_tags = true },
	{ "r8169", .takes_two_tags = false },
	{ "tg3", .takes_two_tags = false },
	{ "virtio_net", .takes_two_tags = true },
	{ "vmxnet3", .takes_two_tags = true, &vmxnet3 },
};

static const struct driver *driver_of(const struct device *card)
{
	facts_of_device(card, TOPIC_DRIVER);
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (streq(drivers[i].name, card->driver))
			return &drivers[i];
	return NULL;
}

static bool is_among(uint16_t port, const uint16_t *ports, size_t count)
{
	while (count--)
		if (ports[count] == port)
			return true;
	return false;
}

static bool is_listed(const struct device *card, uint16_t port)
{
	vec_for_each(entry, &card->port_table.ports)
		if (entry->port == port)
			return true;
	return false;
}

/* udp_tunnel_notify_add_rx_port(): a card is told of the sockets in its own namespace. */
static bool listens_beside(const struct device *tunnel, const struct device *card)
{
	return tunnel->has_link && tunnel->kind->ops->over_udp && link_netns(tunnel) == card->netns;
}

/* The tunnel that listens on @port, and if possible one that is up. */
static const struct device *find_listener(const struct device *card, uint16_t port)
{
	const struct device *found = NULL;

	vec_for_each(dev, &card->netns->world->devices)
		if (listens_beside(*dev, card) && (*dev)->link.tunnel.port == port &&
		    (!found || link_is_up(&(*dev)->link)))
			found = *dev;
	return found;
}

/* Whether a slot is left for @tunnel once the others of its kind have theirs. */
static bool has_slot_for(const struct device *card, const struct port_rule *rule,
			 const struct device *tunnel)
{
	const size_t slots =
		streq(tunnel->kind->name, "geneve") ? rule->geneve_slots : rule->vxlan_slots;
	uint16_t taken[SLOTS_MAX] = { 0 };
	size_t count = 0;

	vec_for_each(dev, &card->netns->world->devices) {
		const uint16_t port = (*dev)->link.tunnel.port;

		if (count < slots && (*dev)->kind == tunnel->kind && listens_beside(*dev, card) &&
		    link_is_up(&(*dev)->link) && port != tunnel->link.tunnel.port &&
		    port != rule->first_entry && !is_among(port, taken, count))
			taken[count++] = port;
	}
	return count < slots;
}

/* Whether @port is missing only because the card or the tunnel is down, or the offload is off. */
static bool would_be_listed(const struct device *card, const struct port_rule *rule, uint16_t port)
{
	const struct feature_state *real =
		card->is_simulated ? &card->real_features : &card->features;
	const struct device *tunnel;

	facts_of_device(card, TOPIC_ALL_DEVICES);
	tunnel = find_listener(card, port);
	if (!tunnel || (link_is_up(&card->link) && link_is_up(&tunnel->link) &&
			featset_has(real->active, device_catalog(card)->bit[K_TUNNEL_PORTS])))
		return false;
	return has_slot_for(card, rule, tunnel);
}

static struct driver_ruling rule_on_port(const struct device *card, const struct port_rule *rule,
					 uint16_t port)
{
	const struct driver_ruling taken = { 0 }, refused = { .obstacle = O(TUNNEL_PORT) };
	const struct driver_ruling unchecked = { .port_unchecked = true };
	const known_set off = F(TUNNEL_PORTS) & ~device_active(card);

	if (card->netns->world->quirks.release < rule->since)
		return unchecked;
	if (!port)
		return (struct driver_ruling){ .obstacle = O(UP_TO_DRIVER) };
	if (is_among(port, rule->always, ARRAY_SIZE(rule->always)))
		return taken;
	if (!rule->vxlan_slots || !(device_offered(card) & F(TUNNEL_PORTS)))
		return refused;
	facts_of_device(card, TOPIC_PORT_TABLE);
	if (!card->port_table.known && (!off || port == rule->first_entry))
		return unchecked;
	if (is_listed(card, port))
		return taken;
	return would_be_listed(card, rule, port) ? (struct driver_ruling){ .off = off } : refused;
}

struct driver_ruling driver_rule_on(const struct device *card, const struct packet *packet)
{
	const bool two_tags = packet_has_stacked_tags(packet);
	/* A question about a tunnel type alone has no port to judge. */
	const bool over_udp = (gso_needs(packet->types) & F_UDP_TUNNEL_TYPES) &&
			      (packet->tunnel_port || packet->wrapped);
	const struct driver *driver = two_tags || over_udp ? driver_of(card) : NULL;

	if (two_tags && !(driver && driver->takes_two_tags))
		return (struct driver_ruling){ .obstacle =
						       driver ? O(STACKED_TAGS) : O(UP_TO_DRIVER) };
	if (over_udp && driver && driver->ports)
		return rule_on_port(card, driver->ports, packet->tunnel_port);
	return (struct driver_ruling){ 0 };
}
