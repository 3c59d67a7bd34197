/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The receiving end, for "gsoctl sink" and inside the scenarios.  One socket takes both
 * families, and each datagram's source decides whether it is local: the design that pasta
 * uses to tell spliced from tap traffic.  Memory is fixed when the receiver opens.
 */
#pragma once

#include "helpers/traffic/udp.h"

struct receiver_config {
	struct endpoint listen;
	bool loopback_only; /* with a wildcard address, take only what arrives through lo */
	bool gro;
};

enum origin {
	ORIGIN_LOCAL,
	ORIGIN_NETWORK,
	ORIGINS,
};

struct receiver_totals {
	uint64_t datagrams, bytes; /* verified data */
	uint64_t reads;		   /* that held such data */
	uint64_t damaged, junk, queries;
};

struct receiver;

/* Every address of both families, or of IPv4 on a kernel without IPv6. */
struct endpoint receiver_wildcard(uint16_t port);
/* Binds a UDP or TCP socket as @config says. */
int receiver_bind(int fd, const struct receiver_config *config, struct error *err);
struct receiver *receiver_open(const struct receiver_config *config, struct error *err);
/* Serves until @stop_fd is readable or now_ms() passes @deadline, which may be INT64_MAX. */
int receiver_serve(struct receiver *receiver, int stop_fd, int64_t deadline, struct error *err);
uint16_t receiver_port(const struct receiver *receiver);
struct receiver_totals receiver_totals(const struct receiver *receiver, enum origin origin);
/* What the kernel dropped at the socket, for want of room or for a bad checksum. */
uint32_t receiver_drops(const struct receiver *receiver);
void receiver_close(struct receiver *receiver);
