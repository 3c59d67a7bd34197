/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What udev and netplan are told already on the machine that an export is for, and which devices
 * their files match.
 */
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

/*
 * udev chooses a device's .link file before it renames the device.  So a predictable name such as
 * enp3s0 is not yet the device's name then, but the value of one of its properties.
 */
enum udev_name {
	UDEV_NAME_ORIGINAL, /* the kernel's */
	UDEV_NAME_ONBOARD,
	UDEV_NAME_SLOT,
	UDEV_NAME_PATH,
	UDEV_NAME_COUNT
};

/*
 * BIT() of each name that @term may be about.  The first is among them, since a virtual device can
 * be called anything.  There are none for a name made of a MAC address, which only another .link
 * file gives.
 */
uint32_t udev_names_of(const struct term *term);

enum cover {
	COVERS_NONE,
	COVERS_SOME, /* or we cannot tell without the devices */
	COVERS_ALL,
};

bool term_is_everything(const struct term *term);
enum term_family term_family(const struct term *term);
/* How many of the devices that @inner matches are matched by @outer. */
enum cover term_covers(const struct term *outer, const struct term *inner);
/* Whether @file's conditions in the family of @term, if it has any, leave room for that. */
bool link_file_admits(const struct link_file *file, const struct term *term);
/* Whether udev is known to apply @file to a device of @term's, or may, or cannot. */
enum cover link_file_takes(const struct link_file *file, const struct term *term);
