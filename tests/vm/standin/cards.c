// SPDX-License-Identifier: GPL-2.0-or-later
/* Cards that differ in which packets they take whole. */
#include "standin.h"

static const struct net_device_ops plain_ops = { .ndo_start_xmit = standin_xmit };
static struct net_device *card;

static int __init cards_init(void)
{
	int error;

	card = standin_alloc("plain0", "r8169", &plain_ops, sizeof(struct standin));
	if (!card)
		return -ENOMEM;
	card->hw_features = NETIF_F_SG | NETIF_F_HW_CSUM | NETIF_F_TSO | NETIF_F_GSO_UDP_L4;
	card->features = card->vlan_features = card->hw_features;
	error = register_netdev(card);
	if (error)
		free_netdev(card);
	return error;
}

static void __exit cards_exit(void)
{
	unregister_netdev(card);
}

module_init(cards_init);
module_exit(cards_exit);
MODULE_DESCRIPTION("Stand-ins for network cards");
MODULE_LICENSE("GPL");
