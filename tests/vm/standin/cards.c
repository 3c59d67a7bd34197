// SPDX-License-Identifier: GPL-2.0-or-later
/* Cards that differ in which packets they take whole.  Their masks are those of Linux 6.12. */
#include <linux/if_vlan.h>
#include <linux/udp.h>
#include <net/udp_tunnel.h>

#include "standin.h"

#define TABLES 2
#define SLOTS 3

#define TSO (NETIF_F_SG | NETIF_F_TSO | NETIF_F_TSO6)
#define UDP_TUNNELS (NETIF_F_GSO_UDP_TUNNEL | NETIF_F_GSO_UDP_TUNNEL_CSUM)
#define TAGS (NETIF_F_HW_VLAN_CTAG_TX | NETIF_F_HW_VLAN_STAG_TX)
#define MLX5 (TSO | NETIF_F_HW_CSUM | NETIF_F_GSO_PARTIAL | UDP_TUNNELS)
#define BNXT                                                                             \
	(TSO | NETIF_F_IP_CSUM | NETIF_F_IPV6_CSUM | NETIF_F_GSO_PARTIAL | UDP_TUNNELS | \
	 NETIF_F_GSO_UDP_L4)

struct model {
	const char *name, *driver;
	netdev_features_t masks;   /* both vlan_features and hw_enc_features */
	netdev_features_t partial; /* offered too, whether or not the masks have them */
	const struct udp_tunnel_nic_info *table;
	u16 own_ports[2]; /* offloaded without an entry */
};

struct card {
	struct standin standin;
	const struct model *model;
	__be16 ports[TABLES][SLOTS];
};

static int set_port(struct net_device *dev, unsigned int table, unsigned int slot,
		    struct udp_tunnel_info *tunnel)
{
	((struct card *)netdev_priv(dev))->ports[table][slot] = tunnel->port;
	return 0;
}

static int unset_port(struct net_device *dev, unsigned int table, unsigned int slot,
		      struct udp_tunnel_info *tunnel)
{
	((struct card *)netdev_priv(dev))->ports[table][slot] = 0;
	return 0;
}

static const struct udp_tunnel_nic_info mlx5_table = {
	.set_port = set_port,
	.unset_port = unset_port,
	.flags = UDP_TUNNEL_NIC_INFO_STATIC_IANA_VXLAN,
	.tables = { { SLOTS, UDP_TUNNEL_TYPE_VXLAN } },
};

static const struct udp_tunnel_nic_info bnxt_table = {
	.set_port = set_port,
	.unset_port = unset_port,
	.flags = UDP_TUNNEL_NIC_INFO_OPEN_ONLY,
	.tables = { { 1, UDP_TUNNEL_TYPE_VXLAN }, { 1, UDP_TUNNEL_TYPE_GENEVE } },
};

#define MLX5_PARTIAL (NETIF_F_GSO_UDP_TUNNEL_CSUM | NETIF_F_GSO_UDP_L4)

static const struct model models[] = {
	{ "mlx0", "mlx5_core", MLX5, MLX5_PARTIAL, &mlx5_table, { 4789, 6081 } },
	{ "mlxvf0", "mlx5_core", MLX5, MLX5_PARTIAL, NULL, { 6081 } },
	{ "bnxt0", "bnxt_en", BNXT, NETIF_F_GSO_UDP_TUNNEL_CSUM, &bnxt_table },
	/* No check of its own, and a name that gsoctl does not know. */
	{ "other0", "other", TSO | NETIF_F_HW_CSUM | NETIF_F_GSO_UDP_L4 },
};

static bool knows_port(const struct card *card, __be16 port)
{
	for (int i = 0; i < TABLES * SLOTS; i++)
		if (card->ports[i / SLOTS][i % SLOTS] == port)
			return true;
	return ntohs(port) == card->model->own_ports[0] || ntohs(port) == card->model->own_ports[1];
}

/* These cards offer no tunnels but those over UDP. */
static netdev_features_t check_packet(struct sk_buff *skb, struct net_device *dev,
				      netdev_features_t features)
{
	if (skb->encapsulation && !knows_port(netdev_priv(dev), udp_hdr(skb)->dest))
		features &= ~(NETIF_F_GSO_MASK | NETIF_F_CSUM_MASK);
	return vlan_features_check(skb, features);
}

static const struct net_device_ops plain_ops = { .ndo_start_xmit = standin_xmit };
static const struct net_device_ops checking_ops = {
	.ndo_start_xmit = standin_xmit,
	.ndo_features_check = check_packet,
};

static struct net_device *cards[ARRAY_SIZE(models)];

static struct net_device *make_card(const struct model *model)
{
	struct net_device *dev = standin_alloc(
		model->name, model->driver, model->masks & UDP_TUNNELS ? &checking_ops : &plain_ops,
		sizeof(struct card));

	if (!dev)
		return NULL;
	((struct card *)netdev_priv(dev))->model = model;
	dev->vlan_features = dev->hw_enc_features = model->masks;
	dev->gso_partial_features = model->partial;
	dev->features = dev->hw_features = model->masks | model->partial | TAGS;
	dev->udp_tunnel_nic_info = model->table;
	if (!register_netdev(dev))
		return dev;
	free_netdev(dev);
	return NULL;
}

static void remove_cards(void)
{
	for (int i = 0; i < ARRAY_SIZE(cards) && cards[i]; i++)
		unregister_netdev(cards[i]);
}

static int __init make_cards(void)
{
	/* Only the cards that are registered after udp_tunnel has been loaded get a table. */
	if (!udp_tunnel_nic_ops)
		return -ENOPKG;
	for (int i = 0; i < ARRAY_SIZE(cards); i++) {
		cards[i] = make_card(&models[i]);
		if (!cards[i]) {
			remove_cards();
			return -ENODEV;
		}
	}
	return 0;
}

module_init(make_cards);
module_exit(remove_cards);
MODULE_DESCRIPTION("Stand-ins for mlx5 and bnxt");
MODULE_LICENSE("GPL");
