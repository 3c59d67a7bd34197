/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * What a sender and a sink say to each other.  Every datagram describes itself, so a sink can
 * check it without having seen any other.  A query travels behind the data on the same flow;
 * its reply therefore means that all before it has been either counted or lost.
 *
 * WIRE_ECHO is a query that also gets back, in one burst before its reply, the data that has
 * arrived since the previous query.  So a sink never sends more over UDP than it has received.
 *
 * A TCP connection starts with a query, whose @bytes say how much the sink is to send.  Data in
 * either direction is the first WIRE_PERIOD bytes of the pattern, over and over.  The sink sends
 * its data before it reads any, and its reply once the client has shut down its own side.  There
 * @mark is how many bytes the sink had to send again.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "model/packet/packet.h"

#define WIRE_PORT 7471
#define WIRE_HEADER_LEN 16
/* Queries and replies are equally long: a sink must be of no use as an amplifier. */
#define WIRE_REPORT_LEN 56
/* The most datagrams in one send, which is also the most that any kernel segments. */
#define WIRE_MAX_BATCH UDP_SEGMENTS_MAX
/* As in the published measurements: the most 1,472-byte segments under 62 KiB. */
#define WIRE_BURST_SEGS 42
/* It leaves room for tunnel headers, within the 64 KiB that a device takes whole. */
#define WIRE_BURST_BYTES (63U << 10)
#define WIRE_PERIOD ((size_t)WIRE_BURST_SEGS * 1472)
#define WIRE_PERIODS_MAX 16

#define WIRE_SINK_HINT "run 'gsoctl sink --listen ADDR' there"

enum wire_kind {
	WIRE_JUNK,
	WIRE_DATA,
	WIRE_QUERY,
	WIRE_REPLY,
	WIRE_DAMAGED, /* our header, but not the length or content that goes with it */
	WIRE_ECHO,
};

struct wire_report {
	uint64_t mark;	   /* the sender's, echoed */
	uint64_t bytes;	   /* verified */
	uint64_t damaged;  /* datagrams */
	uint64_t reads;	   /* fewer than the datagrams where GRO merged them */
	uint64_t capacity; /* of the sink's receive buffer */
};

/* UINT16_MAX + WIRE_MAX_BATCH bytes without a short period. */
const uint8_t *wire_pattern(void);

/* A number that tells one sender's datagrams from another's. */
int wire_draw_run(uint64_t *run, struct error *err);
/* How many datagrams of @size surely fit a socket's receive buffer of @capacity. */
uint32_t wire_datagrams_in(uint64_t capacity, uint32_t size);

/* @count datagrams, at most WIRE_MAX_BATCH.  Their contents differ, so that swapped ones show. */
void wire_put_burst(uint8_t *burst, uint16_t size, uint32_t count, uint64_t run);
void wire_put_report(uint8_t datagram[WIRE_REPORT_LEN], enum wire_kind kind, uint64_t run,
		     const struct wire_report *report);
/* Checks every byte.  Sets @run unless the result is WIRE_JUNK. */
enum wire_kind wire_check(const uint8_t *datagram, size_t len, uint64_t *run);
struct wire_report wire_get_report(const uint8_t datagram[WIRE_REPORT_LEN]);

/* One TCP write of the pattern from @offset on, of at most @limit bytes.  It sets errno. */
ssize_t wire_write(int fd, uint64_t offset, uint64_t limit, uint32_t periods);
/* One read of the same, which sets *@damaged if it is not the pattern. */
ssize_t wire_read(int fd, uint64_t offset, uint64_t limit, bool *damaged);
/* About how many bytes @fd has had to send again. */
uint64_t wire_resent_bytes(int fd);
/* Makes close() reset the connection, so that the kernel does not go on trying to deliver. */
void wire_reset_on_close(int fd);
