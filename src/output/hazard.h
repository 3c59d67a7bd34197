/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include "base/buf.h"
#include "model/faults/fault.h"

/* What goes wrong, as a sentence that names the devices. */
void hazard_word(struct buf *out, const struct hazard *hazard);
