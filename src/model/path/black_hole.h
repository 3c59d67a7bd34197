/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A veth or a bridge port lets a super-packet pass whatever its MTU, but drops a single packet that
 * is too long, and sends no ICMP.  So a bulk transfer may work where a short request hangs.
 */
#pragma once

#include "model/path/sizes.h"

/*
 * Where one packet of @query is dropped like that, if it is as long as its sender's MTU and path
 * MTU discovery allow.  @sizes are those of @query.  The result's device is NULL if there is none.
 */
struct xmit_check black_hole_find(const struct path_query *query, const struct sizes *sizes);
