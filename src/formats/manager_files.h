/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An exported policy as the files of systemd and netplan, or as a script of nmcli commands. */
#pragma once

#include "model/policy/export.h"

/* After nearly every other file but 99-default.link. */
#define LINK_PREFIX "98-gsoctl-"
#define LINK_PATTERN LINK_PREFIX "[0-9]*.link"

struct manager_file {
	char *name, *text;
};

struct manager_files VEC(struct manager_file);

/* There are none if nothing could be expressed, and only systemd can have several. */
void manager_files_write(const struct export *export, struct manager_files *files);
/* Whether an export for @manager can have written a file called @name. */
bool manager_files_owns(enum manager manager, const char *name);
void manager_files_free(struct manager_files *files);
