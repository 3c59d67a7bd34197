/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One problem of a diagnosis, in words. */
#pragma once

#include "base/buf.h"
#include "model/advice/problem.h"

void problem_word(struct buf *out, const struct problem *problem);
