/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Loads the BPF programs, tells them what to watch, and reads what they have counted. */
#pragma once

#include "helpers/trace/hooks.h"
#include "model/advice/tally.h"

/* An ifindex of 0, in all of them or in none, stands for every device of the namespace. */
struct device_keys VEC(struct device_key);

/* A zeroed one can be freed. */
struct counter {
	struct count_bpf *bpf;
	struct hooks hooks;
	struct symbols symbols;
	bool filtered;
};

struct counter_setup {
	const struct device_keys *keys;
	size_t device_count; /* how many there are now, which sizes the maps */
	struct flow_filter filter;
	bool keys_change; /* counter_watch() will be given others */
};

int counter_start(struct counter *counter, struct counter_setup setup, struct error *err);
/* Replaces the keys @before by @after.  Both are sorted. */
int counter_watch(struct counter *counter, const struct device_keys *before,
		  const struct device_keys *after, struct error *err);
/* Counts no more in the namespace @netns. */
void counter_forget_netns(struct counter *counter, const struct device_keys *keys, uint32_t netns);
/* Discards what has been counted for the sorted @devices. */
int counter_discard(struct counter *counter, const struct device_keys *devices, struct error *err);
/* Stops the counting.  The counts can still be read. */
void counter_stop(struct counter *counter);
/* Adds the totals since the start to @tally.  @ns is any namespace of the running kernel. */
int counter_read(struct counter *counter, struct netns *ns, struct tally *tally, struct error *err);
void counter_free(struct counter *counter);

/* @keys are sorted. */
bool counter_keys_have(const struct device_keys *keys, struct device_key key);
