// SPDX-License-Identifier: GPL-2.0-or-later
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
#include "formats/kernel_log_reports.h"

#include "model/net/release.h"

#define DUMP_MARKS (BIT(MARK_LENGTHS) | BIT(MARK_GSO) | BIT(MARK_STATE) | BIT(MARK_DEVICE))
#define WARNING_MARKS (BIT(MARK_CAPS) | BIT(MARK_HEADING))
#define TRAILING_MARKS (BIT(MARK_TASK) | BIT(MARK_TRACE))

/*
 * Lines that always follow each other have consecutive ranks.  The first three of a dump are one
 * message, which "journalctl -r" does not reverse and "tac" does.
 */
static int rank_of(const struct mark *mark)
{
	static const int8_t ranks[] = {
		[MARK_LENGTHS] = 3, [MARK_GSO] = 3,  [MARK_STATE] = 3, [MARK_DEVICE] = 4,
		[MARK_CAPS] = 5,    [MARK_TASK] = 7, [MARK_TRACE] = 8, [MARK_OTHER_WARNING] = 0,
	};

	if (mark->facts.one_line)
		return 0;
	return mark->facts.kind == REPORT_CHECKSUM_FAILURE ? 2 : ranks[mark->kind];
}

bool kernel_log_is_newest_first(const struct marks *marks, int64_t clock_trend)
{
	int64_t trend = 0;

	for (size_t i = 1; i < marks->len; i++) {
		const int step = rank_of(&marks->at[i]) - rank_of(&marks->at[i - 1]);

		trend += step == 1 || step == -1 ? step : 0;
	}
	return (trend ?: clock_trend) < 0;
}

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

static void finish(struct assembler *assembler)
{
	const struct report *report = &assembler->report;

	/* Other warnings dump packets too, but seldom GSO packets. */
	if (assembler->marks &&
	    (report->kind != REPORT_BAD_OFFLOAD || report_is_confirmed(report) ||
	     report->gso_type.value || report->gso_size.value)) {
		vec_push(assembler->reports, *report);
		assembler->found_any = true;
	}
	assembler->marks = 0;
}

static bool belongs(const struct assembler *assembler, const struct mark *mark)
{
	const enum report_kind kind = assembler->report.kind;
	const uint32_t has = assembler->marks;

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

static void merge(struct report *into, const struct report *from)
{
	/* A dump names the device, and the line after it only the driver. */
	if (!*into->device)
		memcpy(into->device, from->device, sizeof(into->device));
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

static void copy_trace(struct report *report, const struct mark *mark, bool reversed)
{
	memcpy(report->caller, reversed ? mark->last_caller : mark->facts.caller, REPORT_NAME_SIZE);
	report->in_warning = mark->facts.in_warning;
	report->in_checksum_help = mark->facts.in_checksum_help;
	report->in_segment = mark->facts.in_segment;
}

static bool trace_belongs(const struct assembler *assembler, const struct mark *mark)
{
	const uint32_t has = assembler->marks;

	if (!has || (has & BIT(MARK_TRACE)) || assembler->report.kind != REPORT_BAD_OFFLOAD)
		return false;
	return (has & BIT(MARK_HEADING)) || mark->facts.in_warning;
}

static void add_trace(struct assembler *assembler, const struct mark *mark, bool reversed)
{
	if (trace_belongs(assembler, mark)) {
		copy_trace(&assembler->report, mark, reversed);
		assembler->marks |= BIT(MARK_TRACE);
	} else if (mark->facts.in_warning && !assembler->stray.in_warning) {
		assembler->stray.kind = REPORT_BAD_OFFLOAD;
		copy_trace(&assembler->stray, mark, reversed);
		if (*assembler->release)
			set_release(&assembler->stray, assembler->release);
	}
}

void kernel_log_assemble(struct assembler *assembler, const struct mark *marks, size_t count,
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

bool kernel_log_lacks_parts(const struct assembler *assembler)
{
	const enum report_kind kind = assembler->report.kind;

	return assembler->marks && !(assembler->marks & BIT(MARK_TRACE)) &&
	       (kind == REPORT_BAD_OFFLOAD || kind == REPORT_CHECKSUM_FAILURE);
}

void kernel_log_finish(struct assembler *assembler)
{
	finish(assembler);
	/* Beside a report, it is likelier the repetition that a panic prints than a new warning. */
	if (!assembler->found_any && assembler->stray.in_warning) {
		vec_push(assembler->reports, assembler->stray);
		assembler->found_any = true;
	}
}
