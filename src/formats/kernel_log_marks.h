/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The pieces of the kernel's messages that we know, wherever in a line a log puts them. */
#pragma once

#include "model/decode/report.h"

/* Those from MARK_LENGTHS to MARK_TRACE are in the order of one warning. */
enum mark_kind {
	MARK_LENGTHS,	    /* skb len=... */
	MARK_GSO,	    /* gso(size=... */
	MARK_STATE,	    /* ip_summed=... */
	MARK_DEVICE,	    /* dev name=..., the last of a dump */
	MARK_CAPS,	    /* caps=(... */
	MARK_HEADING,	    /* WARNING: ... skb_warn_bad_offload, before or after that */
	MARK_TASK,	    /* Comm: ..., with the release */
	MARK_TRACE,	    /* a run of functions; @facts.caller is the first */
	MARK_MESSAGE,	    /* a complaint of another @facts.kind */
	MARK_OOPS,	    /* the kernel has crashed, and a call trace will tell where */
	MARK_BOOT,	    /* Linux version ... */
	MARK_OTHER_WARNING, /* whose call trace is not ours */
};

struct mark {
	enum mark_kind kind;
	struct report facts;
	char last_caller[REPORT_NAME_SIZE];
};

struct marks VEC(struct mark);

/* How far from its start a mark may look, in either direction. */
#define MARK_REACH ((size_t)512)

/* Appends the marks that start in @text from @from up to @until.  Returns where to go on. */
size_t kernel_log_find_marks(const char *text, size_t from, size_t until, struct marks *marks);
/* The first stamp such as "[   12.345678]" in the @len bytes at @line, in microseconds, or -1. */
int64_t kernel_log_find_uptime(const char *line, size_t len);
/* Whether @at starts with three numbers.  Two will not do: "4.1" may be what is left of 4.19. */
bool kernel_log_is_release(const char *at);
