// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/probe.h"

#include <errno.h>

#include "output/fix.h"
#include "output/path.h"
#include "output/reason.h"
#include "output/shell_words.h"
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

static GETTER(get_judged)
{
	AUTO_BUF(reason);

	reason_of_hop(&reason, row);
	cell->tone = path_verdict_tone(ROW(hop)->verdict);
	buf_printf(&cell->own, "%s%s%s", verdict_name(ROW(hop)->verdict), reason.len ? ": " : "",
		   buf_str(&reason));
}

static GETTER(get_judged_reason)
{
	reason_of_hop(&cell->own, row);
}

/* Of TCP, where only the SYN was seen. */
static const struct column judged_hop_columns[] = {
	{ DEVICE_KEYS(hop, check.dev) },
	{ NULL, "NETNS", CELL_TEXT, .get = get_netns },
	{ NULL, "DEVICE", DEVICE_NAME(hop, check.dev), .depth_at = offsetof(struct hop, depth) },
	{ DEVICE_KIND(hop, check.dev) },
	{ "depth", NULL, FIELD(hop, depth) },
	{ "predicted", "PREDICTED", CELL_TEXT, .get = get_predicted },
	{ NULL, "JUDGED", CELL_TEXT, .get = get_judged },
	{ SAME_ROW(path_hop_verdict_columns) },
	{ "reason", NULL, CELL_TEXT, .get = get_judged_reason },
	{ 0 },
};

static bool is_tcp(const struct probe *probe)
{
	return packet_is_tcp(&probe->predicted.way.packet);
}

static GETTER(get_hops)
{
	const struct probe *probe = &ROW(answer)->probe;

	cell->sheet =
		SHEET_OF(is_tcp(probe) ? judged_hop_columns : hop_columns, &probe->seen.way.hops);
}

static const char *outcome_name(int errnum)
{
	if (errnum == ECONNREFUSED)
		return "refused";
	return errnum == ETIMEDOUT ? "unanswered" : errnum ? "failed" : "accepted";
}

static GETTER(get_outcome)
{
	cell->text = outcome_name(ROW(probe)->send_errno);
}

static GETTER(get_syn_to)
{
	char text[INET6_ADDRSTRLEN];

	if (ROW(probe)->last_syn)
		buf_puts(&cell->own, address_format(&ROW(probe)->last_syn->to, text));
}

static GETTER(get_syn_port)
{
	cell->null = !ROW(probe)->last_syn;
	cell->uint = cell->null ? 0 : ROW(probe)->last_syn->port;
}

static GETTER(get_connection)
{
	static const struct column columns[] = {
		{ "outcome", NULL, CELL_TEXT, .get = get_outcome },
		{ "to", NULL, CELL_TEXT, .get = get_syn_to },
		{ "dport", NULL, CELL_UINT, .get = get_syn_port },
		{ "size", NULL, FIELD(probe, seen.way.packet.size) },
		{ "segs", NULL, FIELD(probe, seen.way.packet.segs) },
		{ 0 },
	};
	const struct probe *probe = &ROW(answer)->probe;

	cell->sheet = SHEET_OF_ONE(columns, probe);
	cell->absent = !is_tcp(probe);
}

static void print_connection(const struct probe *probe, const struct output *output)
{
	const struct flow *flow = &probe->predicted.way.query.flow;
	const struct sighting *syn = probe->last_syn;
	const char *outcome = outcome_name(probe->send_errno);
	char address[INET6_ADDRSTRLEN];
	AUTO_BUF(text);

	buf_puts(&text, syn ? "the SYN took this way" : "no SYN that could be followed");
	if (syn && (!address_equal(&syn->to, &flow->to) || syn->port != flow->port))
		buf_printf(&text, ", translated to %s port %u", address_format(&syn->to, address),
			   syn->port);
	if (streq(outcome, "failed"))
		buf_printf(&text, "; the connection failed (%s)", strerror(probe->send_errno));
	else
		buf_printf(&text, "; the connection was %s", outcome);
	output_line(output, "seen: %s", buf_str(&text));
	if (syn)
		output_line(output, "judged: a full-size packet along that way; no data was sent");
}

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
		if (is_tcp(probe) && (probe->seen.verdict == VERDICT_UNKNOWN ||
				      probe->seen.verdict == VERDICT_FAILS))
			reason_of_path(out, &probe->seen);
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
	{ "connection", NULL, CELL_OBJECT, .get = get_connection },
	{ "hops", NULL, CELL_LIST, .get = get_hops },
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

static void note_tcp(struct answer *answer, const struct path_query *query)
{
	char address[INET6_ADDRSTRLEN];
	AUTO_BUF(command);

	shell_words_start_in(&command, "probe", query->netns);
	buf_printf(&command, " --to %s --proto tcp --dport ",
		   address_format(&query->flow.to, address));
	if (answer->probe.tcp_port)
		buf_printf(&command, "%u", answer->probe.tcp_port);
	else
		buf_puts(&command, "PORT");
	note(answer, "tcp-may-differ",
	     xasprintf("a rule may send TCP another way; see '%s'", buf_str(&command)));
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
		table_print(&SHEET_OF(is_tcp(probe) ? judged_hop_columns : hop_columns,
				      &seen->way.hops),
			    output);
	if (is_tcp(probe))
		print_connection(probe, output);
	path_word_verdict(&verdict, seen);
	output_line(output, "verdict: %s%s%s", verdict_name(seen->verdict), buf_str(&verdict),
		    probe->tcp_may_differ && probe->agreement != DISAGREES
			    ? ", for UDP only"
			    : agreements[probe->agreement]);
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
	    (!is_tcp(probe) && probe->seen.verdict == VERDICT_FAILS && probe->agreement == AGREES))
		answer.probe.seen.fix = probe->predicted.fix;
	note_departure(&answer, &probe->departure);
	vec_for_each(hop, &probe->seen.way.hops)
		if (hop->seen)
			note_hop(&answer, hop);
	if (probe->tcp_may_differ)
		note_tcp(&answer, &probe->predicted.way.query);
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
