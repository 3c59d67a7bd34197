/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The options of bench and sink, which gsoctl describes and gsoctl-traffic reads. */
#pragma once

#include "cli/packet_options.h"

extern const struct cli_option opt_port, opt_listen, opt_no_gro;
extern const struct cli_option opt_list, opt_variant, opt_rounds, opt_cmsg, opt_compare;
