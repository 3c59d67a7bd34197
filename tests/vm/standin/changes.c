// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Cards that lead to other cards, or that do more than they are asked when a feature changes:
 *
 *   hv0    an hv_netvsc, with the VF vf0 unless the parameter "vf" is 0
 *   bnxt0  a bnxt_en, which is detached while the parameter "detached" is 1
 *   ethN   the kernel's own net_failover, over the VF primary0 and the virtio-net standby0
 */
#include <linux/pci.h>
#include <linux/rtnetlink.h>
#include <net/net_failover.h>

#include "standin.h"

#define VLAN_RX (NETIF_F_HW_VLAN_CTAG_RX | NETIF_F_HW_VLAN_STAG_RX)
#define VLAN_CTAG (NETIF_F_HW_VLAN_CTAG_RX | NETIF_F_HW_VLAN_CTAG_TX)
#define USUAL (NETIF_F_SG | NETIF_F_TSO | NETIF_F_TSO6 | NETIF_F_RXCSUM | NETIF_F_RXHASH)
#define NETVSC (USUAL | NETIF_F_IP_CSUM | NETIF_F_IPV6_CSUM | NETIF_F_LRO)
#define CARD (USUAL | NETIF_F_HW_CSUM | NETIF_F_LRO | VLAN_CTAG)

static struct net_device *hv, *vf, *bnxt, *primary, *standby;
static struct failover *failover;
static bool has_vf = true;
module_param_named(vf, has_vf, bool, 0444);

static netdev_tx_t netvsc_xmit(struct sk_buff *skb, struct net_device *dev)
{
	if (!vf || !netif_running(vf) || !netif_carrier_ok(vf))
		return standin_xmit(skb, dev);
	standin_count(dev, skb);
	skb->dev = vf;
	dev_queue_xmit(skb);
	return NETDEV_TX_OK;
}

static int netvsc_set_features(struct net_device *dev, netdev_features_t features)
{
	if (vf) {
		vf->wanted_features = features;
		netdev_update_features(vf);
	}
	return 0;
}

/* If only one of the two is requested, both become what they are not. */
static netdev_features_t bnxt_fix_features(struct net_device *dev, netdev_features_t features)
{
	if (hweight64(features & VLAN_RX) != 1)
		return features;
	return (features & ~VLAN_RX) | (~dev->features & VLAN_RX);
}

static const struct net_device_ops plain_ops = { .ndo_start_xmit = standin_xmit };
static const struct net_device_ops netvsc_ops = { .ndo_start_xmit = netvsc_xmit,
						  .ndo_set_features = netvsc_set_features };
static const struct net_device_ops bnxt_ops = { .ndo_start_xmit = standin_xmit,
						.ndo_fix_features = bnxt_fix_features };

static int set_detached(const char *value, const struct kernel_param *parameter)
{
	rtnl_lock();
	(*value == '1' ? netif_device_detach : netif_device_attach)(bnxt);
	rtnl_unlock();
	return 0;
}
module_param_call(detached, set_detached, NULL, NULL, 0200);

static struct net_device *make(const char *name, const char *driver,
			       const struct net_device_ops *ops, netdev_features_t changeable)
{
	struct net_device *dev = standin_alloc(name, driver, ops, sizeof(struct standin));

	BUG_ON(!dev);
	dev->hw_features = changeable;
	dev->features = dev->vlan_features = changeable | NETIF_F_HIGHDMA;
	dev->features |= VLAN_CTAG;
	dev->vlan_features &= ~(VLAN_RX | VLAN_CTAG);
	return dev;
}

static void make_netvsc(void)
{
	hv = make("hv0", "hv_netvsc", &netvsc_ops, NETVSC);
	BUG_ON(register_netdev(hv));
	if (!has_vf)
		return;
	vf = make("vf0", "mlx5_core", &plain_ops, CARD);
	BUG_ON(register_netdev(vf));
	rtnl_lock();
	BUG_ON(netdev_master_upper_dev_link(vf, hv, NULL, NULL, NULL));
	netvsc_set_features(hv, hv->features);
	rtnl_unlock();
}

/* net_failover takes the cards that have its address.  The primary must be on the PCI bus. */
static void make_failover(void)
{
	struct pci_dev *slot = pci_get_device(PCI_ANY_ID, PCI_ANY_ID, NULL);

	standby = make("standby0", "virtio_net", &plain_ops, CARD);
	primary = make("primary0", "iavf", &plain_ops, CARD);
	standby->addr_assign_type = primary->addr_assign_type = NET_ADDR_PERM;
	eth_hw_addr_set(primary, standby->dev_addr);
	SET_NETDEV_DEV(primary, &slot->dev);
	failover = net_failover_create(standby);
	BUG_ON(IS_ERR(failover) || register_netdev(standby) || register_netdev(primary));
	pci_dev_put(slot);
}

static int __init changes_init(void)
{
	make_netvsc();
	make_failover();
	bnxt = make("bnxt0", "bnxt_en", &bnxt_ops, CARD | VLAN_RX | NETIF_F_NTUPLE);
	BUG_ON(register_netdev(bnxt));
	return 0;
}

static void __exit changes_exit(void)
{
	unregister_netdev(bnxt);
	unregister_netdev(primary);
	unregister_netdev(standby);
	net_failover_destroy(failover);
	if (vf) {
		rtnl_lock();
		netdev_upper_dev_unlink(vf, hv);
		rtnl_unlock();
	}
	unregister_netdev(hv);
	if (vf)
		unregister_netdev(vf);
}

module_init(changes_init);
module_exit(changes_exit);
MODULE_DESCRIPTION("Stand-ins for cards that do more than they are asked");
MODULE_LICENSE("GPL");
