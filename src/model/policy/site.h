/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What udev and netplan are told already on the machine that an export is for. */
#pragma once

#include "model/policy/selector.h"

/* A .link file matches a device that fits one term of each family in which it has any. */
enum term_family {
	FAMILY_NAME,
	FAMILY_MAC,
	FAMILY_DRIVER,
	FAMILY_KIND,
	FAMILY_COUNT
};

struct terms VEC(struct term);

/* A .link file that is not ours, with its drop-ins. */
struct link_file {
	char *path;
	bool is_packaged; /* the distribution's */
	bool is_later;	  /* udev tries it after ours */
	struct terms match[FAMILY_COUNT];
	bool has_other_conditions;
	char *gives;		/* the name, if it gives one */
	struct devices devices; /* those to which udev has applied it */
	/*
	 * The definition under "ethernets" that netplan generated it from.  It is set only if
	 * netplan would write the file without any offloads too.
	 */
	char *netplan_id;
	bool is_outdated; /* netplan's files have changed since */
};

struct site {
	struct VEC(struct link_file) files; /* in udev's order, without the default */
	char *default_path;	 /* of the first file after ours that matches everything */
	struct buf default_text; /* all of that but its [Match] */
	struct strings keys;	 /* that udev knows; empty if it does not tell */
	bool knows_devices;	 /* udev runs here, and each file has its devices */
};
