/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What one stretch of sending achieved and cost. */
#pragma once

#include <time.h>

#include "base/error.h"

struct sample {
	uint64_t sent_bytes, received_bytes;
	uint64_t resent_bytes; /* by TCP, at both ends */
	uint64_t runs;	       /* of a command, which leaves all other counts at 0 */
	uint64_t datagrams, sends, reads;
	uint64_t zerocopy_completed, zerocopy_copied; /* of the sends */
	double seconds, cpu_seconds, receiver_cpu_seconds;
};

static inline double clock_seconds(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Time the calling thread between these two. */
static inline void sample_start(struct sample *sample)
{
	*sample = (struct sample){
		.seconds = -clock_seconds(CLOCK_MONOTONIC),
		.cpu_seconds = -clock_seconds(CLOCK_THREAD_CPUTIME_ID),
	};
}

static inline void sample_stop(struct sample *sample)
{
	sample->cpu_seconds += clock_seconds(CLOCK_THREAD_CPUTIME_ID);
	sample->seconds += clock_seconds(CLOCK_MONOTONIC);
}

static inline int fail_interrupted(struct error *err)
{
	return fail(err, STATUS_REFUSED, "interrupted");
}
