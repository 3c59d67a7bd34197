// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/kinds/masks.h"

#include "model/net/facts.h"

static known_set own_mask(const struct device *dev, enum hidden_mask mask)
{
	const struct kind_ops *ops = dev->kind->ops;
	known_set has = device_offered(dev);

	if (dev->masks.known)
		return known_of(device_catalog(dev),
				mask == MASK_TAGGED ? dev->masks.vlan : dev->masks.encapsulated);
	/* A vlan offers the generic checksum on top of either IP checksum. */
	if (has & F_CSUMS)
		has |= F_CSUMS;
	if (mask == MASK_ENCAPSULATED && !(has & F_TUNNEL_TYPES))
		return 0;
	if (ops->mask_limit)
		has &= ops->mask_limit(dev, mask);
	return has & dev->kind->mask[mask];
}

/* That takes as long as many walks, so it waits until one of them depends on it. */
static void want_masks(const struct device *dev)
{
	if (dev->kind->is_nic && !dev->masks.known && !dev->masks_sought)
		facts_of_device(dev, TOPIC_MASKS);
}

/* What each device with several uppers has been asked, so that it is asked nothing twice. */
struct asked {
	const struct device *dev;
	known_set features;
};

struct inquiry {
	struct VEC(struct asked) asked;
	bool reads; /* a card's mask is worth reading for it */
};

/* A feature that comes up again is one that the device did not have the first time. */
static known_set not_yet_asked(struct inquiry *inquiry, const struct device *dev,
			       known_set features)
{
	if (dev->uppers.len < 2)
		return features;
	vec_for_each(asked, &inquiry->asked)
		if (asked->dev == dev)
			features &= ~asked->features;
	if (features)
		vec_push(&inquiry->asked, (struct asked){ dev, features });
	return features;
}

static known_set inquire(struct inquiry *inquiry, const struct device *dev, enum hidden_mask mask,
			 known_set features)
{
	const struct kind_ops *ops = dev->kind->ops;
	const known_set kept = own_mask(dev, mask) & features;
	known_set awaited = 0, open;

	if (kept && inquiry->reads)
		want_masks(dev);
	if (ops->mask_from_below && dev->lowers.len && !dev->masks.known)
		awaited = kept & ops->mask_from_below(dev, mask);
	open = awaited ? not_yet_asked(inquiry, dev, awaited) : 0;
	for (size_t i = 0; open && i < dev->lowers.len; i++) {
		const known_set found = inquire(inquiry, dev->lowers.at[i], mask, open);

		open &= ~found;
		awaited &= ~found;
	}
	return kept & ~awaited;
}

known_set masks_keep(const struct device *dev, enum hidden_mask mask, known_set features)
{
	struct inquiry inquiry = { 0 };
	const known_set kept = inquire(&inquiry, dev, mask, features);

	vec_free(&inquiry.asked);
	return kept;
}

known_set masks_partial(const struct device *dev)
{
	const known_set gates = F(GSO_PARTIAL) | F(SG);

	if ((device_offered(dev) & F(GSO_PARTIAL)) && (gates & ~device_active(dev)))
		want_masks(dev);
	return device_partial_features(dev);
}

known_set masks_pass(const struct device *dev, enum hidden_mask mask, known_set features)
{
	struct inquiry inquiry = { .reads = true };
	known_set kept = inquire(&inquiry, dev, mask, features);

	vec_free(&inquiry.asked);
	/* __skb_gso_segment() adds the partial types back after the masks have been applied. */
	if (dev->masks.known && (own_mask(dev, mask) & F(GSO_PARTIAL)))
		kept |= features & device_partial_features(dev);
	return kept;
}
