/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a device, its features and its limits appear in any command's output. */
#pragma once

#include "model/features/limit.h"
#include "model/net/device.h"
#include "output/table.h"

/* For a row whose @member is a pointer to a device: name, ifindex and netns in JSON. */
#define DEVICE_KEYS(row, member) \
	"device", NULL, CELL_MEMBERS, device_get_keys, .argument = offsetof(struct row, member)
/* Its label in a table, and its kind in both. */
#define DEVICE_LABEL(row, member) \
	NULL, "DEVICE", CELL_TEXT, device_get_label, .argument = offsetof(struct row, member)
#define DEVICE_KIND(row, member) \
	"kind", "KIND", CELL_TEXT, device_get_kind, .argument = offsetof(struct row, member)
/* The type, getter and argument for its bare name, which is null if there is no device. */
#define DEVICE_NAME(row, member) \
	CELL_TEXT, device_get_name, .argument = offsetof(struct row, member)

GETTER(device_get_name);
GETTER(device_get_keys);
GETTER(device_get_label);
GETTER(device_get_kind);

/* "eth0", or "eth0 (netns blue)" in another namespace.  Not yet escaped; long ones are cut. */
struct label {
	char text[200];
};

struct label device_label(const struct device *dev);
/* For any text: "blue", "137 [nginx 10.244.1.5]", or "." for the caller's own. */
struct label netns_text(const struct netns *ns);
/*
 * For a metric, where each pid would make a new series: "blue", "ip:10.244.1.5" or "unnamed".  It
 * is empty for the caller's own, and metrics_add() leaves such a label out.
 */
struct label netns_metric_label(const struct netns *ns);
/* That @dev can never offload something, and that @able, if given, is a fellow port that can. */
void device_word_inability(struct buf *out, const struct device *dev, const struct device *able);

/* "on", "off (fixed)", "off (requested on)" and so on, for a feature or a group's main members. */
const char *device_describe_state(const struct feature_state *state, struct featset main,
				  enum tone *tone);
const char *device_state_text(const struct device *dev, struct featset main, enum tone *tone);

/* The kernel's names of those features.  The caller frees them. */
struct strings known_names_of(known_set features);

/* Fills in a cell of any type but text, which is null where the kernel lacks @limit. */
void limits_fill_cell(struct cell *cell, const struct link *link, enum limit limit);
