// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * A log may be of any length, so it is read in pieces, and only its marks are kept.  They become
 * reports once it is known that the log runs forwards, or else at its end.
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
#include "base/hash.h"
#include "formats/kernel_log_marks.h"
#include "model/net/quirks.h"

#define PIECE_SIZE ((size_t)64 << 10)
#define VECTOR_SIZE 128
/* After this many reports, further ones are only counted, for each kind and device. */
#define REPORTS_LISTED 10000
#define REPORTS_MAX 100000
#define MARKS_MAX ((size_t)10 * REPORTS_MAX)
/* Text may have one control character in this many bytes.  Compressed data has one in ten. */
#define BYTES_PER_CONTROL 50
#define STAMP_REACH 96
#define TICK_MS 200
/* A warning that lacks its last parts waits this many ticks for them. */
#define PATIENCE 6
/* This many marks tell which way a log runs.  A pipe that never pauses is answered then. */
#define MARKS_HELD 1000

#define DUMP_MARKS (BIT(MARK_LENGTHS) | BIT(MARK_GSO) | BIT(MARK_STATE) | BIT(MARK_DEVICE))
#define WARNING_MARKS (BIT(MARK_CAPS) | BIT(MARK_HEADING))
#define TRAILING_MARKS (BIT(MARK_TASK) | BIT(MARK_TRACE))

/*
 * Before 5.3, a bad-offload warning describes the packet in its own line:
 *	WARNING: CPU: 1 PID: 0 at net/core/dev.c:2222 skb_warn_bad_offload+0xcd/0xda()
 *	igb: caps=(0x..., 0x...) len=2962 data_len=0 gso_size=1448 gso_type=1 ip_summed=0
 * Later kernels dump the packet first, as they also do after "hw csum failure":
 *	skb len=2842 headroom=78 headlen=1442 tailroom=0
 *	shinfo(txflags=0 nr_frags=0 gso(size=1400 type=393216 segs=2))
 *	csum(0x0 ip_summed=0 ...)
 *	dev name=eth0 feat=0x...
 *	igb: caps=(0x..., 0x...)
 * The task, with the kernel's release, and the call trace follow.  People leave out any of these
 * lines, so a mark joins the report before it unless it repeats a part or comes too late.
 */
struct assembler {
	struct reports *reports; /* finished ones are appended */
	struct report report;
	uint32_t marks;		    /* that it has; 0 if none is open */
	char release[RELEASE_SIZE]; /* the last that the log has named, or empty */
	struct report lone_trace;   /* the first warning of which the log has only the call trace */
	bool found_any;
	bool only_symptoms;  /* each with its count, whatever its kind */
	struct hash tallies; /* a struct tally for each struct tally_key */
	size_t tallies_told;
};

struct tally_key {
	enum report_kind kind;
	enum symptom symptom;
	char device[REPORT_NAME_SIZE], driver[DRIVER_NAME_SIZE], bus[DRIVER_NAME_SIZE];
};

struct tally {
	struct report last; /* with the count of them all */
	size_t place;	    /* in the reports, unless a listener has had it */
	uint32_t told;	    /* the count that the listener had */
};

static void set_release(struct report *report, const char *release)
{
	memcpy(report->release, release, RELEASE_SIZE);
}

/* People paste the logs of several machines together, so a warning's own path may know better. */
static bool path_contradicts(const struct report *report, const char *release)
{
	return *report->release && release_series(release_parse(report->release)) !=
					   release_series(release_parse(release));
}

/* @release is named elsewhere in the log. */
static void inherit_release(struct report *report, const char *release)
{
	if (!path_contradicts(report, release))
		set_release(report, release);
}

static void count(struct assembler *assembler, const struct report *report)
{
	struct tally_key key = { .kind = report->kind, .symptom = report->logged.symptom };
	struct tally *tally;
	uint32_t before;

	memcpy(key.device, report->device, strlen(report->device));
	memcpy(key.driver, report->logged.driver, strlen(report->logged.driver));
	memcpy(key.bus, report->logged.bus, strlen(report->logged.bus));
	tally = hash_add(&assembler->tallies, &key);
	before = tally->last.logged.count;
	report_count_in(&tally->last, report);
	if (!before) {
		tally->place = assembler->reports->len;
		vec_push(assembler->reports, *report);
	} else if (!tally->told) {
		assembler->reports->at[tally->place] = tally->last;
	}
}

static void add_report(struct assembler *assembler, const struct report *report)
{
	if (assembler->only_symptoms && report->logged.symptom == SYMPTOM_TUNNEL_CHECKSUM)
		return;
	assembler->found_any |= report->kind != REPORT_PLAIN;
	if (report->kind != REPORT_PLAIN && !assembler->only_symptoms &&
	    assembler->reports->len < REPORTS_LISTED)
		vec_push(assembler->reports, *report);
	else if (!assembler->only_symptoms || report_has_symptom(report))
		count(assembler, report);
}

static bool is_crash(const struct report *report)
{
	return report->logged.symptom == SYMPTOM_SPLIT_CRASH;
}

static bool is_ours(const struct report *report)
{
	if (is_crash(report))
		return report->frames & FRAME_SPLITS;
	/* Other warnings dump packets too, but seldom GSO packets. */
	return report->kind != REPORT_BAD_OFFLOAD || report_is_confirmed(report) ||
	       report->gso_type.value || report->gso_size.value;
}

static void finish(struct assembler *assembler)
{
	if (assembler->marks && is_ours(&assembler->report))
		add_report(assembler, &assembler->report);
	assembler->marks = 0;
}

static bool belongs(const struct assembler *assembler, const struct mark *mark)
{
	const enum report_kind kind = assembler->report.kind;
	const uint32_t has = assembler->marks;

	/* A crash has several headings, and on older kernels a function stands between them. */
	if (mark->kind == MARK_OOPS)
		return (has & BIT(MARK_OOPS)) && !(has & BIT(MARK_TASK));
	if (!has || (has & (BIT(mark->kind) | TRAILING_MARKS)) || mark->kind == MARK_MESSAGE)
		return false;
	if (BIT(mark->kind) & DUMP_MARKS)
		return !(has & WARNING_MARKS) &&
		       (kind == REPORT_BAD_OFFLOAD || kind == REPORT_CHECKSUM_FAILURE);
	return kind == REPORT_BAD_OFFLOAD && !(mark->facts.one_line && (has & DUMP_MARKS));
}

static void merge_number(struct logged_number *into, struct logged_number from)
{
	if (from.known)
		*into = from;
}

static void take_line(struct report *into, const struct report *from)
{
	memcpy(into->logged.line, from->logged.line, LOGGED_LINE_SIZE);
	into->logged.uptime_us = from->logged.uptime_us;
}

static void merge(struct report *into, const struct report *from)
{
	/* A dump names the device, and the line after it only the driver. */
	if (!*into->device)
		memcpy(into->device, from->device, sizeof(into->device));
	else if (from->has_caps && !streq(from->device, into->device))
		snprintf(into->logged.driver, DRIVER_NAME_SIZE, "%.*s", DRIVER_NAME_SIZE - 1,
			 from->device);
	if (!*into->logged.line)
		take_line(into, from);
	if (path_contradicts(from, into->release))
		set_release(into, from->release);
	if (from->features.known)
		into->features = from->features;
	merge_number(&into->gso_type, from->gso_type);
	merge_number(&into->gso_size, from->gso_size);
	merge_number(&into->ip_summed, from->ip_summed);
	merge_number(&into->len, from->len);
	merge_number(&into->part_len, from->part_len);
	into->heading = from->heading ?: into->heading;
	into->has_caps |= from->has_caps;
	into->one_line |= from->one_line;
	into->cut |= from->cut;
}

static void add_facts(struct assembler *assembler, const struct mark *mark)
{
	if (belongs(assembler, mark)) {
		merge(&assembler->report, &mark->facts);
	} else {
		finish(assembler);
		assembler->report = mark->facts;
		if (*assembler->release)
			inherit_release(&assembler->report, assembler->release);
	}
	assembler->marks |= BIT(mark->kind);
}

static void add_task(struct assembler *assembler, const char *release)
{
	if (assembler->marks & BIT(MARK_TASK))
		finish(assembler);
	/* No boot has come between, or it would have named a release. */
	if (!*assembler->release)
		vec_for_each(earlier, assembler->reports)
			inherit_release(earlier, release);
	memcpy(assembler->release, release, RELEASE_SIZE);
	if (assembler->marks) {
		set_release(&assembler->report, release);
		assembler->marks |= BIT(MARK_TASK);
	}
}

/* x86 has the function that warns only behind a "?".  One of its callers bears that out. */
static bool is_in_warning(const struct report *trace)
{
	return (trace->frames & FRAME_WARNING) ||
	       ((trace->frames & FRAME_STALE_WARNING) &&
		((trace->frames & (FRAME_SEGMENT | FRAME_CHECKSUM_HELP)) ||
		 streq(trace->caller, "netif_skb_features")));
}

static void add_trace(struct assembler *assembler, const struct mark *mark, bool reversed)
{
	const bool in_warning = is_in_warning(&mark->facts);
	const uint32_t has = assembler->marks;
	struct report *report = &assembler->report;

	if (has && is_crash(report) && !is_ours(report)) {
		assembler->marks |= BIT(MARK_TRACE);
		take_line(report, &mark->facts);
	} else if (has && !(has & BIT(MARK_TRACE)) && report->kind == REPORT_BAD_OFFLOAD &&
		   (in_warning || (has & BIT(MARK_HEADING)))) {
		assembler->marks |= BIT(MARK_TRACE);
	} else if (in_warning && !assembler->lone_trace.frames) {
		report = &assembler->lone_trace;
		*report = mark->facts;
		set_release(report, assembler->release);
	} else {
		return;
	}
	memcpy(report->caller, reversed ? mark->last_caller : mark->facts.caller, REPORT_NAME_SIZE);
	report->frames = mark->facts.frames | (in_warning ? FRAME_WARNING : 0);
}

/* The last report stays open for more. */
static void assemble(struct assembler *assembler, const struct mark *marks, size_t count,
		     bool reversed)
{
	for (size_t i = 0; i < count; i++) {
		const struct mark *mark = &marks[reversed ? count - 1 - i : i];

		switch (mark->kind) {
		case MARK_TASK:
			add_task(assembler, mark->facts.release);
			break;
		case MARK_TRACE:
			add_trace(assembler, mark, reversed);
			break;
		case MARK_BOOT:
			finish(assembler);
			memcpy(assembler->release, mark->facts.release, RELEASE_SIZE);
			break;
		case MARK_OTHER_WARNING:
			finish(assembler);
			break;
		default:
			add_facts(assembler, mark);
		}
	}
}

/* Whether the kernel would go on to print more of the open report. */
static bool lacks_parts(const struct assembler *assembler)
{
	const enum report_kind kind = assembler->report.kind;

	return assembler->marks && !(assembler->marks & BIT(MARK_TRACE)) &&
	       (kind == REPORT_BAD_OFFLOAD || kind == REPORT_CHECKSUM_FAILURE ||
		is_crash(&assembler->report));
}

static void finish_all(struct assembler *assembler)
{
	finish(assembler);
	/* Beside a report, it is likelier the repetition that a panic prints than a new warning. */
	if (!assembler->found_any && assembler->lone_trace.frames)
		add_report(assembler, &assembler->lone_trace);
}

/* A listener hears of a symptom when it first comes, and of its whole count at the end. */
static void note_told(struct assembler *assembler)
{
	for (; assembler->tallies_told < assembler->tallies.count; assembler->tallies_told++) {
		struct tally *tally = hash_value(&assembler->tallies, assembler->tallies_told);

		tally->told = tally->last.logged.count;
	}
	assembler->reports->len = 0;
}

static void add_whole_counts(struct assembler *assembler)
{
	for (size_t i = 0; i < assembler->tallies_told; i++) {
		const struct tally *tally = hash_value(&assembler->tallies, i);

		if (tally->last.logged.count > tally->told)
			vec_push(assembler->reports, tally->last);
	}
}

struct reader {
	struct input *input;
	struct buf raw;	 /* the lines that have not been cleaned yet */
	struct buf text; /* those that have; marks were sought up to @scanned */
	size_t scanned;
	struct marks marks;

	size_t bytes, controls, zeroes;
	bool in_zeroes;

	int64_t uptime, time_of_day; /* of the last line with one, or below 0 */
	int64_t clock_trend;	     /* below 0 if the times mostly run backwards */

	struct assembler assembler;
	const struct report_listener *listener; /* NULL unless the log may be live */
	int64_t next_tick;			/* 0 while there is nothing to look at */
	size_t marks_before;			/* as the last tick left them */
	int quiet_ticks;
	bool is_forwards, is_backwards; /* once that is settled */
};

static void reader_free(struct reader *reader)
{
	buf_free(&reader->raw);
	buf_free(&reader->text);
	vec_free(&reader->marks);
	hash_free(&reader->assembler.tallies);
}

static bool is_control(uint8_t c)
{
	return (c < '\a') | ((c > '\r') & (c < ' ') & (c != '\033'));
}

/* The compiler does a block of a fixed size in a few instructions. */
static size_t count_controls(const char *bytes, size_t len)
{
	size_t count = 0;

	for (; len >= VECTOR_SIZE; bytes += VECTOR_SIZE, len -= VECTOR_SIZE) {
		uint8_t in_block = 0;

		for (size_t i = 0; i < VECTOR_SIZE; i++)
			in_block += is_control(bytes[i]);
		count += in_block;
	}
	while (len)
		count += is_control(bytes[--len]);
	return count;
}

static size_t count_zeroes(const char *bytes, size_t len)
{
	static const char block[VECTOR_SIZE];
	size_t count = 0;

	while (len - count >= VECTOR_SIZE && !memcmp(bytes + count, block, VECTOR_SIZE))
		count += VECTOR_SIZE;
	while (count < len && !bytes[count])
		count++;
	return count;
}

/* A crash leaves a run of zeroes in a log file, which counts as one control and ends the line. */
static void add_bytes(struct reader *reader, const char *bytes, size_t len)
{
	const size_t before = reader->raw.len;

	for (const char *end = bytes + len; bytes < end;) {
		const size_t text = strnlen(bytes, end - bytes);
		const size_t zeroes = count_zeroes(bytes, end - bytes);

		if (text || !reader->in_zeroes) {
			reader->controls += count_controls(bytes, text ?: 1);
			buf_add(&reader->raw, text ? bytes : "\n", text ?: 1);
		}
		reader->zeroes += zeroes;
		reader->in_zeroes = !text;
		bytes += text + zeroes;
	}
	reader->bytes += reader->raw.len - before;
}

static int check_text(const struct reader *reader, struct error *err)
{
	if (reader->zeroes > INPUT_MAX)
		return fail(err, STATUS_USAGE, "%s: more than the limit of %zu MiB of zero bytes",
			    reader->input->name, INPUT_MAX >> 20);
	if (reader->controls * BYTES_PER_CONTROL <= reader->bytes)
		return 0;
	return fail(err, STATUS_USAGE,
		    "%s: not text; unpack a compressed log, and save one in UTF-16 as UTF-8",
		    reader->input->name);
}

static void note_time(struct reader *reader, int64_t *last, int64_t time)
{
	if (*last >= 0)
		reader->clock_trend += (time > *last) - (time < *last);
	*last = time;
}

/* Reads "10:15:01" as a number that grows with it.  Below 0 if that is not there. */
static int64_t time_of_day_at(const char *at)
{
	int64_t time = 0;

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
	int64_t time = kernel_log_find_uptime(line, reach);
	const char *colon;

	if (time >= 0) {
		note_time(reader, &reader->uptime, time);
		return;
	}
	colon = memchr(line, ':', reach);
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

	input_unwrap(reader->input, lines);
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

/*
 * Lines that always follow each other have consecutive ranks.  The first three of a dump are one
 * message, which "journalctl -r" does not reverse and "tac" does.
 */
static int rank_of(const struct mark *mark)
{
	static const int8_t ranks[] = {
		[MARK_LENGTHS] = 3, [MARK_GSO] = 3,  [MARK_STATE] = 3,
		[MARK_DEVICE] = 4,  [MARK_CAPS] = 5, [MARK_TASK] = 7,
		[MARK_TRACE] = 8,   [MARK_OOPS] = 6, [MARK_OTHER_WARNING] = 0,
	};

	if (mark->facts.one_line)
		return 0;
	return mark->facts.kind == REPORT_CHECKSUM_FAILURE ? 2 : ranks[mark->kind];
}

/* The order of the parts of its warnings tells, and otherwise its times do. */
static bool runs_backwards(const struct reader *reader)
{
	const struct marks *marks = &reader->marks;
	int64_t trend = 0;

	if (reader->is_forwards || reader->is_backwards)
		return reader->is_backwards;
	for (size_t i = 1; i < marks->len; i++) {
		const int step = rank_of(&marks->at[i]) - rank_of(&marks->at[i - 1]);

		trend += step == 1 || step == -1 ? step : 0;
	}
	return (trend ?: reader->clock_trend) < 0;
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
		reader->is_backwards = reader->clock_trend < 0 || marks->len > MARKS_HELD;
		if (reader->is_backwards)
			reader->listener = NULL;
		reader->marks_before = marks->len;
		return 0;
	}
	reader->is_forwards |= marks->len > MARKS_HELD;
	assemble(assembler, marks->at, marks->len - kept, false);
	if (kept)
		marks->at[0] = *vec_last(marks);
	marks->len = reader->marks_before = kept;
	if (quiet && (reader->quiet_ticks >= PATIENCE || !lacks_parts(assembler)))
		finish_all(assembler);
	if (!assembler->reports->len || !reader->listener)
		return 0;
	reader->is_forwards = true;
	result = reader->listener->hear(assembler->reports, reader->listener->context, err);
	note_told(assembler);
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

/* Ticks until there is input, and adds that to @raw.  From a pipe it may be less than a piece. */
static int read_piece(struct reader *reader, bool is_stream, bool *ended, struct error *err)
{
	struct input *input = reader->input;
	const int fd = fileno(input->stream);
	char piece[PIECE_SIZE];
	ssize_t len;

	while (reader->listener && reader->next_tick &&
	       !poll(&(struct pollfd){ fd, POLLIN, 0 }, 1,
		     (int)MAX(reader->next_tick - now_ms(), 0)))
		if (tick(reader, err))
			return -1;
	len = is_stream ? read(fd, piece, sizeof(piece))
			: (ssize_t)fread(piece, 1, sizeof(piece), input->stream);
	if (len < 0)
		return fail_errno(err, errno, "cannot read %s", input->name);
	*ended = !len;
	/* A log that is answered as it comes may be endless. */
	if (!reader->listener)
		input->consumed += (size_t)len;
	add_bytes(reader, piece, (size_t)len);
	reader->next_tick = reader->next_tick ?: now_ms() + TICK_MS;
	return input_check(input, err);
}

static int read_log(struct input *input, struct reports *reports, bool only_symptoms,
		    const struct report_listener *listener, struct error *err)
{
	struct stat status;
	const bool is_stream =
		listener && !fstat(fileno(input->stream), &status) && !S_ISREG(status.st_mode);
	CLEANUP(reader_free)
	struct reader reader = { input, .uptime = -1, .time_of_day = -1,
				 .assembler = { reports, .only_symptoms = only_symptoms,
						.tallies = { .key_size = sizeof(struct tally_key),
							     .value_size = sizeof(struct tally) } },
				 .listener = is_stream ? listener : NULL };

	for (bool ended = false; !ended;) {
		if (read_piece(&reader, is_stream, &ended, err))
			return -1;
		/* Zeroes at the start may be the hole that rotation has left in a log. */
		if ((ended || reader.bytes >= PIECE_SIZE || reader.zeroes > INPUT_MAX) &&
		    check_text(&reader, err))
			return -1;
		if (!ended && reader.raw.len < PIECE_SIZE)
			continue;
		clean_lines(&reader, ended);
		if (ended)
			buf_puts(&reader.text, "\n");
		scan(&reader, ended);
		if (reader.marks.len > MARKS_HELD && answer(&reader, false, err))
			return -1;
		if (reader.marks.len > MARKS_MAX || reader.assembler.tallies.count > REPORTS_MAX)
			return too_many(input, err);
	}
	assemble(&reader.assembler, reader.marks.at, reader.marks.len, runs_backwards(&reader));
	finish_all(&reader.assembler);
	add_whole_counts(&reader.assembler);
	return 0;
}

int kernel_log_read(struct input *input, struct reports *reports,
		    const struct report_listener *listener, struct error *err)
{
	return read_log(input, reports, false, listener, err);
}

int kernel_log_read_symptoms(struct input *input, struct logged_symptoms *symptoms,
			     struct error *err)
{
	struct reports reports = { 0 };
	const int result = read_log(input, &reports, true, NULL, err);

	vec_for_each(report, &reports) {
		const size_t len = strlen(report->device);

		if (len < DEVICE_NAME_SIZE)
			memcpy(report->logged.device, report->device, len);
		vec_push(symptoms, report->logged);
	}
	vec_free(&reports);
	return result;
}
