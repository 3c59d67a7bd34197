/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where the packet really went, beside what was predicted. */
#pragma once

#include "model/advice/probe.h"
#include "output/result.h"
#include "session/session.h"

void probe_write(const struct probe *probe, const struct session *session,
		 const struct output *output);
