// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/diff.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "model/features/feature.h"
#include "model/features/limit.h"
#include "model/packet/qdisc.h"

/* Two devices that are compared. */
struct pair {
	const struct device *a, *b;
	struct differences *found;
};

typedef void describer(struct buf *out, const struct device *dev, const struct device *other);

static const struct world *world_of(const struct device *dev)
{
	return dev->netns->world;
}

static struct diff_value text_value(const char *text)
{
	return (struct diff_value){ .text = text && *text ? xstrdup(text) : NULL };
}

static struct diff_value number_value(uint32_t number)
{
	return (struct diff_value){ .is_number = true, .number = number };
}

static void add(const struct pair *pair, enum aspect aspect, const char *setting,
		struct diff_value a, struct diff_value b)
{
	vec_push(pair->found,
		 (struct difference){ aspect, setting, pair->a->netns, pair->a, a, b });
}

static void compare_texts(const struct pair *pair, enum aspect aspect, const char *a, const char *b)
{
	if (!streq(a, b))
		add(pair, aspect, NULL, text_value(a), text_value(b));
}

static void compare(const struct pair *pair, enum aspect aspect, describer *describe)
{
	AUTO_BUF(a);
	AUTO_BUF(b);

	describe(&a, pair->a, pair->b);
	describe(&b, pair->b, pair->a);
	compare_texts(pair, aspect, buf_str(&a), buf_str(&b));
}

static const char *state_of(const struct device *dev)
{
	if (!link_is_up(&dev->link))
		return "down";
	return link_is_live(&dev->link) ? "up" : "no-carrier";
}

static const char *master_of(const struct device *dev)
{
	const struct device *master = netns_find_ifindex(dev->netns, dev->link.master);

	return master ? master->name : "";
}

/* NULL if it has one that cannot be seen. */
static const char *lower_of(const struct device *dev)
{
	const struct kind_ops *ops = dev->kind->ops;
	const uint32_t ifindex = ops->has_lower || ops->has_underlay ? link_below(&dev->link) : 0;
	const struct device *lower = netns_find_ifindex(link_netns(dev), ifindex);

	if (!ifindex)
		return "";
	return lower ? lower->name : NULL;
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void join_sorted(struct buf *out, const char *separator, struct strings *texts)
{
	vec_sort(texts, by_text);
	for (size_t i = 0; i < texts->len; i++)
		if (!i || !streq(texts->at[i - 1], texts->at[i]))
			buf_join(out, separator, texts->at[i]);
	strings_free(texts);
}

/* A port that the other side's master lacks has a line of its own. */
static void describe_active(struct buf *out, const struct device *dev, const struct device *other)
{
	struct strings names = { 0 };

	vec_for_each(port, &dev->lowers) {
		const struct device *twin = netns_find_name(other->netns, (*port)->name);

		if (twin && twin->link.master == other->ifindex && device_uses(dev, *port))
			vec_push(&names, xstrdup((*port)->name));
	}
	join_sorted(out, ",", &names);
}

/* In the words of tc, with those of its options that decide whether it splits. */
static char *spell_qdisc(const struct qdisc *qdisc)
{
	AUTO_BUF(out);

	buf_puts(&out, qdisc->kind);
	if (qdisc->bucket.rate)
		buf_printf(&out, " rate %" PRIu64 "bit burst %" PRIu64, qdisc->bucket.rate * 8,
			   qdisc_burst(qdisc).least);
	if (qdisc->splits)
		buf_puts(&out, " split-gso");
	if (qdisc->netem.corrupt)
		buf_printf(&out, " corrupt %.4g%%", qdisc->netem.corrupt * 100.0 / UINT32_MAX);
	if (qdisc->max_sdu)
		buf_printf(&out, " max-sdu %u", qdisc->max_sdu);
	return buf_take(&out);
}

/* The root, and those below it that may split.  Without tables, only one of them is known. */
static void describe_qdisc(struct buf *out, const struct device *dev, const struct device *other)
{
	const bool one_name = !netns_has_tables(dev->netns) || !netns_has_tables(other->netns);
	struct strings splitters = { 0 };
	const char *root = dev->link.qdisc;

	vec_for_each(qdisc, &dev->qdiscs) {
		if (!qdisc_may_split(qdisc->kind))
			continue;
		if (!one_name)
			vec_push(&splitters, spell_qdisc(qdisc));
		else if (!streq(root, other->link.qdisc) && !qdisc_may_split(root))
			root = qdisc->kind;
	}
	if (!splitters.len || !qdisc_may_split(root))
		buf_puts(out, root);
	join_sorted(out, " + ", &splitters);
}

/* Most drivers give the kernel's release as their version, and that has its own line. */
static bool has_own_version(const struct device *dev)
{
	return strncmp(dev->versions.driver, world_of(dev)->release, DRIVER_NAME_SIZE - 1) != 0;
}

/* A paste may leave out any line of ethtool -i, and a snapshot without a time has no versions. */
static void compare_drivers(const struct pair *pair, bool pasted)
{
	const struct device *a = pair->a, *b = pair->b;
	const struct versions *of_a = &a->versions, *of_b = &b->versions;
	const bool recorded = *world_of(a)->time && *world_of(b)->time;

	if (!pasted || (*a->driver && *b->driver))
		compare_texts(pair, ASPECT_DRIVER, a->driver, b->driver);
	if (pasted ? *of_a->driver && *of_b->driver
		   : recorded && (has_own_version(a) || has_own_version(b)))
		compare_texts(pair, ASPECT_DRIVER_VERSION, of_a->driver, of_b->driver);
	if (pasted ? *of_a->firmware && *of_b->firmware : recorded)
		compare_texts(pair, ASPECT_FIRMWARE_VERSION, of_a->firmware, of_b->firmware);
}

static void compare_links(const struct pair *pair)
{
	const struct device *a = pair->a, *b = pair->b;
	const char *lower_a = lower_of(a), *lower_b = lower_of(b);

	compare_texts(pair, ASPECT_NAME, a->name, b->name);
	compare_texts(pair, ASPECT_KIND, a->link.kind, b->link.kind);
	compare_drivers(pair, false);
	compare_texts(pair, ASPECT_STATE, state_of(a), state_of(b));
	if (a->link.mtu != b->link.mtu)
		add(pair, ASPECT_MTU, NULL, number_value(a->link.mtu), number_value(b->link.mtu));
	compare_texts(pair, ASPECT_MASTER, master_of(a), master_of(b));
	if (lower_a && lower_b)
		compare_texts(pair, ASPECT_LOWER, lower_a, lower_b);
	if (device_has_ports(a) && device_has_ports(b) && !a->link.details.ports_unread &&
	    !b->link.details.ports_unread)
		compare(pair, ASPECT_ACTIVE, describe_active);
	compare(pair, ASPECT_QDISC, describe_qdisc);
}

/* A limit that only one kernel has tells nothing about the device. */
static void compare_limits(const struct pair *pair)
{
	const struct link *a = &pair->a->link, *b = &pair->b->link;

	limit_for_each(limit, limits_present(a) & limits_present(b))
		if (limit_get(a, limit) != limit_get(b, limit))
			add(pair, ASPECT_LIMIT, limit_name(limit),
			    number_value(limit_get(a, limit)), number_value(limit_get(b, limit)));
}

static struct diff_value feature_value(const struct device *dev, int bit, bool of_request)
{
	const bool on = featset_has(of_request ? dev->features.wanted : dev->features.active, bit);
	const char *request = on ? "request-on" : "request-off";

	if (bit == NO_FEATURE)
		return (struct diff_value){ 0 };
	return (struct diff_value){ xstrdup(of_request ? request : on_off(on)), .dev = dev,
				    .bit = bit };
}

/* Kernels have also dropped flags that were no offloads, such as netns-local. */
static bool is_missed(const struct device *dev, int bit, const struct device *lacking)
{
	const struct featset offloads = featset_or(dev->features.hw, device_catalog(dev)->known);

	return !world_of(lacking)->pasted.excerpt && featset_has(dev->features.active, bit) &&
	       featset_has(offloads, bit);
}

static void compare_feature(const struct pair *pair, const char *name, int bit_a, int bit_b)
{
	const struct feature_state *a = &pair->a->features, *b = &pair->b->features;
	bool differs, of_request = false;

	if (featset_has(world_of(pair->a)->pasted.guessed, bit_a) ||
	    featset_has(world_of(pair->b)->pasted.guessed, bit_b))
		return;
	if (bit_a == NO_FEATURE) {
		differs = is_missed(pair->b, bit_b, pair->a);
	} else if (bit_b == NO_FEATURE) {
		differs = is_missed(pair->a, bit_a, pair->b);
	} else {
		differs = featset_has(a->active, bit_a) != featset_has(b->active, bit_b);
		of_request = !differs && featset_has(a->hw, bit_a) && featset_has(b->hw, bit_b) &&
			     featset_has(a->wanted, bit_a) != featset_has(b->wanted, bit_b);
	}
	if (differs || of_request)
		add(pair, ASPECT_FEATURE, name, feature_value(pair->a, bit_a, of_request),
		    feature_value(pair->b, bit_b, of_request));
}

/* Each feature that either kernel has, with its bit in both. */
struct shared_feature {
	const char *name;
	int a, b;
};

/* What a catalog has of one of ethtool's groups. */
struct group_bits {
	struct featset main, members;
};

/* A group for which a paste has its own line, in place of some members'. */
struct shared_group {
	const char *label;
	struct group_bits a, b;
};

struct comparison {
	struct VEC(struct shared_feature) features;
	struct VEC(struct shared_group) groups;
	bool has_links; /* neither side is pasted */
	struct differences *found;
};

static void match_features(struct comparison *c, const struct catalog *a, const struct catalog *b)
{
	featset_for_each(bit, a->named)
		vec_push(&c->features, (struct shared_feature){ a->name[bit], bit,
								catalog_find(b, a->name[bit]) });
	featset_for_each(bit, b->named)
		if (catalog_find(a, b->name[bit]) == NO_FEATURE)
			vec_push(&c->features,
				 (struct shared_feature){ b->name[bit], NO_FEATURE, bit });
}

static bool lacks_members(const struct world *world, enum group group)
{
	return world->catalog.pasted &&
	       (!feature_group_is_named(&world->catalog, group) ||
		featset_overlap(world->pasted.guessed, feature_group_main(&world->catalog, group)));
}

static struct group_bits group_bits_of(const struct catalog *catalog, enum group group)
{
	return (struct group_bits){ featset_and(feature_group_main(catalog, group), catalog->named),
				    feature_group_members(catalog, group) };
}

static void match_groups(struct comparison *c, const struct world *a, const struct world *b)
{
	for (const struct feature_label *label = feature_labels; label->label; label++)
		if (label->group != NO_GROUP &&
		    (lacks_members(a, label->group) || lacks_members(b, label->group)))
			vec_push(&c->groups,
				 (struct shared_group){ label->label,
							group_bits_of(&a->catalog, label->group),
							group_bits_of(&b->catalog, label->group) });
}

/* NULL if it is not known, or if only a minor member is on, which a paste may count or not. */
static const char *group_state(const struct device *dev, const struct group_bits *bits)
{
	if (featset_overlap(dev->features.active, bits->main))
		return "on";
	if (!featset_any(bits->main) || featset_overlap(dev->features.active, bits->members))
		return NULL;
	return "off";
}

/* The differences from @first on are of this pair's features, and may have told it already. */
static void compare_group(const struct pair *pair, const struct shared_group *group, size_t first)
{
	const char *a = group_state(pair->a, &group->a), *b = group_state(pair->b, &group->b);

	if (!a || !b || streq(a, b))
		return;
	for (size_t i = first; i < pair->found->len; i++)
		if (pair->found->at[i].a.dev &&
		    featset_has(group->a.main, pair->found->at[i].a.bit))
			return;
	add(pair, ASPECT_FEATURE, group->label, text_value(a), text_value(b));
}

static void compare_devices(const struct comparison *c, const struct device *a,
			    const struct device *b)
{
	const struct pair pair = { a, b, c->found };
	const size_t first = c->found->len;

	if (c->has_links)
		compare_links(&pair);
	else
		compare_drivers(&pair, true);
	vec_for_each(feature, &c->features)
		compare_feature(&pair, feature->name, feature->a, feature->b);
	vec_for_each(group, &c->groups)
		compare_group(&pair, group, first);
	if (c->has_links)
		compare_limits(&pair);
}

static void add_lone(const struct comparison *c, const struct netns *ns, const struct device *dev,
		     bool in_a)
{
	vec_push(c->found, (struct difference){ dev ? ASPECT_DEVICE : ASPECT_NETNS, NULL, ns, dev,
						text_value(in_a ? "present" : NULL),
						text_value(in_a ? NULL : "present") });
}

/* A paste has only the devices that somebody chose, so it does not lack a machine's others. */
static bool would_list(const struct netns *ns, const struct device *dev)
{
	return !ns->world->catalog.pasted || device_catalog(dev)->pasted;
}

/* An alternative name does not count. */
static const struct device *namesake(const struct netns *ns, const struct device *dev)
{
	const struct device *found = netns_find_name(ns, dev->name);

	return found && streq(found->name, dev->name) ? found : NULL;
}

static const struct device *only_device(const struct netns *ns)
{
	const struct device *only = NULL;

	vec_for_each(dev, &ns->devices) {
		if ((*dev)->gone || streq((*dev)->name, "lo"))
			continue;
		if (only)
			return NULL;
		only = *dev;
	}
	return only;
}

bool diff_pairs_up(const struct netns *a, const struct netns *b, const struct device *pair[2])
{
	pair[0] = only_device(a);
	pair[1] = only_device(b);
	return pair[0] && pair[1] && !streq(pair[0]->name, pair[1]->name) &&
	       (a->world->catalog.pasted || b->world->catalog.pasted ||
		streq(pair[0]->link.kind, pair[1]->link.kind));
}

static void compare_namespaces(const struct comparison *c, const struct netns *a,
			       const struct netns *b)
{
	const struct device *pair[2];
	const bool paired = diff_pairs_up(a, b, pair);

	vec_for_each(dev, &a->devices) {
		const struct device *twin = paired && *dev == pair[0] ? pair[1] : namesake(b, *dev);

		if ((*dev)->gone)
			continue;
		if (twin)
			compare_devices(c, *dev, twin);
		else if (would_list(b, *dev))
			add_lone(c, a, *dev, true);
	}
	vec_for_each(dev, &b->devices)
		if (!(*dev)->gone && !(paired && *dev == pair[1]) && !namesake(a, *dev) &&
		    would_list(a, *dev))
			add_lone(c, b, *dev, false);
}

static const struct netns *netns_namesake(const struct world *world, const struct netns *ns)
{
	vec_for_each(each, &world->namespaces) {
		const char *name = (*each)->name;

		if ((*each)->selected &&
		    (name && ns->name ? streq(name, ns->name) : name == ns->name))
			return *each;
	}
	return NULL;
}

static bool compare_by_name(const struct comparison *c, const struct world *a,
			    const struct world *b)
{
	bool matched = false;

	vec_for_each(ns, &a->namespaces) {
		const struct netns *twin = netns_namesake(b, *ns);

		matched |= (*ns)->selected && twin;
		if ((*ns)->selected && twin)
			compare_namespaces(c, *ns, twin);
		else if ((*ns)->selected && b->has_every_netns)
			add_lone(c, *ns, NULL, true);
	}
	vec_for_each(ns, &b->namespaces)
		if ((*ns)->selected && a->has_every_netns && !netns_namesake(a, *ns))
			add_lone(c, *ns, NULL, false);
	return matched;
}

size_t diff_count_uncompared(const struct world *world, const struct world *other,
			     const struct netns **first)
{
	size_t count = 0;

	if (other->has_every_netns || (diff_sole_netns(world) && diff_sole_netns(other)))
		return 0;
	vec_for_each(ns, &world->namespaces)
		if ((*ns)->selected && !netns_namesake(other, *ns) && !count++)
			*first = *ns;
	return count;
}

const struct netns *diff_sole_netns(const struct world *world)
{
	const struct netns *sole = NULL;
	size_t count = 0;

	vec_for_each(ns, &world->namespaces) {
		count += (*ns)->selected;
		sole = (*ns)->selected ? *ns : sole;
	}
	return count == 1 ? sole : NULL;
}

bool diff_shares_features(const struct world *a, const struct world *b)
{
	featset_for_each(bit, a->catalog.named)
		if (catalog_find(&b->catalog, a->catalog.name[bit]) != NO_FEATURE)
			return true;
	for (enum group group = 0; group < GROUP_COUNT; group++)
		if (featset_any(group_bits_of(&a->catalog, group).main) &&
		    featset_any(group_bits_of(&b->catalog, group).main))
			return true;
	return false;
}

bool diff_worlds(const struct world *a, const struct world *b, struct differences *found)
{
	struct comparison c = { .has_links = !a->catalog.pasted && !b->catalog.pasted,
				.found = found };
	const struct netns *sole_a = diff_sole_netns(a), *sole_b = diff_sole_netns(b);
	bool matched = true;

	if (c.has_links && !streq(a->release, b->release))
		vec_push(found, (struct difference){ ASPECT_KERNEL, .a = text_value(a->release),
						     .b = text_value(b->release) });
	match_features(&c, &a->catalog, &b->catalog);
	match_groups(&c, a, b);
	if (sole_a && sole_b)
		compare_namespaces(&c, sole_a, sole_b);
	else
		matched = compare_by_name(&c, a, b);
	vec_free(&c.features);
	vec_free(&c.groups);
	return matched;
}

void diff_free(struct differences *found)
{
	vec_for_each(difference, found) {
		free(difference->a.text);
		free(difference->b.text);
	}
	vec_free(found);
}
