/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The end that verifies and counts, for "gsoctl sink" and inside the scenarios; wire.h has the
 * exchange.  It serves UDP and TCP on one port, each in a thread of its own.  No client can hold
 * up another, and memory is fixed when the server opens.
 *
 * One socket takes both families, and each datagram's source decides whether it is local: the
 * design that pasta uses to tell spliced from tap traffic.
 */
#pragma once

#include "helpers/traffic/udp.h"

struct server_config {
	const char *address; /* NULL for every address, of both families */
	uint16_t port;	     /* 0 for any that is free */
	bool loopback_only;  /* with no address, take only what arrives through lo */
	bool gro;
};

struct udp_totals {
	uint64_t datagrams, bytes; /* verified data */
	uint64_t reads;		   /* that held such data */
	uint64_t damaged, junk, queries;
};

struct tcp_totals {
	uint64_t connections;
	uint64_t received_bytes, sent_bytes; /* of the pattern; those received are verified */
	uint64_t damaged;		     /* connections */
};

struct server_totals {
	struct udp_totals local, network;
	uint32_t dropped; /* by the kernel, for want of room in the socket or for a bad checksum */
	struct tcp_totals tcp;
	double cpu_seconds; /* since the last start */
};

struct server;

/* Its sockets are of the current namespace. */
struct server *server_open(const struct server_config *config, struct error *err);
uint16_t server_port(const struct server *server);
/* After a success, server_stop() must follow.  The two may be repeated. */
int server_start(struct server *server, struct error *err);
/* Until @stop_fd is readable, now_ms() passes @deadline, or the server has given up. */
void server_wait(const struct server *server, int stop_fd, int64_t deadline);
/* Fails if it had given up. */
int server_stop(struct server *server, struct server_totals *totals, struct error *err);
void server_close(struct server *server);
