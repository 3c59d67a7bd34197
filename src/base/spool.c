// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/spool.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"

/* Longer than any line. */
#define LINE_BUFFER (64 << 10)

struct line {
	struct line *next;
	int fd;
	size_t len;
	char text[];
};

static struct {
	pthread_mutex_t lock;
	pthread_cond_t filled;
	struct line *first; /* stays here while it is being written */
	struct line *last;
	/* These may be read without the lock. */
	_Atomic size_t bytes, dropped;
	_Atomic int errnum;
} spool = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.filled = PTHREAD_COND_INITIALIZER,
};

static struct outlet {
	int fd;
	size_t len;
	char line[LINE_BUFFER]; /* so far */
} outlets[2];

static void enqueue(int fd, const char *text, size_t len)
{
	struct line *line = NULL;

	pthread_mutex_lock(&spool.lock);
	if (!spool.dropped && spool.bytes + len <= SPOOL_MAX)
		line = malloc(sizeof(*line) + len);
	if (line) {
		line->next = NULL;
		line->fd = fd;
		line->len = len;
		memcpy(line->text, text, len);
		*(spool.first ? &spool.last->next : &spool.first) = line;
		spool.last = line;
		spool.bytes += len;
		pthread_cond_signal(&spool.filled);
	} else {
		spool.dropped++;
	}
	pthread_mutex_unlock(&spool.lock);
}

/* A line is queued or dropped whole, though musl's stdio hands it over in pieces. */
static ssize_t gather(void *cookie, const char *text, size_t len)
{
	struct outlet *outlet = cookie;

	for (size_t i = 0; i < len; i++) {
		outlet->line[outlet->len++] = text[i];
		if (text[i] != '\n' && outlet->len < sizeof(outlet->line))
			continue;
		enqueue(outlet->fd, outlet->line, outlet->len);
		outlet->len = 0;
	}
	return (ssize_t)len;
}

/* Returns 0, or the error number. */
static int write_line(const struct line *line)
{
	for (size_t done = 0; done < line->len;) {
		const ssize_t len = write(line->fd, line->text + done, line->len - done);

		if (len < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ line->fd, POLLOUT, 0 }, 1, -1);
		else if (len < 0 && errno != EINTR)
			return errno;
		done += len > 0 ? len : 0;
	}
	return 0;
}

static _Noreturn void *drain(UNUSED void *unused)
{
	pthread_mutex_lock(&spool.lock);
	for (;;) {
		struct line *line;
		int errnum;

		while (!spool.first)
			pthread_cond_wait(&spool.filled, &spool.lock);
		line = spool.first;
		pthread_mutex_unlock(&spool.lock);
		errnum = write_line(line);
		pthread_mutex_lock(&spool.lock);
		if (errnum && line->fd == STDOUT_FILENO && !spool.errnum) {
			spool.errnum = errnum;
			kill(getpid(), SIGTERM);
		}
		spool.first = line->next;
		spool.bytes -= line->len;
		free(line);
	}
}

static FILE *open_outlet(struct outlet *outlet, int fd)
{
	FILE *stream = fopencookie(outlet, "w", (cookie_io_functions_t){ .write = gather });

	outlet->fd = fd;
	if (stream)
		setvbuf(stream, NULL, _IOLBF, 0);
	return stream;
}

int spool_start(FILE **out, FILE **diagnostics, struct error *err)
{
	sigset_t all, before;
	pthread_t thread;
	int errnum;

	*out = open_outlet(&outlets[0], STDOUT_FILENO);
	*diagnostics = open_outlet(&outlets[1], STDERR_FILENO);
	if (!*out || !*diagnostics)
		return fail_errno(err, errno, "cannot queue the output");
	/* The thread leaves all signals to the others. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	errnum = pthread_create(&thread, NULL, drain, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return errnum ? fail_errno(err, errnum, "cannot queue the output") : 0;
}

bool spool_is_dropping(void)
{
	return spool.dropped;
}

/* Only the caller's thread adds lines, so a queue that is empty stays so. */
size_t spool_resume(void)
{
	return spool.bytes ? 0 : atomic_exchange(&spool.dropped, 0);
}

int spool_finish(int64_t ms, struct error *err)
{
	const int64_t deadline = now_ms() + ms;

	while (spool.bytes && now_ms() < deadline)
		usleep(1000);
	if (spool.errnum)
		return fail(err, STATUS_SYSTEM, "cannot write to stdout: %s",
			    strerror(spool.errnum));
	return 0;
}
