// SPDX-License-Identifier: GPL-2.0-or-later
#include "traffic/probe/probe.h"

int run_probe(UNUSED const struct invocation *inv, struct error *err)
{
	return fail(err, STATUS_SYSTEM, "probe is not written yet");
}
