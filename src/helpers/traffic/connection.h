/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A TCP connection that carries nothing, and whose SYN can be told from every other. */
#pragma once

#include "helpers/traffic/udp.h"

/* A socket whose SYN will have the number @sequence.  It does not block. */
int connection_socket(int family, uint32_t sequence, struct error *err);
/* Connects, and returns the errno of that: ETIMEDOUT if there is no answer within @wait_ms. */
int connection_open(int fd, const struct endpoint *to, int64_t wait_ms);
/* The longest segment that an open one would send; 0 if the kernel does not say. */
uint32_t connection_mss(int fd);
/* Ends an open one with a FIN, and gives the far end a moment to do the same. */
void connection_finish(int fd);
