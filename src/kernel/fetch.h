/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Fetching topics from the kernel, and no more than they take.  See model/net/provider.h. */
#pragma once

#include "kernel/collect.h"
#include "model/net/facts.h"
#include "model/policy/selector.h"

/* For many devices at once.  It looks at each again, and then connects the whole world. */
int fetch_related(struct host *host, const struct devices *devices, topic_set topics,
		  struct error *err);
/* Those of @topics that are about a namespace, and lead to no device.  Each is read once. */
int fetch_netns(struct host *host, struct netns *ns, topic_set topics, struct error *err);
/* Answers one question of the model, on the terms of model/net/facts.h. */
int fetch_answer(struct host *host, struct netns *ns, const struct question *question,
		 struct fact *fact, struct error *err);
/* What a device must have had fetched before @selector can judge it. */
topic_set fetch_topics_of(const struct selector *selector);
