/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The socket that sends the packet.  It is made in the namespace that we are in. */
#pragma once

#include "helpers/traffic/probe/marks.h"
#include "model/net/flow.h"

/* One that has the source, port and mark of @flow. */
int probe_socket(const struct flow *flow, struct error *err);
/* The largest segment that the kernel would send for @flow; 0 if it does not say. */
uint32_t probe_segment_room(const struct flow *flow);
/* Returns 0 or an errno. */
int probe_send(int fd, const struct flow *flow, const struct marks *marks);
