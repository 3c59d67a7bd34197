/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the packet really went, beside what was predicted. */
#pragma once

#include "helpers/traffic/probe/outcome.h"
#include "output/result.h"
#include "session/session.h"

void probe_write(const struct observation *observation, const struct probe_outcome *outcome,
		 const struct session *session, const struct output *output);
