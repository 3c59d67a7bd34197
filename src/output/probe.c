// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/probe.h"

#include "output/fix.h"
#include "output/path.h"
#include "output/reason.h"
#include "output/table.h"

struct answer_note {
	const char *code;
	char *text;
};

struct answer {
	struct probe probe;
	struct VEC(struct answer_note) notes;
};

static GETTER(get_netns)
{
	buf_puts(&cell->own, netns_text(ROW(hop)->check.dev->netns).text);
}

static GETTER(get_packets)
{
	cell->uint = ROW(hop)->seen->whole + ROW(hop)->seen->pieces;
}

static GETTER(get_segments)
{
	cell->uint = ROW(hop)->seen->segments;
}

static GETTER(get_reason)
{
	reason_of_check(&cell->own, &ROW(hop)->check, true);
}

static GETTER(get_seen_and_why)
{
	cell->tone = ROW(hop)->seen->pieces ? TONE_BAD : TONE_GOOD;
	buf_printf(&cell->own, "%s%s", verdict_name(ROW(hop)->verdict),
		   ROW(hop)->check.obstacles ? ": " : "");
	get_reason(row, column, cell);
}

static GETTER(get_predicted)
{
	const struct hop *hop = ROW(hop)->predicted;

	cell->text = hop ? verdict_name(hop->verdict) : NULL;
	cell->tone = hop ? path_verdict_tone(hop->verdict) : TONE_DIM;
}

static const struct column hop_columns[] = {
	{ DEVICE_KEYS(hop, check.dev) },
	{ NULL, "NETNS", CELL_TEXT, .get = get_netns },
	{ NULL, "DEVICE", DEVICE_NAME(hop, check.dev), .depth_at = offsetof(struct hop, depth) },
	{ DEVICE_KIND(hop, check.dev) },
	{ "depth", NULL, FIELD(hop, depth) },
	{ "predicted", "PREDICTED", CELL_TEXT, .get = get_predicted },
	{ "packets", "PACKETS", CELL_UINT, .get = get_packets },
	{ "segments", NULL, CELL_UINT, .get = get_segments },
	{ NULL, "SEEN", CELL_TEXT, .get = get_seen_and_why },
	{ SAME_ROW(path_hop_verdict_columns) },
	{ "reason", NULL, CELL_TEXT, .get = get_reason },
	{ 0 },
};

static GETTER(get_device)
{
	static const struct column columns[] = {
		{ "device", NULL, CELL_MEMBERS, .get = device_get_keys },
		{ 0 },
	};
	const struct device *const *dev = &MEMBER(const struct device *);

	cell->sheet = SHEET_OF_ONE(columns, *dev ? dev : NULL);
}

static GETTER(get_departure)
{
	static const struct column columns[] = {
		{ "after", NULL, CELL_OBJECT, get_device,
		  .argument = offsetof(struct departure, after) },
		{ "expected", NULL, CELL_OBJECT, get_device,
		  .argument = offsetof(struct departure, expected) },
		{ "seen", NULL, CELL_OBJECT, get_device,
		  .argument = offsetof(struct departure, seen) },
		{ 0 },
	};
	const struct departure *departure = &ROW(answer)->probe.departure;

	cell->sheet = SHEET_OF_ONE(columns, departure->kind > DEPARTURE_BEYOND ? departure : NULL);
}

static void word_encrypted(struct buf *out, const struct device *dev)
{
	buf_printf(
		out,
		"the packet is encrypted for %s and cannot be recognised, so the trail ends there",
		device_label(dev).text);
}

static void word_remark(struct buf *out, const struct probe *probe)
{
	const struct label dev =
		probe->remarked ? device_label(probe->remarked) : (struct label){ 0 };

	switch (probe->remark) {
	case REMARK_NONE:
		break;
	case REMARK_SEND_FAILED:
		buf_printf(out, "the send failed with %s (%s)", error_name(probe->send_errno),
			   strerror(probe->send_errno));
		break;
	case REMARK_OVERFLOWED:
		buf_puts(
			out,
			"there were more frames than a capture holds; bridges may form a loop, or net.core.rmem_max is too low for so many segments");
		break;
	case REMARK_MAY_BE_LOST:
		buf_puts(out,
			 "the packet left whole, but a capture cannot show whether it arrives: ");
		reason_of_path(out, &probe->predicted);
		break;
	case REMARK_DROPPED:
		buf_puts(out,
			 "the packet was not seen beyond the place where it should be dropped");
		if (probe->predicted.verdict != VERDICT_FAILS)
			break;
		buf_puts(out, ": ");
		reason_of_path(out, &probe->predicted);
		break;
	case REMARK_SOME_DROPPED:
		buf_puts(out, "only some of its segments came through: ");
		reason_of_path(out, &probe->predicted);
		break;
	case REMARK_NOWHERE:
		buf_puts(
			out,
			"no device transmitted the packet as it was sent; the next hop may not answer, or it was dropped or encrypted");
		break;
	case REMARK_ENCRYPTED:
		word_encrypted(out, probe->remarked);
		break;
	case REMARK_VANISHED:
		buf_printf(
			out,
			"the packet left %s whole, and was not seen again; it was dropped, held back, encrypted or taken by a program",
			dev.text);
		break;
	case REMARK_OUT_OF_SIGHT:
		buf_printf(out, "the packet left %s whole, for a namespace that cannot be watched",
			   dev.text);
		break;
	case REMARK_NOT_UNWRAPPED:
		buf_printf(
			out,
			"the tunnel's packet was delivered locally, having come in by %s, and what it holds was not seen again",
			dev.text);
		break;
	case REMARK_FRAGMENTED:
		buf_printf(
			out,
			"the segments were fragmented to fit the MTU of %s; later sends fail with EMSGSIZE, once the path MTU is learned",
			dev.text);
		break;
	}
}

static GETTER(get_remark)
{
	word_remark(&cell->own, &ROW(answer)->probe);
}

static GETTER(get_agrees)
{
	cell->flag = ROW(answer)->probe.agreement == AGREES;
	cell->null = ROW(answer)->probe.agreement == INCOMPARABLE;
}

static const struct column answer_note_columns[] = {
	{ "code", NULL, FIELD(answer_note, code) },
	{ "text", NULL, FIELD(answer_note, text) },
	{ 0 },
};

static const struct column columns[] = {
	{ MEMBERS(answer, probe.seen, path_verdict_columns) },
	{ "reason", NULL, CELL_TEXT, .get = get_remark },
	{ "predicted", NULL, VERDICT_FIELD(answer, probe.predicted.verdict) },
	{ "agrees", NULL, CELL_BOOL, .get = get_agrees },
	{ "hops", NULL, LIST(answer, probe.seen.way.hops, hop_columns) },
	{ MEMBERS(answer, probe.seen, path_end_and_fix_columns) },
	{ "departure", NULL, CELL_OBJECT, .get = get_departure },
	{ "notes", NULL, LIST(answer, notes, answer_note_columns) },
	{ "prediction", NULL, OBJECT(answer, probe.predicted, path_columns) },
	{ 0 },
};

/* Takes over @text. */
static void note(struct answer *answer, const char *code, char *text)
{
	vec_push(&answer->notes, (struct answer_note){ code, text });
}

static void note_departure(struct answer *answer, const struct departure *departure)
{
	const bool beyond = departure->kind == DEPARTURE_BEYOND;
	AUTO_BUF(text);

	if (!departure->kind)
		return;
	buf_puts(&text, beyond ? "the prediction ends " : "the packet left the predicted way ");
	if (departure->after)
		buf_printf(&text, "after %s", device_label(departure->after).text);
	else
		buf_puts(&text, "at the socket");
	if (departure->kind == DEPARTURE_DELIVERED)
		buf_puts(&text, ": it was delivered locally");
	else
		buf_printf(&text, "%s to %s", beyond ? ", and the packet went on" : ": it went",
			   device_label(departure->seen).text);
	if (departure->expected && !beyond)
		buf_printf(&text, ", where %s was expected",
			   device_label(departure->expected).text);
	note(answer, beyond ? "beyond-prediction" : "departure", buf_take(&text));
}

static void note_hop(struct answer *answer, const struct hop *hop)
{
	const struct path *path = &answer->probe.seen;
	const struct sighting *seen = hop->seen;
	const uint32_t segs = path->way.packet.segs;
	const struct label dev = device_label(seen->dev);
	AUTO_BUF(text);

	if (seen->segments < segs && (!seen->parent || seen->segments < seen->parent->segments))
		note(answer, "segments-missing",
		     xasprintf("%s transmitted only %u of the %u segments in time", dev.text,
			       seen->segments, segs));
	if (sighting_splits(seen) && !hop->check.obstacles && !path->cause &&
	    path->verdict != VERDICT_FAILS)
		note(answer, "unexplained",
		     xasprintf(
			     "nothing that gsoctl knows of %s accounts for the split; 'gsoctl trace' shows what the kernel did",
			     dev.text));
	if (seen->encrypter) {
		word_encrypted(&text, seen->encrypter);
		note(answer, "encrypted", buf_take(&text));
	}
}

static void print(const void *row, const struct output *output)
{
	static const char *const agreements[] = {
		[AGREES] = ", as predicted",
		[DISAGREES] = ", against the prediction",
		[INCOMPARABLE] = "",
	};
	const struct probe *probe = &ROW(answer)->probe;
	const struct path *seen = &probe->seen;
	AUTO_BUF(verdict);
	AUTO_BUF(remark);

	if (seen->way.hops.len)
		table_print(&SHEET_OF(hop_columns, &seen->way.hops), output);
	path_word_verdict(&verdict, seen);
	output_line(output, "verdict: %s%s%s", verdict_name(seen->verdict), buf_str(&verdict),
		    agreements[probe->agreement]);
	word_remark(&remark, probe);
	if (remark.len)
		output_line(output, "reason: %s", buf_str(&remark));
	path_print_ends(seen, output);
	vec_for_each(each, &ROW(answer)->notes)
		if (probe->remark != REMARK_ENCRYPTED || !streq(each->code, "encrypted"))
			output_line(output, "note: %s", each->text);
	path_print_fix(seen, output);
}

void probe_write(const struct probe *probe, const struct session *session,
		 const struct output *output)
{
	const size_t left_out = session->world.left_out.len;
	struct answer answer = { .probe = *probe };

	/* A loss that was foreseen shows no pieces, and its fix is that of the prediction. */
	if (probe->remark == REMARK_MAY_BE_LOST ||
	    (probe->seen.verdict == VERDICT_FAILS && probe->agreement == AGREES))
		answer.probe.seen.fix = probe->predicted.fix;
	note_departure(&answer, &probe->departure);
	vec_for_each(hop, &probe->seen.way.hops)
		note_hop(&answer, hop);
	if (left_out)
		note(&answer, "left-out",
		     xasprintf("%zu network namespace%s could not be watched, such as that of '%s'",
			       left_out, left_out == 1 ? "" : "s",
			       session->world.left_out.at[0].name));
	output_write(output, &(struct result){ columns, &answer, print, session });
	vec_for_each(each, &answer.notes)
		free(each->text);
	vec_free(&answer.notes);
}
