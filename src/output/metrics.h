/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The text format of Prometheus.  A result is gathered family by family, and then published. */
#pragma once

#include "base/error.h"
#include "output/result.h"

struct metric_label {
	const char *name, *value; /* a NULL or empty value leaves the label out */
};

struct metric_sample {
	char *labels;
	uint64_t value;
};

/* A zeroed one is empty. */
struct metrics {
	struct buf text;
	const char *family;
	struct VEC(struct metric_sample) samples; /* of that family */
};

#define AUTO_METRICS(name) CLEANUP(metrics_free) struct metrics name = { 0 }
#define LABELS(...) ((const struct metric_label[]){ __VA_ARGS__, { 0 } })

/* Starts the family gsoctl_@name, which is a counter if that ends in _total and else a gauge. */
void metrics_family(struct metrics *metrics, const char *name, const char *help);
/* Samples that have the same @labels are added up. */
void metrics_add(struct metrics *metrics, const struct metric_label *labels, uint64_t value);
/* A family of one sample. */
void metrics_single(struct metrics *metrics, const char *name, const char *help, uint64_t value);
/* The family @name, which holds the present time. */
void metrics_timestamp(struct metrics *metrics, const char *name);
/* To the output's stream or, atomically, in place of its file. */
int metrics_publish(struct metrics *metrics, const struct output *output, struct error *err);
void metrics_free(struct metrics *metrics);
