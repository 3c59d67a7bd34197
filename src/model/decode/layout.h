/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How each release of Linux numbers its features, for a kernel that we cannot ask. */
#pragma once

#include "model/net/catalog.h"

/* What a layout rests on. */
enum layout_basis {
	LAYOUT_READ,	 /* the headers of that series */
	LAYOUT_INFERRED, /* those of other series, and the changes between them */
	LAYOUT_TOO_OLD,	 /* it is that of LAYOUT_OLDEST */
	LAYOUT_TOO_NEW,	 /* it is that of LAYOUT_NEWEST */
	LAYOUT_VENDOR,	 /* it is upstream's, although this vendor backports features */
	LAYOUT_RHEL7,	 /* it has only the bits that the updates of RHEL 7 have in common */
};

#define LAYOUT_OLDEST "3.10"
#define LAYOUT_NEWEST "7.3"

/* Overwrites @catalog with that of @release, as uname gives it. */
enum layout_basis layout_of_release(const char *release, struct catalog *catalog);
