/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A set of features as the list of a result. */
#pragma once

#include "base/vec.h"
#include "model/net/catalog.h"

/* The kernel's names.  The caller frees them. */
struct strings known_names_of(known_set features);
