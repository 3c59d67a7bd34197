/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel's release as one number, so that releases can be compared. */
#pragma once

#include "base/util.h"

/* Some distributions leave the third part at 0. */
#define RELEASE(major, minor, patch) ((uint64_t)(major) << 32 | (uint64_t)(minor) << 16 | (patch))
#define V(major, minor) RELEASE(major, minor, 0)

/* Reads the numbers at the start of @text, as uname gives it.  A missing one is 0. */
uint64_t release_parse(const char *text);

static inline uint64_t release_series(uint64_t release)
{
	return release & ~(uint64_t)UINT16_MAX;
}
