// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/packet/qdisc.h"

#include <linux/pkt_sched.h>
#include <sys/param.h>

#include "base/sieve.h"

#define TICK_NS 64
#define TCP_HEADER_MAX 60
/* The kernel's own limit is 7. */
#define NESTING_MAX 8

/* What may become of a packet; a set of these. */
enum fate {
	FATE_PASSES = BIT(0),
	FATE_SPLIT = BIT(1),
	FATE_DROPPED = BIT(2),
	FATE_OVERFLOWS = BIT(3), /* it is split, and there is no room for all its segments */
	FATE_UNSURE = BIT(4),
};

/* How a packet gets to a child. */
enum children {
	CHILDREN_UNSURE,
	CHILDREN_ANY, /* it has one, or one for each queue of the device */
	CHILDREN_BY_CLASS,
	CHILDREN_IDLE, /* they only repeat its own options */
};

struct inquiry {
	const struct device *dev;
	const struct packet *packet;
	bool mended;
	const struct qdisc *culprit;
	struct qdisc_list *culprits;
	struct sieve children; /* each qdisc, in the scope of its parent's handle */
};

struct length_range qdisc_wire_length(const struct device *dev, const struct packet *packet)
{
	const uint64_t length = packet_length(dev, packet), more = packet->segs - 1;
	const uint64_t headers = length - packet_payload(packet);

	if (!packet->encapsulated)
		return (struct length_range){ length + more * headers, length + more * headers };
	/* Kernels differ in which of a tunnel's headers they count. */
	return (struct length_range){ length + more * (packet_link_header(dev) + IPV4_HEADER),
				      length + more * (headers + TCP_HEADER_MAX) };
}

static struct length_range bucket_size(const struct bucket *bucket)
{
	const double per_tick = (double)bucket->rate * TICK_NS / 1e9;
	const double least = per_tick * bucket->ticks - bucket->overhead;

	if (!bucket->rate)
		return (struct length_range){ UINT32_MAX, UINT32_MAX };
	/* The kernel turns bytes into time with a multiplier that is rounded too. */
	return (struct length_range){ (uint64_t)MIN(MAX(least, 0), UINT32_MAX),
				      (uint64_t)MIN(MAX(least + per_tick + 1, 0), UINT32_MAX) };
}

struct length_range qdisc_burst(const struct qdisc *tbf)
{
	const struct length_range usual = bucket_size(&tbf->bucket), peak = bucket_size(&tbf->peak);

	return (struct length_range){ MIN(usual.least, peak.least), MIN(usual.most, peak.most) };
}

uint64_t qdisc_segment_length(const struct device *dev, const struct packet *packet)
{
	return packet_length(dev, packet) - packet_payload(packet) + packet->size;
}

/* Those that the kernel makes by default have no handle, and only at the root any children. */
static struct sifted children_of(const struct inquiry *inquiry, const struct qdisc *parent)
{
	struct sifted found = { 0 };

	if (parent->handle || parent->parent == TC_H_ROOT)
		sieve_find(&inquiry->children, parent->handle, SIEVE_NONE, &found);
	sifted_sort(&found);
	return found;
}

/*
 * tbf_enqueue().  Unless it was given another, its queue is a bfifo of its limit, and
 * tbf_segment() puts every segment in there before the first can leave.  A burst within rounding of
 * one frame is taken to hold it, since the device would otherwise pass no full frame at all.
 */
static uint32_t tbf_fate(const struct inquiry *inquiry, const struct qdisc *tbf)
{
	const struct length_range burst = qdisc_burst(tbf);
	const uint64_t segment = qdisc_segment_length(inquiry->dev, inquiry->packet);
	AUTO_SIFTED(children) = children_of(inquiry, tbf);
	const uint64_t limit = children.len ? UINT64_MAX : tbf->limit;
	struct length_range length = qdisc_wire_length(inquiry->dev, inquiry->packet);

	if (tbf->intricate)
		length.most *= 2;
	if (segment > burst.most || segment > limit)
		return FATE_DROPPED;
	if (!packet_is_gso(inquiry->packet))
		return FATE_PASSES;
	if (length.least > burst.most)
		return segment * inquiry->packet->segs > limit ? FATE_OVERFLOWS : FATE_SPLIT;
	if (length.least > limit)
		return FATE_DROPPED;
	return length.most > MIN(burst.least, limit) ? FATE_UNSURE : FATE_PASSES;
}

/* cake_enqueue() and dualpi2_qdisc_enqueue() */
static uint32_t flag_fate(UNUSED const struct inquiry *inquiry, const struct qdisc *qdisc)
{
	return qdisc->splits ? FATE_SPLIT : FATE_PASSES;
}

/* netem_enqueue() splits a packet in order to corrupt it. */
static uint32_t netem_fate(UNUSED const struct inquiry *inquiry, const struct qdisc *netem)
{
	const uint32_t chance = netem->netem.corrupt;

	return (chance ? FATE_SPLIT : 0) | (chance < UINT32_MAX ? FATE_PASSES : 0);
}

/* taprio_enqueue() */
static uint32_t taprio_fate(const struct inquiry *inquiry, const struct qdisc *taprio)
{
	const uint64_t longest = (uint64_t)taprio->max_sdu + packet_link_header(inquiry->dev);

	if (taprio->in_software && device_has_quirk(inquiry->dev, QUIRK_TAPRIO_SPLITS_ALL))
		return FATE_SPLIT;
	if (!taprio->max_sdu || packet_length(inquiry->dev, inquiry->packet) <= longest)
		return FATE_PASSES;
	return qdisc_segment_length(inquiry->dev, inquiry->packet) > longest ? FATE_DROPPED
									     : FATE_SPLIT;
}

static const struct qdisc_kind {
	const char *name;
	enum children children;
	uint32_t (*fate)(const struct inquiry *inquiry, const struct qdisc *qdisc);
	bool mendable, untested;
} kinds[] = {
	{ "tbf", CHILDREN_ANY, tbf_fate, .mendable = true },
	{ "cake", CHILDREN_IDLE, flag_fate, .mendable = true },
	{ "cake_mq", CHILDREN_IDLE, flag_fate, .mendable = true, .untested = true },
	{ "dualpi2", CHILDREN_IDLE, flag_fate, .mendable = true, .untested = true },
	{ "netem", CHILDREN_ANY, netem_fate, .mendable = true },
	{ "taprio", CHILDREN_ANY, .fate = taprio_fate },
	{ "mq", .children = CHILDREN_ANY },
	{ "mqprio", .children = CHILDREN_ANY },
	{ "multiq", .children = CHILDREN_ANY },
	{ "red", .children = CHILDREN_ANY },
	{ "sfb", .children = CHILDREN_ANY },
	{ "cbs", .children = CHILDREN_ANY },
	{ "htb", .children = CHILDREN_BY_CLASS },
	{ "prio", .children = CHILDREN_BY_CLASS },
	{ "hfsc", .children = CHILDREN_BY_CLASS },
	{ NULL, .children = CHILDREN_UNSURE },
};

static const struct qdisc_kind *kind_of(const char *name)
{
	const struct qdisc_kind *kind = kinds;

	while (kind->name && !streq(kind->name, name))
		kind++;
	return kind;
}

bool qdisc_may_split(const char *kind)
{
	return kind_of(kind)->fate;
}

bool qdisc_is_tested(const struct qdisc *qdisc)
{
	return !kind_of(qdisc->kind)->untested;
}

static uint32_t own_fate(struct inquiry *inquiry, const struct qdisc *qdisc)
{
	const struct qdisc_kind *kind = kind_of(qdisc->kind);
	uint32_t fate = kind->fate ? kind->fate(inquiry, qdisc) : FATE_PASSES;

	if (!packet_is_gso(inquiry->packet) && fate != FATE_DROPPED)
		fate = FATE_PASSES;
	if (fate == FATE_PASSES)
		return fate;
	/* tc cannot name a qdisc that the kernel made by default. */
	if (inquiry->mended && kind->mendable && qdisc->handle && !qdisc->intricate) {
		if (inquiry->culprits)
			vec_push(inquiry->culprits, qdisc);
		return FATE_PASSES;
	}
	inquiry->culprit = inquiry->culprit ?: qdisc;
	return fate;
}

static uint32_t fate_from(struct inquiry *inquiry, const struct qdisc *qdisc, unsigned int depth)
{
	const enum children children = kind_of(qdisc->kind)->children;
	const bool one_class = children == CHILDREN_BY_CLASS && !qdisc->has_filters;
	const uint32_t own = own_fate(inquiry, qdisc);
	uint32_t below = 0;

	if (!(own & FATE_PASSES) || children == CHILDREN_IDLE || depth == NESTING_MAX)
		return own;

	AUTO_SIFTED(all) = children_of(inquiry, qdisc);
	sifted_for_each(qdisc, child, &all)
		if (!one_class || child->parent == qdisc->usual_class)
			below |= fate_from(inquiry, child, depth + 1);
	if (!below || (children == CHILDREN_BY_CLASS && !one_class))
		below |= FATE_PASSES;
	if (children == CHILDREN_UNSURE && below != FATE_PASSES)
		below = FATE_UNSURE;
	return (own & ~FATE_PASSES) | below;
}

static obstacle_set obstacle_of(uint32_t fates)
{
	switch (fates) {
	case FATE_PASSES:
		return 0;
	case FATE_SPLIT:
		return O(QDISC_SPLITS);
	case FATE_OVERFLOWS:
		return O(QDISC_SPLITS) | O(QDISC_DROPS);
	case FATE_PASSES | FATE_SPLIT:
	case FATE_PASSES | FATE_OVERFLOWS:
	case FATE_PASSES | FATE_SPLIT | FATE_OVERFLOWS:
		return O(QDISC_SOMETIMES);
	case FATE_DROPPED:
		return O(QDISC_DROPS);
	default:
		return O(QDISC);
	}
}

struct qdisc_ruling qdisc_rule_on(const struct device *dev, const struct packet *packet,
				  bool mended, struct qdisc_list *culprits)
{
	struct inquiry inquiry = { dev, packet, mended, .culprits = culprits };
	const struct qdisc *root = NULL;
	obstacle_set obstacle;

	vec_for_each(qdisc, &dev->qdiscs)
		if (qdisc->parent != TC_H_ROOT)
			sieve_add(&inquiry.children, TC_H_MAJ(qdisc->parent), SIEVE_NONE,
				  SIEVE_NONE, qdisc);
		else
			root = root ?: qdisc;
	obstacle = root ? obstacle_of(fate_from(&inquiry, root, 0)) : 0;
	sieve_free(&inquiry.children);
	if (root)
		return (struct qdisc_ruling){ obstacle, inquiry.culprit };
	if (packet_is_gso(packet) && !streq(dev->link.qdisc, "noqueue") &&
	    qdisc_may_split(dev->link.qdisc))
		return (struct qdisc_ruling){ .obstacle = O(QDISC) };
	return (struct qdisc_ruling){ 0 };
}
