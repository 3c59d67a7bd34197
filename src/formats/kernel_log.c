// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A log may be of any length, so it is read in pieces, and only its marks are kept.  They become
 * reports at the end, when it is known whether the log runs forwards, and any release that it
 * names has been seen.
 *
 * A pipe may never end, and nothing marks the last line of a warning.  So there we look at what has
 * come once every tick, and take a warning for complete when a tick has added nothing to it.  A log
 * that runs backwards is not live, and waits for its end.
 */
#include "formats/kernel_log.h"

#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "formats/kernel_log_reports.h"
#include "formats/paste_clean.h"

#define PIECE_SIZE ((size_t)64 << 10)
#define REPORTS_MAX 100000
#define MARKS_MAX ((size_t)10 * REPORTS_MAX)
/* Text may have one control character in this many bytes.  Compressed data has one in ten. */
#define BYTES_PER_CONTROL 50
#define STAMP_REACH 96
#define TICK_MS 200
/* A warning that lacks its last parts waits this many ticks for them. */
#define PATIENCE 6
/* A pipe that never pauses is answered after this many marks. */
#define MARKS_HELD 10000

struct reader {
	struct buf raw;	 /* the lines that have not been cleaned yet */
	struct buf text; /* those that have; marks were sought up to @scanned */
	size_t scanned;
	struct marks marks;

	size_t bytes, controls, zeroes;
	bool in_zeroes;
	bool is_raw_mail; /* quoted-printable text has been seen */

	double uptime, time_of_day; /* of the last line with one, or below 0 */
	int64_t clock_trend;

	struct assembler assembler;
	const struct report_listener *listener; /* NULL unless the log may be live */
	int64_t next_tick;			/* 0 while there is nothing to look at */
	size_t marks_before;			/* as the last tick left them */
	int quiet_ticks;
	bool answered; /* so the log runs forwards */
};

static void reader_free(struct reader *reader)
{
	buf_free(&reader->raw);
	buf_free(&reader->text);
	vec_free(&reader->marks);
}

/* A crash leaves a run of zeroes in a log file, which counts as one control and ends the line. */
static void add_bytes(struct reader *reader, char *bytes, size_t len)
{
	size_t kept = 0;

	for (size_t i = 0; i < len; i++) {
		const uint8_t c = (uint8_t)bytes[i];

		if (c || !reader->in_zeroes) {
			reader->controls += c < '\a' || (c > '\r' && c < ' ' && c != '\033');
			bytes[kept++] = (char)(c ?: '\n');
		}
		reader->zeroes += !c;
		reader->in_zeroes = !c;
	}
	reader->bytes += kept;
	buf_add(&reader->raw, bytes, kept);
}

static int check_text(const struct reader *reader, const struct input *input, struct error *err)
{
	if (reader->controls * BYTES_PER_CONTROL <= reader->bytes && reader->zeroes <= INPUT_MAX)
		return 0;
	return fail(err, STATUS_USAGE,
		    "%s: not text; unpack a compressed log, and save one in UTF-16 as UTF-8",
		    input->name);
}

/* rsyslog writes the line breaks within a message as #012, and /dev/kmsg as \x0a. */
static void unfold(char *text)
{
	char *out = text + strcspn(text, "#\\");

	for (const char *at = out; *at;) {
		const bool folded = (*at == '#' || *at == '\\') &&
				    (skip_prefix(at, "#012") || skip_prefix(at, "\\x0a"));

		*out++ = (char)(folded ? '\n' : *at);
		at += folded ? 4 : 1;
	}
	*out = '\0';
}

static bool is_quoted_printable(const char *text)
{
	return strstr(text, "caps=3D(") || strstr(text, "len=3D") ||
	       strstr(text, "Encoding: quoted-printable");
}

/* A mailbox may mix encodings, so other escapes stay: "size=1448" must not lose its "=14". */
static void decode_quoted_printable(char *text)
{
	static const struct {
		const char *escape, *meaning;
	} escapes[] = {
		{ "=3D", "=" },	   { "=\n", "" },	{ "=\r\n", "" },
		{ "=20\n", "\n" }, { "=20\r\n", "\n" }, { "=C2=A0", " " },
	};
	char *out = text;

	for (const char *at = text; *at;) {
		const char *rest = NULL;

		for (size_t i = 0; *at == '=' && !rest && i < ARRAY_SIZE(escapes); i++) {
			rest = skip_prefix(at, escapes[i].escape);
			if (rest && *escapes[i].meaning)
				*out++ = *escapes[i].meaning;
		}
		if (rest)
			at = rest;
		else
			*out++ = *at++;
	}
	*out = '\0';
}

static void note_time(struct reader *reader, double *last, double time)
{
	if (*last >= 0)
		reader->clock_trend += (time > *last) - (time < *last);
	*last = time;
}

/* Reads "  12.345678]".  Below 0 if that is not there. */
static double uptime_at(const char *at)
{
	double seconds = 0, unit = 1;

	for (at += strspn(at, " "); isdigit((uint8_t)*at); at++)
		seconds = 10 * seconds + (*at - '0');
	if (*at++ != '.')
		return -1;
	for (; isdigit((uint8_t)*at); at++)
		seconds += (*at - '0') * (unit /= 10);
	return *at == ']' ? seconds : -1;
}

/* Reads "10:15:01" as a number that grows with it.  Below 0 if that is not there. */
static double time_of_day_at(const char *at)
{
	double time = 0;

	for (int i = 0; i < 8; i++) {
		if (i % 3 == 2 ? at[i] != ':' : !isdigit((uint8_t)at[i]))
			return -1;
		time = 11 * time + (at[i] - '0');
	}
	return time;
}

static void read_stamp(struct reader *reader, const char *line, size_t len)
{
	const size_t reach = len < STAMP_REACH ? len : STAMP_REACH;
	const char *bracket = memchr(line, '[', reach), *colon = memchr(line, ':', reach);
	double time = bracket ? uptime_at(bracket + 1) : -1;

	if (time >= 0) {
		note_time(reader, &reader->uptime, time);
		return;
	}
	time = colon && colon - line >= 2 ? time_of_day_at(colon - 2) : -1;
	if (time >= 0)
		note_time(reader, &reader->time_of_day, time);
}

static void drop_start(struct buf *buf, size_t len)
{
	buf->len -= len;
	memmove(buf->data, buf->data + len, buf->len + 1);
}

/* Moves the whole lines from @raw to @text.  One that is longer than a piece goes in parts. */
static void clean_lines(struct reader *reader, bool last)
{
	const char *raw = buf_str(&reader->raw), *end = memrchr(raw, '\n', reader->raw.len);
	const size_t whole = end ? (size_t)(end + 1 - raw) : 0;
	const size_t len = last || reader->raw.len - whole >= PIECE_SIZE ? reader->raw.len : whole;
	AUTO_FREE char *lines = xstrndup(raw, len);

	reader->is_raw_mail = reader->is_raw_mail || is_quoted_printable(lines);
	if (reader->is_raw_mail)
		decode_quoted_printable(lines);
	unfold(lines);
	paste_clean(lines);
	for (const char *line = lines; *line; line += *line == '\n') {
		const size_t line_len = strcspn(line, "\n");

		read_stamp(reader, line, line_len);
		line += line_len;
	}
	buf_puts(&reader->text, lines);
	if (len)
		drop_start(&reader->raw, len);
}

/* A mark near the end may go on in the next piece, and one there may look back into this. */
static void scan(struct reader *reader, bool to_the_end)
{
	struct buf *text = &reader->text;
	const size_t spared = to_the_end ? 0 : MARK_REACH;

	if (text->len <= reader->scanned + spared)
		return;
	reader->scanned = kernel_log_find_marks(text->data, reader->scanned, text->len - spared,
						&reader->marks);
	if (reader->scanned > MARK_REACH) {
		drop_start(text, reader->scanned - MARK_REACH);
		reader->scanned = MARK_REACH;
	}
}

static int too_many(const struct input *input, struct error *err)
{
	return fail(err, STATUS_USAGE, "%s: more than the limit of %d warnings", input->name,
		    REPORTS_MAX);
}

static bool runs_backwards(const struct reader *reader)
{
	return !reader->answered && kernel_log_is_newest_first(&reader->marks, reader->clock_trend);
}

/* Unless the log is @quiet, the last mark stays, since a call trace may still grow. */
static int answer(struct reader *reader, bool quiet, struct error *err)
{
	struct assembler *assembler = &reader->assembler;
	struct marks *marks = &reader->marks;
	const size_t kept = !quiet && marks->len;
	int result;

	if (marks->len && runs_backwards(reader)) {
		/* A few marks can mislead, unless the times agree. */
		if (reader->clock_trend < 0 || marks->len > MARKS_HELD)
			reader->listener = NULL;
		reader->marks_before = marks->len;
		return 0;
	}
	kernel_log_assemble(assembler, marks->at, marks->len - kept, false);
	if (kept)
		marks->at[0] = *vec_last(marks);
	marks->len = reader->marks_before = kept;
	if (quiet && (reader->quiet_ticks >= PATIENCE || !kernel_log_lacks_parts(assembler)))
		kernel_log_finish(assembler);
	if (!assembler->reports->len)
		return 0;
	reader->answered = true;
	result = reader->listener->hear(assembler->reports, reader->listener->context, err);
	assembler->reports->len = 0;
	return result;
}

static int tick(struct reader *reader, struct error *err)
{
	clean_lines(reader, false);
	scan(reader, true);
	reader->quiet_ticks = reader->marks.len == reader->marks_before
				      ? MIN(reader->quiet_ticks + 1, PATIENCE)
				      : 0;
	reader->next_tick = reader->quiet_ticks < PATIENCE ? now_ms() + TICK_MS : 0;
	return answer(reader, reader->quiet_ticks, err);
}

/* Returns once there is input, and ticks until then. */
static int await(struct reader *reader, int fd, struct error *err)
{
	while (reader->listener && reader->next_tick) {
		const int64_t wait_ms = MAX(reader->next_tick - now_ms(), 0);

		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, (int)wait_ms))
			break;
		if (tick(reader, err))
			return -1;
	}
	return 0;
}

/* Adds to @raw what there is, which from a pipe may be less than a piece. */
static int read_piece(struct reader *reader, struct input *input, bool is_stream, bool *ended,
		      struct error *err)
{
	const int fd = fileno(input->stream);
	char piece[PIECE_SIZE];
	ssize_t len;

	if (await(reader, fd, err))
		return -1;
	len = is_stream ? read(fd, piece, sizeof(piece))
			: (ssize_t)fread(piece, 1, sizeof(piece), input->stream);
	if (len < 0)
		return fail_errno(err, errno, "cannot read %s", input->name);
	*ended = !len;
	add_bytes(reader, piece, (size_t)len);
	reader->next_tick = reader->next_tick ?: now_ms() + TICK_MS;
	return input_check(input, err);
}

static bool may_be_live(const struct input *input)
{
	struct stat status;

	return !fstat(fileno(input->stream), &status) &&
	       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode));
}

int kernel_log_read(struct input *input, struct reports *reports,
		    const struct report_listener *listener, struct error *err)
{
	const bool is_stream = listener && may_be_live(input);
	CLEANUP(reader_free)
	struct reader reader = { .uptime = -1,
				 .time_of_day = -1,
				 .assembler.reports = reports,
				 .listener = is_stream ? listener : NULL };

	for (bool ended = false; !ended;) {
		if (read_piece(&reader, input, is_stream, &ended, err))
			return -1;
		/* Zeroes at the start may be the hole that rotation has left in a log. */
		if ((ended || reader.bytes >= PIECE_SIZE || reader.zeroes > INPUT_MAX) &&
		    check_text(&reader, input, err))
			return -1;
		if (!ended && reader.raw.len < PIECE_SIZE)
			continue;
		clean_lines(&reader, ended);
		if (ended)
			buf_puts(&reader.text, "\n");
		scan(&reader, ended);
		if (reader.listener && reader.marks.len > MARKS_HELD && answer(&reader, false, err))
			return -1;
		if (reader.marks.len > MARKS_MAX)
			return too_many(input, err);
	}
	kernel_log_assemble(&reader.assembler, reader.marks.at, reader.marks.len,
			    runs_backwards(&reader));
	kernel_log_finish(&reader.assembler);
	return reports->len > REPORTS_MAX ? too_many(input, err) : 0;
}
