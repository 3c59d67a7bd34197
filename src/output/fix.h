/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A path's fix as shell commands. */
#pragma once

#include "model/advice/fix.h"

/* The caller frees them. */
struct strings path_fix_commands(const struct path_fix *fix);
