/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the sightings of a SYN say of the data that its connection would carry. */
#pragma once

#include "model/advice/probe.h"

/* In place of probe_judge() and probe_explain(): walks a full-size packet along the SYN's way. */
void handshake_judge(struct probe *probe);
