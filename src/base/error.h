/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Errors are values.  A function that can fail takes a struct error, and returns -1 or NULL
 * after filling it in.  Messages hold raw bytes; whoever prints one escapes it.
 */
#pragma once

#include "base/util.h"

/* The exit statuses.  Scripts depend on these numbers. */
enum status {
	STATUS_OK = 0,
	STATUS_NO = 1,
	STATUS_USAGE = 2,
	STATUS_NOT_FOUND = 3,
	STATUS_REFUSED = 4,
	STATUS_NOT_RESTORED = 5,
	STATUS_DENIED = 6,
	STATUS_SYSTEM = 7,
};

struct error {
	enum status code;
	int errnum; /* 0 unless a system call is to blame */
	char message[1024];
	char reason[128]; /* with @errnum: the first message, without context or strerror() */
};

void error_set(struct error *err, enum status code, const char *format, ...) PRINTF(3, 4);
/* Appends strerror(@errnum), and picks the status that goes with it. */
void error_set_errno(struct error *err, int errnum, const char *format, ...) PRINTF(3, 4);
/* Puts "context: " before the message. */
void error_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);
/* "EINVAL" and so on, for what sending on a socket can fail with; otherwise "an error". */
const char *error_name(int errnum);

#define fail(...) (error_set(__VA_ARGS__), -1)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), -1)
#define fail_prefix(...) (error_prefix(__VA_ARGS__), -1)

/*
 * Running out of memory leaves nothing to do, and is the one error that is not a value.  It goes
 * to the innermost handler, which must end the process.
 */
struct fatal_handler {
	/* It may change @err, may not allocate, and may not return. */
	void (*run)(void *context, struct error *err);
	void *context;
};

/* Returns the previous handler, for the caller to put back. */
struct fatal_handler fatal_set_handler(struct fatal_handler handler);
_Noreturn void fatal_out_of_memory(void);
