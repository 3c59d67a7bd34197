/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tables and trees on stdout.  Cells are escaped for the terminal. */
#pragma once

#include "output/result.h"

/* Prints those columns of @sheet that have a heading.  Numbers stand to the right. */
void table_print(const struct sheet *sheet, const struct output *output);
