// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/log.h"

#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"

#define PREFIX "gsoctl: "

static const char *const topic_names[DEBUG_TOPIC_COUNT] = {
	[DEBUG_NETLINK] = "netlink",
	[DEBUG_MODEL] = "model",
	[DEBUG_CHANGE] = "change",
};

static FILE *redirected;

void log_redirect(FILE *stream)
{
	redirected = stream;
}

static void PRINTF(3, 0) print(const char *topic, size_t width, const char *format, va_list args)
{
	FILE *stream = redirected ? redirected : stderr;
	const struct screen_margins margins = { width, strlen(PREFIX), strlen(PREFIX) };
	char line[4096];

	vsnprintf(line, sizeof(line), format, args);
	fflush(stdout);
	fputs(PREFIX, stream);
	if (topic)
		fprintf(stream, "debug: %s: ", topic);
	screen_fold(line, margins, stream);
}

void log_line(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print(NULL, screen_width(STDERR_FILENO), format, args);
	va_end(args);
}

void log_command(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print(NULL, 0, format, args);
	va_end(args);
}

static bool is_listed(const char *list, const char *word)
{
	for (size_t len; *list; list += len + !!list[len]) {
		len = strcspn(list, ", ");
		if (len == strlen(word) && !strncasecmp(list, word, len))
			return true;
	}
	return false;
}

bool log_is_debugging(enum debug_topic topic)
{
	static const char *wanted;

	if (!wanted)
		wanted = getenv("GSOCTL_DEBUG") ?: "";
	return *wanted && (streq(wanted, "1") || is_listed(wanted, "all") ||
			   is_listed(wanted, topic_names[topic]));
}

void log_topic(enum debug_topic topic, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print(topic_names[topic], 0, format, args);
	va_end(args);
}
