/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a kernel's log says of one fault, as numbers that have no names yet. */
#pragma once

#include "model/net/logged.h"
#include "model/net/world.h"

enum report_kind {
	REPORT_NUMBERS,		 /* typed on the command line */
	REPORT_BAD_OFFLOAD,	 /* skb_warn_bad_offload() */
	REPORT_SET_FEATURES,	 /* __netdev_update_features() */
	REPORT_BAD_GSO,		 /* virtio_net, of a header that it has received */
	REPORT_CHECKSUM_FAILURE, /* netdev_rx_csum_fault() */
	REPORT_PLAIN, /* any other symptom: it has no numbers, so its repeats are only counted */
};

/* The values of skb->ip_summed. */
enum ip_summed {
	SUMMED_NONE,
	SUMMED_UNNECESSARY,
	SUMMED_COMPLETE,
	SUMMED_PARTIAL,
};

/* How the line "WARNING: ... skb_warn_bad_offload+0x..." ends. */
enum heading {
	HEADING_ABSENT,
	HEADING_BRACKETS, /* with "()", as before 4.6 */
	HEADING_BARE,
};

/* The functions in a call trace that tell a cause, and so are not its caller. */
enum frame {
	FRAME_WARNING = BIT(0),	      /* skb_warn_bad_offload() */
	FRAME_CHECKSUM_HELP = BIT(1), /* skb_checksum_help() */
	FRAME_SEGMENT = BIT(2),	      /* __skb_gso_segment() */
	FRAME_STALE_WARNING = BIT(3), /* the first, behind a "?" */
	FRAME_SPLITS = BIT(4), /* any function that splits a packet; it may be the caller too */
};

#define REPORT_NAME_SIZE 48

/* A line may be cut anywhere, so any number may be missing. */
struct logged_number {
	bool known;
	uint32_t value;
};

struct logged_mask {
	bool known;
	struct featset bits;
};

struct report {
	enum report_kind kind;
	struct logged_symptom logged;  /* if report_has_symptom(); its device is left to the next */
	char device[REPORT_NAME_SIZE]; /* a device's name or its driver's; may be empty */
	char release[RELEASE_SIZE];    /* empty if the log names none */
	struct logged_mask features;
	struct logged_mask wanted; /* in place of those, when setting them failed */
	struct logged_number error;

	struct logged_number gso_type; /* for REPORT_BAD_GSO, that of the virtio header */
	struct logged_number gso_size, ip_summed;
	struct logged_number len, part_len; /* the second is data_len or headlen */

	char caller[REPORT_NAME_SIZE]; /* the innermost function that is not part of the warning */
	uint32_t frames;	       /* each enum frame that the call trace has */
	enum heading heading;
	bool has_caps;	/* the warning's own line, "caps=(...)", is there */
	bool one_line;	/* and it describes the packet too, as before 5.3 */
	bool cut;	/* some line ends too soon */
	bool is_sequel; /* a reset, which counts only if the hang before it is not in the log */
};

struct reports VEC(struct report);

/* Other code dumps packets too, so a dump alone does not prove a bad-offload warning. */
static inline bool report_is_confirmed(const struct report *report)
{
	return report->has_caps || (report->frames & FRAME_WARNING) ||
	       report->heading != HEADING_ABSENT;
}

/* Counts @later, which is of the same symptom and device, into @sum. */
static inline void report_count_in(struct report *sum, const struct report *later)
{
	const uint32_t before = sum->is_sequel == later->is_sequel ? sum->logged.count : 0;

	if (later->is_sequel && !sum->is_sequel && sum->logged.count)
		return;
	*sum = *later;
	sum->logged.count += before;
}

static inline bool report_has_symptom(const struct report *report)
{
	return report->kind != REPORT_NUMBERS && report->kind != REPORT_SET_FEATURES &&
	       (report->kind != REPORT_BAD_OFFLOAD || report_is_confirmed(report));
}
