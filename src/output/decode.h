/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What decode has found, in words. */
#pragma once

#include "model/decode/decoded.h"
#include "output/result.h"

/* If @continued, the text follows that of earlier reports. */
void decode_write(const struct output *output, const struct decodeds *reports, bool continued);
