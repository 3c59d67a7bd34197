/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Links, over rtnetlink. */
#pragma once

#include "kernel/host.h"
#include "model/features/limit.h"

/* An RTM_NEWLINK or RTM_DELLINK.  It points into the message. */
struct link_report {
	uint32_t ifindex;
	char name[DEVICE_NAME_SIZE];
	struct link link;
	const struct nlattr *properties;
};

typedef void link_handler(const struct link_report *report, void *context);

/* A zeroed one lets every link pass. */
struct link_filter {
	uint32_t ifindex; /* of the one that is wanted */
	uint32_t master;
	const char *kind;
};

int link_read(struct host *host, const struct netns *ns, struct link_filter filter,
	      link_handler *handler, void *context, struct error *err);

/*
 * Sets the limits in @mask to @values, and leaves the others as @now has them.  It goes by
 * @ifindex alone, because the kernel would take a name beside that for a new name.
 */
int link_set_limits(struct nl *nl, uint32_t ifindex, const struct link *now,
		    const struct limits *values, limit_set mask, struct error *err);

/* Returns false for a message of another sort. */
bool link_parse(const struct nlmsghdr *message, struct link_report *report);
void link_store(const struct link_report *report, struct device *dev);
