/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A stand-in is an Ethernet device with a real driver's name, masks and callbacks, and no hardware.
 * Each .c file here is a module that makes its cards when it is loaded; see tests/lib/standin.bash.
 */
#pragma once

#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <linux/netdevice.h>

/* A card's private data starts with this. */
struct standin {
	const char *driver;
	atomic64_t packets, super_packets, segments;
};

static const char standin_counters[][ETH_GSTRING_LEN] = { "packets", "super_packets", "segments" };

/* For a transmit function.  Short packets, such as ARP, are chatter and do not count. */
static inline void standin_count(struct net_device *dev, const struct sk_buff *skb)
{
	struct standin *card = netdev_priv(dev);

	if (skb->len < 400)
		return;
	atomic64_inc(&card->packets);
	atomic64_add(skb_is_gso(skb), &card->super_packets);
	atomic64_add(skb_is_gso(skb) ? skb_shinfo(skb)->gso_segs : 1, &card->segments);
}

/* The transmit function of a card whose wire leads nowhere. */
static inline netdev_tx_t standin_xmit(struct sk_buff *skb, struct net_device *dev)
{
	standin_count(dev, skb);
	dev_consume_skb_any(skb);
	return NETDEV_TX_OK;
}

static inline void standin_get_drvinfo(struct net_device *dev, struct ethtool_drvinfo *info)
{
	const struct standin *card = netdev_priv(dev);

	strscpy(info->driver, card->driver, sizeof(info->driver));
}

static inline int standin_get_sset_count(struct net_device *dev, int set)
{
	return set == ETH_SS_STATS ? ARRAY_SIZE(standin_counters) : -EOPNOTSUPP;
}

static inline void standin_get_strings(struct net_device *dev, u32 set, u8 *names)
{
	memcpy(names, standin_counters, sizeof(standin_counters));
}

/* Reading the counters clears them. */
static inline void standin_get_stats(struct net_device *dev, struct ethtool_stats *stats, u64 *to)
{
	struct standin *card = netdev_priv(dev);

	to[0] = atomic64_xchg(&card->packets, 0);
	to[1] = atomic64_xchg(&card->super_packets, 0);
	to[2] = atomic64_xchg(&card->segments, 0);
}

static const struct ethtool_ops standin_ethtool_ops = {
	.get_drvinfo = standin_get_drvinfo,
	.get_link = ethtool_op_get_link,
	.get_sset_count = standin_get_sset_count,
	.get_strings = standin_get_strings,
	.get_ethtool_stats = standin_get_stats,
};

/* @size is that of the private data.  The caller sets the features, and registers the card. */
static inline struct net_device *standin_alloc(const char *name, const char *driver,
					       const struct net_device_ops *ops, size_t size)
{
	struct net_device *dev = alloc_netdev(size, name, NET_NAME_PREDICTABLE, ether_setup);
	struct standin *card;

	if (!dev)
		return NULL;
	card = netdev_priv(dev);
	card->driver = driver;
	dev->netdev_ops = ops;
	dev->ethtool_ops = &standin_ethtool_ops;
	dev->max_mtu = 9000;
	dev->needs_free_netdev = true;
	eth_hw_addr_random(dev);
	return dev;
}
