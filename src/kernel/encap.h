/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The lightweight tunnel of a route or a nexthop. */
#pragma once

#include "kernel/attr.h"
#include "model/net/route.h"

struct route_encap encap_parse(const struct nlattr *type, const struct nlattr *nest);
