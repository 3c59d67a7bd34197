/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Policy files, as gsoctl.conf(5) describes them. */
#pragma once

#include "formats/input.h"
#include "model/features/fix.h"
#include "model/policy/policy.h"

#define POLICY_DIRECTORY SYSCONFDIR "/gsoctl.d"

/* Appends the sections of one file. */
int policy_read(struct input *input, const struct catalog *catalog, struct policy *policy,
		struct error *err);
/* The same for each of @paths or, if there are none, for each *.conf in POLICY_DIRECTORY. */
int policy_load(const char *const *paths, size_t count, const struct catalog *catalog,
		struct policy *policy, struct error *err);
/* Prints a policy that restores the devices' requests and limits.  @forced is by device id. */
void policy_write(FILE *stream, const struct devices *devices, bool name_namespaces,
		  const bool *forced);
/* A policy that takes the steps of @cure, under the lines of @comment.  The caller frees it. */
char *policy_of_cure(const struct fix_steps *cure, const struct strings *comment);
/* Writes such a policy, after whatever the file holds. */
int policy_save_cure(const char *path, const char *policy, struct error *err);
