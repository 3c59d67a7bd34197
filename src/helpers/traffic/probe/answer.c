// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/probe/answer.h"

#include "output/device.h"
#include "output/fix.h"
#include "output/path.h"
#include "output/reason.h"
#include "output/result.h"

struct answer_note {
	const char *code;
	char *text;
};

struct answer {
	struct path path;
	int send_errno;
	struct probe_outcome outcome;
	struct VEC(struct answer_note) notes;
	struct strings fix;
};

static GETTER(get_netns)
{
	cell->text = ROW(trail_hop)->dev->netns->name ?: ".";
}

static GETTER(get_seen)
{
	const struct sighting *seen = &ROW(trail_hop)->seen;

	cell->tone = seen->pieces ? TONE_BAD : TONE_GOOD;
	cell->text = verdict_name(sighting_verdict(seen));
}

static GETTER(get_packets)
{
	cell->uint = ROW(trail_hop)->seen.whole + ROW(trail_hop)->seen.pieces;
}

static GETTER(get_cause)
{
	cell->text = verdict_cause_name(xmit_check_cause(&ROW(trail_hop)->culprit));
}

static GETTER(get_missing)
{
	cell->own_texts = known_names_of(ROW(trail_hop)->culprit.off);
}

static GETTER(get_reason)
{
	if (ROW(trail_hop)->culprit.obstacles)
		reason_of_check(&cell->own, &ROW(trail_hop)->culprit, true);
}

static GETTER(get_seen_and_why)
{
	get_seen(row, column, cell);
	if (!ROW(trail_hop)->culprit.obstacles)
		return;
	buf_printf(&cell->own, "%s: ", cell->text);
	cell->text = NULL;
	get_reason(row, column, cell);
}

static GETTER(get_predicted)
{
	const struct hop *hop = ROW(trail_hop)->predicted;

	cell->text = hop ? verdict_name(hop->verdict) : NULL;
	cell->tone = hop ? path_verdict_tone(hop->verdict) : TONE_DIM;
}

static const struct column hop_columns[] = {
	{ DEVICE_KEYS(trail_hop, dev) },
	{ NULL, "NETNS", CELL_TEXT, .get = get_netns },
	{ NULL, "DEVICE", DEVICE_NAME(trail_hop, dev),
	  .depth_at = offsetof(struct trail_hop, depth) },
	{ DEVICE_KIND(trail_hop, dev) },
	{ "depth", NULL, FIELD(trail_hop, depth) },
	{ "predicted", "PREDICTED", CELL_TEXT, .get = get_predicted },
	{ "packets", "PACKETS", CELL_UINT, .get = get_packets },
	{ "segments", NULL, FIELD(trail_hop, seen.segments) },
	{ "verdict", NULL, CELL_TEXT, .get = get_seen },
	{ NULL, "SEEN", CELL_TEXT, .get = get_seen_and_why },
	{ "cause", NULL, CELL_TEXT, .get = get_cause },
	{ "in_pieces", NULL, FIELD(trail_hop, in_pieces) },
	{ "missing", NULL, CELL_TEXTS, .get = get_missing },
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
	const struct departure *departure = &ROW(answer)->outcome.departure;

	cell->sheet = SHEET_OF_ONE(columns, departure->kind > DEPARTURE_BEYOND ? departure : NULL);
}

static GETTER(get_first_end)
{
	cell->sheet = SHEET_OF_ONE(path_end_columns, ROW(answer)->outcome.ends.at);
}

static void word_encrypted(struct buf *out, const struct device *sealer)
{
	buf_printf(
		out,
		"the packet is encrypted for %s and cannot be recognised, so the trail ends there",
		device_label(sealer).text);
}

static void word_device_remark(struct buf *out, enum remark remark, const char *dev)
{
	if (remark == REMARK_VANISHED)
		buf_printf(
			out,
			"the packet left %s whole, and was not seen again; it was dropped, held back, encrypted or taken by a program",
			dev);
	else if (remark == REMARK_OUT_OF_SIGHT)
		buf_printf(out, "the packet left %s whole, for a namespace that cannot be watched",
			   dev);
	else if (remark == REMARK_NOT_UNWRAPPED)
		buf_printf(
			out,
			"the tunnel's packet was delivered locally, having come in by %s, and what it holds was not seen again",
			dev);
	else
		buf_printf(
			out,
			"the segments were fragmented to fit the MTU of %s; later sends fail with EMSGSIZE, once the path MTU is learned",
			dev);
}

static void word_remark(struct buf *out, const struct answer *answer)
{
	const struct comparison *comparison = &answer->outcome.comparison;

	switch (comparison->remark) {
	case REMARK_NONE:
		break;
	case REMARK_SEND_FAILED:
		buf_printf(out, "the send failed with %s (%s)", error_name(answer->send_errno),
			   strerror(answer->send_errno));
		break;
	case REMARK_OVERFLOWED:
		buf_puts(
			out,
			"there were more frames than a capture holds; bridges may form a loop, or net.core.rmem_max is too low for so many segments");
		break;
	case REMARK_MAY_BE_LOST:
		buf_puts(out,
			 "the packet left whole, but a capture cannot show whether it arrives: ");
		reason_of_path(out, &answer->path);
		break;
	case REMARK_DROPPED:
		buf_puts(out,
			 "the packet was not seen beyond the place where it should be dropped");
		if (answer->path.verdict != VERDICT_FAILS)
			break;
		buf_puts(out, ": ");
		reason_of_path(out, &answer->path);
		break;
	case REMARK_SOME_DROPPED:
		buf_puts(out, "only some of its segments came through: ");
		reason_of_path(out, &answer->path);
		break;
	case REMARK_NOWHERE:
		buf_puts(
			out,
			"no device transmitted the packet as it was sent; the next hop may not answer, or it was dropped or encrypted");
		break;
	case REMARK_ENCRYPTED:
		word_encrypted(out, comparison->remarked);
		break;
	default:
		word_device_remark(out, comparison->remark,
				   device_label(comparison->remarked).text);
	}
}

static GETTER(get_remark)
{
	word_remark(&cell->own, row);
}

static GETTER(get_agrees)
{
	cell->flag = ROW(answer)->outcome.comparison.agreement == AGREES;
	cell->null = ROW(answer)->outcome.comparison.agreement == INCOMPARABLE;
}

static GETTER(get_split_netns)
{
	const struct device *dev = ROW(answer)->outcome.comparison.split_at;

	cell->text = dev ? dev->netns->name : NULL;
}

static const struct column remark_columns[] = {
	{ "code", NULL, FIELD(answer_note, code) },
	{ "text", NULL, FIELD(answer_note, text) },
	{ 0 },
};

static const struct column columns[] = {
	{ "verdict", NULL, VERDICT_FIELD(answer, outcome.comparison.verdict) },
	{ "cause", NULL, CAUSE_FIELD(answer, outcome.comparison.cause) },
	{ "split_at", NULL, DEVICE_NAME(answer, outcome.comparison.split_at) },
	{ "split_netns", NULL, CELL_TEXT, .get = get_split_netns },
	{ "reason", NULL, CELL_TEXT, .get = get_remark },
	{ "predicted", NULL, VERDICT_FIELD(answer, path.verdict) },
	{ "agrees", NULL, CELL_BOOL, .get = get_agrees },
	{ "hops", NULL, LIST(answer, outcome.trail, hop_columns) },
	{ "end", NULL, CELL_OBJECT, .get = get_first_end },
	{ "ends", NULL, LIST(answer, outcome.ends, path_end_columns) },
	{ "departure", NULL, CELL_OBJECT, .get = get_departure },
	{ "fix", NULL, FIELD(answer, fix) },
	{ "notes", NULL, LIST(answer, notes, remark_columns) },
	{ "prediction", NULL, OBJECT(answer, path, path_columns) },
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
	note(answer, beyond ? "beyond-prediction" : "departure", xstrdup(buf_str(&text)));
}

static void note_hop(struct answer *answer, const struct trail_hop *hop)
{
	const uint32_t given =
		hop->parent ? hop->parent->seen.segments : answer->path.way.packet.segs;
	const struct label dev = device_label(hop->dev);
	AUTO_BUF(text);

	if (hop->seen.segments < given && hop->seen.segments < answer->path.way.packet.segs)
		note(answer, "segments-missing",
		     xasprintf("%s transmitted only %u of the %u segments in time", dev.text,
			       hop->seen.segments, answer->path.way.packet.segs));
	if (trail_hop_splits(hop) && !hop->culprit.obstacles && !answer->outcome.comparison.cause &&
	    answer->outcome.comparison.verdict != VERDICT_FAILS)
		note(answer, "unexplained",
		     xasprintf(
			     "nothing that gsoctl knows of %s accounts for the split; 'gsoctl trace' shows what the kernel did",
			     dev.text));
	if (hop->sealer) {
		word_encrypted(&text, hop->sealer);
		note(answer, "encrypted", xstrdup(buf_str(&text)));
	}
}

static void note_left_out(struct answer *answer, const struct world *world)
{
	const size_t count = world->left_out.len;

	if (count)
		note(answer, "left-out",
		     xasprintf("%zu network namespace%s could not be watched, such as that of '%s'",
			       count, count == 1 ? "" : "s", world->left_out.at[0].name));
}

static void print_verdict(const struct answer *answer, const struct output *output)
{
	static const char *const agreements[] = {
		[AGREES] = ", as predicted",
		[DISAGREES] = ", against the prediction",
		[INCOMPARABLE] = "",
	};
	const struct comparison *comparison = &answer->outcome.comparison;
	AUTO_BUF(verdict);
	AUTO_BUF(remark);

	buf_puts(&verdict, verdict_name(comparison->verdict));
	if (comparison->split_at)
		buf_printf(&verdict, " at %s", device_label(comparison->split_at).text);
	path_word_packet(&verdict, answer->path.way.packet.types, answer->path.way.packet.segs,
			 answer->path.way.packet.size);
	path_word_extent(&verdict, answer->outcome.ends.at, answer->outcome.ends.len);
	output_line(output, "verdict: %s%s", buf_str(&verdict), agreements[comparison->agreement]);
	word_remark(&remark, answer);
	if (remark.len)
		output_line(output, "reason: %s", buf_str(&remark));
}

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;
	const struct probe_outcome *outcome = &answer->outcome;
	const bool told = answer->outcome.comparison.remark == REMARK_ENCRYPTED;

	if (outcome->trail.len)
		table_print(&SHEET_OF(hop_columns, &outcome->trail), output);
	print_verdict(answer, output);
	path_print_ends(outcome->ends.at, outcome->ends.len, output);
	vec_for_each(each, &answer->notes)
		if (!told || !streq(each->code, "encrypted"))
			output_line(output, "note: %s", each->text);
	vec_for_each(command, &answer->fix)
		output_command(output, "fix: %s", *command);
}

/* A loss that was foreseen shows no pieces, and its fix is that of the prediction. */
static const struct path_fix *fix_of(const struct probe_outcome *outcome, const struct path *path)
{
	const struct comparison *comparison = &outcome->comparison;

	if (comparison->remark == REMARK_MAY_BE_LOST ||
	    (comparison->verdict == VERDICT_FAILS && comparison->agreement == AGREES))
		return &path->fix;
	return &outcome->fix;
}

void probe_write(const struct observation *observation, const struct probe_outcome *outcome,
		 const struct session *session, const struct output *output)
{
	struct answer answer = {
		.path = *observation->path,
		.send_errno = observation->send_errno,
		.outcome = *outcome,
		.fix = path_fix_commands(fix_of(outcome, observation->path)),
	};

	note_departure(&answer, &outcome->departure);
	vec_for_each(hop, &outcome->trail)
		note_hop(&answer, hop);
	note_left_out(&answer, &session->world);
	output_write(output, &(struct result){ columns, &answer, print, session });
	vec_for_each(each, &answer.notes)
		free(each->text);
	vec_free(&answer.notes);
	strings_free(&answer.fix);
}
