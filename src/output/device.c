// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/device.h"

#include "model/net/alias.h"

static GETTER(get_netns)
{
	cell->text = ROW(device)->netns->name;
}

GETTER(device_get_keys)
{
	static const struct column columns[] = {
		{ "name", NULL, FIELD(device, name) },
		{ "ifindex", NULL, FIELD(device, ifindex) },
		{ "netns", NULL, CELL_TEXT, .get = get_netns },
		{ 0 },
	};

	cell->sheet = SHEET_OF_ONE(columns, MEMBER(struct device *));
}

GETTER(device_get_name)
{
	const struct device *dev = MEMBER(struct device *);

	cell->text = dev ? dev->name : NULL;
}

GETTER(device_get_label)
{
	buf_puts(&cell->own, device_label(MEMBER(struct device *)).text);
}

GETTER(device_get_kind)
{
	cell->text = MEMBER(struct device *)->link.kind;
}

struct label netns_text(const struct netns *ns)
{
	const bool aliased = netns_needs_alias(ns);
	const struct address *address = aliased ? netns_main_address(ns) : NULL;
	/* The first process of every Kubernetes pod is called so. */
	const char *process =
		!aliased || (address && streq(ns->process, "pause")) ? "" : ns->process;
	char text[INET6_ADDRSTRLEN];
	struct label label;

	if (address || *process)
		snprintf(label.text, sizeof(label.text), "%.100s [%.15s%s%.45s]", ns->name, process,
			 address && *process ? " " : "",
			 address ? address_format(address, text) : "");
	else
		snprintf(label.text, sizeof(label.text), "%.100s", ns->name ?: ".");
	return label;
}

struct label netns_metric_label(const struct netns *ns)
{
	const struct address *address = netns_needs_alias(ns) ? netns_main_address(ns) : NULL;
	char text[INET6_ADDRSTRLEN];
	struct label label;

	if (address)
		snprintf(label.text, sizeof(label.text), ADDRESS_PREFIX "%.45s",
			 address_format(address, text));
	else
		snprintf(label.text, sizeof(label.text), "%.199s", netns_goes_by_pid(ns) ? "unnamed" : ns->name ?: "");
	return label;
}

struct label device_label(const struct device *dev)
{
	struct label label;

	if (dev->netns->name)
		snprintf(label.text, sizeof(label.text), "%s (netns %.170s)", dev->name,
			 netns_text(dev->netns).text);
	else
		memcpy(label.text, dev->name, sizeof(dev->name));
	return label;
}

void device_word_inability(struct buf *out, const struct device *dev, const struct device *able)
{
	buf_printf(out, "%s cannot offload this", dev->name);
	if (able)
		buf_printf(out, ", but %s, another port of %s, can", able->name,
			   netns_find_ifindex(able->netns, able->link.master)->name);
}

const char *device_describe_state(const struct feature_state *state, struct featset main,
				  enum tone *tone)
{
	const bool active = featset_overlap(state->active, main);

	if (!featset_overlap(state->hw, main)) {
		*tone = TONE_DIM;
		return active ? "on (fixed)" : "off (fixed)";
	}
	if (active != featset_overlap(state->wanted, main)) {
		*tone = TONE_DOUBT;
		return active ? "on (requested off)" : "off (requested on)";
	}
	*tone = active ? TONE_GOOD : TONE_PLAIN;
	return on_off(active);
}

const char *device_state_text(const struct device *dev, struct featset main, enum tone *tone)
{
	const struct catalog *catalog = device_catalog(dev);

	if (catalog->pasted && !featset_overlap(main, catalog->named)) {
		*tone = TONE_DIM;
		return "not listed";
	}
	return device_describe_state(&dev->features, main, tone);
}

struct strings known_names_of(known_set features)
{
	struct strings names = { 0 };

	for (; features; features &= features - 1)
		vec_push(&names, xstrdup(known_name(__builtin_ctzll(features))));
	return names;
}

void limits_fill_cell(struct cell *cell, const struct link *link, enum limit limit)
{
	cell->uint = limit_get(link, limit);
	cell->null = !(limits_present(link) & BIT(limit));
}
