/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fetching topics from the kernel, and no more than they take.  See model/net/provider.h. */
#pragma once

#include "kernel/collect.h"
#include "model/net/facts.h"
#include "model/policy/selector.h"

#define NEED_LINK TOPIC_LINK
#define NEED_LOWERS TOPIC_STACK
#define NEED_UNDERLAY TOPIC_UNDERLAYS
#define NEED_MASTERS TOPIC_MASTERS
#define NEED_PEER TOPIC_PEER
#define NEED_NEIGHBOURS TOPIC_ALL_DEVICES
#define NEED_DRIVER TOPIC_DRIVER
#define NEED_DEFAULT_ROUTES TOPIC_DEFAULT_ROUTES
#define NEED_TABLES TOPIC_TABLES
#define NEED_VLANS TOPIC_VLANS
#define NEED_IDENTITY TOPIC_IDENTITY
#define NEED_DETAILS TOPIC_DEVICE
#define NEED_RECEIVING TOPIC_RECEIVING
#define NEED_STACK TOPIC_TREE

/* For many devices at once.  It looks at each again, and then connects the whole world. */
int fetch_related(struct host *host, const struct devices *devices, topic_set topics,
		  struct error *err);
/* Those of @topics that are about a namespace, and lead to no device.  Each is read once. */
int fetch_netns(struct host *host, struct netns *ns, topic_set topics, struct error *err);
/* Answers one question of the model, on the terms of model/net/facts.h. */
int fetch_answer(struct host *host, struct netns *ns, const struct question *question,
		 struct fact *fact, struct error *err);
/* What a device must have had fetched before @selector can judge it. */
topic_set fetch_needs_of(const struct selector *selector);
