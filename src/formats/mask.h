/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of features as one hexadecimal number, the way the kernel logs it. */
#pragma once

#include "model/net/catalog.h"

#define MASK_TEXT_SIZE (FEATURES_MAX / 4 + 1)

const char *mask_format(struct featset set, char text[MASK_TEXT_SIZE]);
/* Reads digits, with or without 0x.  Returns where they end; NULL for none, or too many. */
const char *mask_parse(const char *text, struct featset *set);
