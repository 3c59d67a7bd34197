/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The client's end of a TCP connection to a sink; wire.h has the exchange. */
#pragma once

#include "helpers/traffic/sample.h"
#include "helpers/traffic/udp.h"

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

/* The rest is for both ends. */

#define STREAM_PERIODS_MAX 16

/* One write of the pattern from @offset on, of at most @limit bytes.  It sets errno. */
ssize_t stream_write(int fd, uint64_t offset, uint64_t limit, uint32_t periods);
/* One read of the same, which sets *@damaged if it is not the pattern. */
ssize_t stream_read(int fd, uint64_t offset, uint64_t limit, bool *damaged);
/* About how many bytes @fd has had to send again. */
uint64_t stream_resent_bytes(int fd);
/* Makes close() reset the connection, so that the kernel does not go on trying to deliver. */
void stream_reset_on_close(int fd);
