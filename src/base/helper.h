/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The programs beside gsoctl, which keep libnl and libbpf out of its start-up. */
#pragma once

#define HELPER_TRAFFIC "gsoctl-traffic"
#define HELPER_TRACE "gsoctl-trace"

/* Becomes @program.  Returns only on failure, with the errno of the place that was configured. */
int helper_exec(const char *program, char **argv);
