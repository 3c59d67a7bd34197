/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The devices among which bisect searches.  Each list has those nearest the wire first. */
#pragma once

#include "session/destination.h"

/* Those that @selector picks, and their stacks. */
int suspects_of_selector(struct session *session, const char *selector, struct devices *devices,
			 struct error *err);
/* Those on the way to @to and back. */
int suspects_towards(struct session *session, struct destination *to, struct devices *devices,
		     struct error *err);
/* All that the traffic of the selected namespace can pass. */
int suspects_anywhere(struct session *session, struct devices *devices, struct error *err);
