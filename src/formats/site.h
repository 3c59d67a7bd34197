/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the files of udev and netplan. */
#pragma once

#include "model/features/feature.h"
#include "model/policy/site.h"

/*
 * Reads the machine that an export to @directory is for: the tree in which that is one of
 * @manager's directories, and otherwise this machine.  @directory may be NULL.
 */
int site_read(struct site *site, enum manager manager, const char *directory, struct error *err);
/* Looks up which file udev has applied to each of @devices, if the site @knows_devices. */
void site_read_devices(struct site *site, const struct devices *devices);
void site_free(struct site *site);
