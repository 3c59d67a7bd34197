/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The counts, by device, as trace reports them. */
#pragma once

#include "helpers/trace/detail.h"
#include "helpers/trace/scope.h"
#include "output/format.h"

struct traced_device {
	const struct netns *netns;
	uint32_t ifindex;
	const char *name;
	struct VEC(const struct count *) counts;
};

struct counts {
	struct VEC(struct traced_device) devices; /* by namespace, then by ifindex */
	const struct hooks *hooks;
	struct blind_spots blind_spots;
	bool only_splits;
	double seconds;
	uint64_t missed;
};

/* Gives each count to its device, and lists the devices of @scope that have none. */
void counts_fill(struct counts *counts, const struct tally *tally, const struct trace_scope *scope);
/* @max_rows is what a terminal has room for. */
void counts_print(const struct counts *counts, size_t max_rows, const struct output *output);
void counts_write(const struct counts *counts, const struct session *session,
		  const struct output *output);
void counts_free(struct counts *counts);

const char *counts_direction_name(enum direction direction);
