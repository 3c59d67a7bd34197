// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void append_clause(struct error *err, const char *clause)
{
	size_t len = strlen(err->message);

	snprintf(err->message + len, sizeof(err->message) - len, ": %.*s",
		 (int)(sizeof(err->message) - len), clause);
}

void error_set(struct error *err, enum status code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	err->code = code;
	err->errnum = 0;
}

void error_set_errno(struct error *err, int errnum, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	snprintf(err->reason, sizeof(err->reason), "%.*s", (int)sizeof(err->reason) - 1,
		 err->message);
	append_clause(err, strerror(errnum));
	if (errnum == EPERM || errnum == EACCES)
		err->code = STATUS_DENIED;
	else
		err->code = errnum == ENODEV ? STATUS_NOT_FOUND : STATUS_SYSTEM;
	err->errnum = errnum;
}

void error_prefix(struct error *err, const char *format, ...)
{
	const struct error cause = *err;
	va_list args;

	va_start(args, format);
	vsnprintf(err->message, sizeof(err->message), format, args);
	va_end(args);
	append_clause(err, cause.message);
}

#define NAMED(errnum)           \
	{                       \
		errnum, #errnum \
	}

const char *error_name(int errnum)
{
	/* clang-format off */
	static const struct {
		int errnum;
		const char *name;
	} names[] = {
		NAMED(EACCES), NAMED(EADDRNOTAVAIL), NAMED(EAFNOSUPPORT), NAMED(EAGAIN),
		NAMED(EBUSY), NAMED(ECONNREFUSED), NAMED(ECONNRESET), NAMED(EDESTADDRREQ),
		NAMED(EFAULT), NAMED(EHOSTDOWN), NAMED(EHOSTUNREACH), NAMED(EINTR),
		NAMED(EINVAL), NAMED(EIO), NAMED(ELOOP), NAMED(EMSGSIZE),
		NAMED(ENETDOWN), NAMED(ENETUNREACH), NAMED(ENOBUFS), NAMED(ENODEV),
		NAMED(ENOENT), NAMED(ENOKEY), NAMED(ENOMEM), NAMED(ENOPROTOOPT),
		NAMED(ENXIO), NAMED(EOPNOTSUPP), NAMED(EPERM), NAMED(EPIPE),
		NAMED(EPROTONOSUPPORT), NAMED(ESRCH), NAMED(ETIMEDOUT),
	};
	/* clang-format on */

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].errnum == errnum)
			return names[i].name;
	return "an error";
}

static struct fatal_handler current;

struct fatal_handler fatal_set_handler(struct fatal_handler handler)
{
	struct fatal_handler previous = current;

	current = handler;
	return previous;
}

void fatal_out_of_memory(void)
{
	struct error err = { .code = STATUS_SYSTEM, .message = "out of memory" };

	if (current.run)
		current.run(current.context, &err);
	abort();
}
