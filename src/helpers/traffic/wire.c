// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/wire.h"

#include <endian.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/random.h>

#define MAGIC "GSO1"
/* Whatever a sink claims. */
#define MAX_CAPACITY (16 << 20)

/* Numbers are big-endian. */
struct header {
	char magic[4];
	uint8_t kind;
	uint8_t index;
	uint16_t len;
	uint64_t run;
};

#define REPORT_WORDS (sizeof(struct wire_report) / sizeof(uint64_t))

_Static_assert(sizeof(struct header) == WIRE_HEADER_LEN, "the header has no padding");
_Static_assert(WIRE_HEADER_LEN + sizeof(struct wire_report) == WIRE_REPORT_LEN, "nor a report");

static uint8_t pattern[UINT16_MAX + WIRE_MAX_BATCH];

/* Before main(), because senders and sinks run in different threads. */
__attribute__((constructor)) static void fill_pattern(void)
{
	uint32_t state = 1;

	for (size_t i = 0; i < sizeof(pattern); i++) {
		state = state * 1664525 + 1013904223;
		pattern[i] = (uint8_t)(state >> 24);
	}
}

const uint8_t *wire_pattern(void)
{
	return pattern;
}

int wire_draw_run(uint64_t *run, struct error *err)
{
	if (getrandom(run, sizeof(*run), 0) < 0)
		return fail_errno(err, errno, "cannot draw a random number");
	return 0;
}

uint32_t wire_datagrams_in(uint64_t capacity, uint32_t size)
{
	/* A socket is charged for whole allocations, and credited late for what has been read. */
	const uint32_t charge = size + MIN(size, 4096) + 1024;

	/* A driver's or GRO's allocations are looser still. */
	return (uint32_t)MIN(capacity, MAX_CAPACITY) / 3 * 2 / charge;
}

static void put_header(uint8_t *datagram, enum wire_kind kind, uint16_t len, uint64_t run,
		       uint8_t index)
{
	struct header header = {
		.kind = (uint8_t)kind,
		.index = index,
		.len = htobe16(len),
		.run = htobe64(run),
	};

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	memcpy(datagram, &header, sizeof(header));
}

void wire_put_burst(uint8_t *burst, uint16_t size, uint32_t count, uint64_t run)
{
	for (uint32_t i = 0; i < count; i++, burst += size) {
		put_header(burst, WIRE_DATA, size, run, (uint8_t)i);
		memcpy(burst + WIRE_HEADER_LEN, pattern + i, size - WIRE_HEADER_LEN);
	}
}

void wire_put_report(uint8_t datagram[WIRE_REPORT_LEN], enum wire_kind kind, uint64_t run,
		     const struct wire_report *report)
{
	const uint64_t words[REPORT_WORDS] = {
		htobe64(report->mark),	htobe64(report->bytes),	   htobe64(report->damaged),
		htobe64(report->reads), htobe64(report->capacity),
	};

	put_header(datagram, kind, WIRE_REPORT_LEN, run, 0);
	memcpy(datagram + WIRE_HEADER_LEN, words, sizeof(words));
}

struct wire_report wire_get_report(const uint8_t datagram[WIRE_REPORT_LEN])
{
	uint64_t words[REPORT_WORDS];

	memcpy(words, datagram + WIRE_HEADER_LEN, sizeof(words));
	return (struct wire_report){
		be64toh(words[0]), be64toh(words[1]), be64toh(words[2]),
		be64toh(words[3]), be64toh(words[4]),
	};
}

enum wire_kind wire_check(const uint8_t *datagram, size_t len, uint64_t *run)
{
	struct header header;

	if (len < sizeof(header))
		return WIRE_JUNK;
	memcpy(&header, datagram, sizeof(header));
	if (memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0)
		return WIRE_JUNK;
	*run = be64toh(header.run);
	if (be16toh(header.len) != len || header.index >= WIRE_MAX_BATCH)
		return WIRE_DAMAGED;
	if (header.kind == WIRE_DATA &&
	    memcmp(datagram + sizeof(header), pattern + header.index, len - sizeof(header)) == 0)
		return WIRE_DATA;
	if ((header.kind == WIRE_QUERY || header.kind == WIRE_ECHO || header.kind == WIRE_REPLY) &&
	    len == WIRE_REPORT_LEN)
		return header.kind;
	return WIRE_DAMAGED;
}

ssize_t wire_write(int fd, uint64_t offset, uint64_t limit, uint32_t periods)
{
	struct iovec parts[WIRE_PERIODS_MAX];
	size_t count = 0;

	for (size_t at = (size_t)(offset % WIRE_PERIOD); count < periods && limit; at = 0) {
		parts[count] = (struct iovec){ (void *)(wire_pattern() + at),
					       (size_t)MIN(WIRE_PERIOD - at, limit) };
		limit -= parts[count++].iov_len;
	}
	return sendmsg(fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = (uint16_t)count },
		       MSG_NOSIGNAL);
}

ssize_t wire_read(int fd, uint64_t offset, uint64_t limit, bool *damaged)
{
	const size_t at = (size_t)(offset % WIRE_PERIOD);
	uint8_t buffer[WIRE_PERIOD];
	const ssize_t len = recv(fd, buffer, (size_t)MIN(WIRE_PERIOD - at, limit), 0);

	if (len > 0 && memcmp(buffer, wire_pattern() + at, len) != 0)
		*damaged = true;
	return len;
}

uint64_t wire_resent_bytes(int fd)
{
	struct tcp_info info = { 0 };
	socklen_t len = sizeof(info);

	getsockopt(fd, SOL_TCP, TCP_INFO, &info, &len);
	return (uint64_t)info.tcpi_total_retrans * info.tcpi_snd_mss;
}

void wire_reset_on_close(int fd)
{
	const struct linger at_once = { .l_onoff = 1 };

	setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof(at_once));
}
