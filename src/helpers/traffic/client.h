/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The end that measures against a sink: a sender of UDP, and streams of TCP.  wire.h has what they
 * exchange.  A sender keeps no more in flight than the sink has room for, so what is measured is
 * the cost of delivery and not of filling a queue that overflows.
 */
#pragma once

#include "base/clock.h"
#include "helpers/traffic/udp.h"

/* What one stretch of sending achieved and cost. */
struct sample {
	uint64_t sent_bytes, received_bytes;
	uint64_t resent_bytes; /* by TCP, at both ends */
	uint64_t runs;	       /* of a command, which leaves all other counts at 0 */
	uint64_t datagrams, sends, reads;
	uint64_t zerocopy_completed, zerocopy_copied; /* of the sends */
	double seconds, cpu_seconds, receiver_cpu_seconds;
};

/* Time the calling thread between these two. */
static inline void sample_start(struct sample *sample)
{
	*sample = (struct sample){
		.seconds = -seconds_on(CLOCK_MONOTONIC),
		.cpu_seconds = -seconds_on(CLOCK_THREAD_CPUTIME_ID),
	};
}

static inline void sample_stop(struct sample *sample)
{
	sample->cpu_seconds += seconds_on(CLOCK_THREAD_CPUTIME_ID);
	sample->seconds += seconds_on(CLOCK_MONOTONIC);
}

static inline int fail_interrupted(struct error *err)
{
	return fail(err, STATUS_REFUSED, "interrupted");
}

enum send_method {
	SEND_SINGLE,   /* a system call for each datagram */
	SEND_BATCHED,  /* sendmmsg() */
	SEND_GSO,      /* UDP_SEGMENT */
	SEND_ZEROCOPY, /* UDP_SEGMENT with MSG_ZEROCOPY */
};

struct sender_config {
	struct endpoint to;
	enum send_method method;
	bool by_cmsg;	/* give the segment size with each message, not as a socket option */
	uint32_t size;	/* of a datagram's payload; 0 to fill the MTU */
	uint32_t segs;	/* datagrams in a batch; 0 for the default */
	uint32_t mtu;	/* the most to fill; 0 for Ethernet's */
	uint32_t queue; /* the bytes that a relay on the way can hold; 0 without one */
	int stop_fd;	/* once readable, every call fails as interrupted */
};

struct sender;

/* Sends nothing yet. */
struct sender *sender_open(const struct sender_config *config, struct error *err);
/*
 * Waits until the sink answers, through errors such as those of a link that is coming up.
 * If it never does, the error's errnum is ETIMEDOUT.
 */
int sender_greet(struct sender *sender, int64_t patience_ms, struct error *err);
/* Follows sender_greet().  Fails if nothing arrives, or if anything arrives damaged. */
int sender_run(struct sender *sender, int64_t ms, struct sample *sample, struct error *err);
uint32_t sender_size(const struct sender *sender);
void sender_close(struct sender *sender);

/* It goes on until the time is up. */
#define STREAM_ENDLESS UINT64_MAX

struct stream_job {
	struct endpoint to;
	uint64_t bytes_out, bytes_in; /* in that order; only one can be STREAM_ENDLESS */
	int64_t ms;		      /* for that one */
	int connect_ms;		      /* how long that may take; 0 for as long as any stall */
	uint32_t periods;	      /* the repeats of the pattern in each write; 0 for one */
	int stop_fd;		      /* once readable, the job fails as interrupted */
};

/*
 * Does @job over a new connection, and fails if any byte is damaged.  If nothing listens, the
 * error's errnum is ECONNREFUSED.
 */
int stream_run(const struct stream_job *job, struct sample *sample, struct error *err);
