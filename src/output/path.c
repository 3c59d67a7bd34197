// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/path.h"

#include "model/advice/steering.h"
#include "output/device.h"
#include "output/fix.h"
#include "output/reason.h"
#include "output/result.h"
#include "output/shell_words.h"

enum tone path_verdict_tone(enum verdict verdict)
{
	if (verdict == VERDICT_WHOLE)
		return TONE_GOOD;
	return verdict == VERDICT_MIXED || verdict == VERDICT_UNKNOWN ? TONE_DOUBT : TONE_BAD;
}

GETTER(path_get_verdict)
{
	cell->text = verdict_name(MEMBER(enum verdict));
}

GETTER(path_get_cause)
{
	cell->text = verdict_cause_name(MEMBER(enum verdict_cause));
}

GETTER(path_get_types)
{
	cell->own_texts = gso_type_names(MEMBER(gso_set));
	if (!cell->own_texts.len)
		cell->text = "-";
}

static GETTER(get_missing)
{
	cell->own_texts = known_names_of(ROW(hop)->check.off);
}

static GETTER(get_hop_cause)
{
	cell->text = verdict_cause_name(xmit_check_cause(&ROW(hop)->check));
}

static GETTER(get_hop_reason)
{
	reason_of_hop(&cell->own, row);
}

static void word_reach(struct buf *out, const struct reach *reach)
{
	static const char *const texts[] = {
		[REACH_SOCKET] = "socket",
		[REACH_ARRIVAL] = ", on arrival",
		[REACH_LOWER] = "the device above",
		[REACH_PORT] = "a port",
		[REACH_ACTIVE_PORT] = "the active port",
		[REACH_REMOTE] = "remote ",
		[REACH_ROUTING] = ", then routing",
		[REACH_REDIRECT] = ", by a tc redirect",
		[REACH_HANDED_BACK] = ", which hands it back",
		[REACH_KNOWN_PORT] = ", by its table",
		[REACH_FLOODED_PORT] = ", by flooding",
		[REACH_UNLEARNED_PORT] = ", not yet learned",
		[REACH_POSSIBLE_PORT] = ", possibly",
	};
	char address[INET6_ADDRSTRLEN];

	if (*texts[reach->how] == ',')
		buf_puts(out, reach->via->name);
	buf_puts(out, texts[reach->how]);
	if (reach->how == REACH_REMOTE)
		buf_puts(out, address_format(&reach->address, address));
}

static GETTER(get_reach)
{
	word_reach(&cell->own, &ROW(hop)->reach);
}

static GETTER(get_end_kind)
{
	static const char *const arrivals[] = {
		[END_NIC] = "nic", [END_OWNER] = "owner", [END_LOCAL] = "local"
	};
	const enum ending ending = ROW(end)->ending;

	if (ending < ARRAY_SIZE(arrivals))
		cell->text = arrivals[ending];
	else
		cell->text = ending_is_drop(ending) ? "dropped" : "unknown";
}

static GETTER(get_end_netns)
{
	cell->text = ROW(end)->netns->name;
}

static GETTER(get_end_reason)
{
	cell->text = ending_is_blind(ROW(end)->ending) ? reason_of_ending(ROW(end)->ending) : NULL;
}

static const struct column end_columns[] = {
	{ "kind", NULL, CELL_TEXT, .get = get_end_kind },
	{ "name", NULL, DEVICE_NAME(end, dev) },
	{ "netns", NULL, CELL_TEXT, .get = get_end_netns },
	{ "reason", NULL, CELL_TEXT, .get = get_end_reason },
	{ 0 },
};

static GETTER(get_first_end)
{
	cell->sheet = SHEET_OF_ONE(end_columns, ROW(path)->ends.at);
}

static GETTER(get_split_netns)
{
	cell->text = ROW(path)->split_at ? ROW(path)->split_at->netns->name : NULL;
}

const struct column path_hop_verdict_columns[] = {
	{ "verdict", NULL, VERDICT_FIELD(hop, verdict) },
	{ "cause", NULL, CELL_TEXT, .get = get_hop_cause },
	{ "in_pieces", NULL, FIELD(hop, in_pieces) },
	{ "missing", NULL, CELL_TEXTS, .get = get_missing },
	{ 0 },
};

static const struct column hop_columns[] = {
	{ DEVICE_KEYS(hop, check.dev) },
	{ DEVICE_KIND(hop, check.dev) },
	{ "depth", NULL, FIELD(hop, depth) },
	{ "reached_by", NULL, CELL_TEXT, .get = get_reach },
	{ "gso_type", NULL, TYPES_FIELD(hop, check.packet.types) },
	{ SAME_ROW(path_hop_verdict_columns) },
	{ "reason", NULL, CELL_TEXT, .get = get_hop_reason },
	{ 0 },
};

static GETTER(get_gro_mode)
{
	cell->text = gro_mode_name(ROW(gro_point)->mode);
}

static GETTER(get_gro_reason)
{
	const struct gro_point *point = row;

	if (point->role != GRO_UNWRAPS)
		cell->text = reason_of_ending(point->ending);
	else if (point->joins)
		cell->text = "it joins the packets that the card has merged";
	else
		cell->text = "passed on as the card has left it";
}

static const struct column point_columns[] = {
	{ DEVICE_KEYS(gro_point, dev) },
	{ "mode", NULL, CELL_TEXT, .get = get_gro_mode },
	{ "reason", NULL, CELL_TEXT, .get = get_gro_reason },
	{ 0 },
};

static GETTER(get_first_point)
{
	static const struct column columns[] = {
		{ "device", NULL, DEVICE_NAME(gro_point, dev) },
		{ "mode", NULL, CELL_TEXT, .get = get_gro_mode },
		{ 0 },
	};

	cell->sheet = SHEET_OF_ONE(columns, gro_first(&ROW(path)->way.merges));
}

static GETTER(get_gro)
{
	static const struct column columns[] = {
		{ "first", NULL, CELL_MEMBERS, .get = get_first_point },
		{ "devices", NULL, LIST(path, way.merges, point_columns) },
		{ 0 },
	};

	cell->sheet = SHEET_OF_ONE(columns, ROW(path)->way.merges.len ? row : NULL);
}

static GETTER(get_reason)
{
	reason_of_path(&cell->own, row);
}

static GETTER(get_fix)
{
	cell->own_texts = path_fix_commands(&ROW(path)->fix);
}

static GETTER(get_caveats)
{
	cell->own_texts = note_caveats(&ROW(path)->way.notes);
}

static GETTER(get_by_routes)
{
	cell->flag = steering_is_unread(&ROW(path)->way);
	cell->absent = !cell->flag;
}

/* A connection needs one, even if what steers it asks for none. */
#define ANY_TCP_PORT 80

/* The command that shows where the packet goes, if something may steer it. */
static void spell_check(struct buf *out, const struct way *way)
{
	const struct note *note = steering_find(way);
	const struct path_query *query = &way->query;
	char address[INET6_ADDRSTRLEN];
	struct flow flow = query->flow;

	if (!note || !flow.to.family)
		return;
	if (!note->steering.wrapped) {
		flow.protocol = note->steering.protocol ?: flow.protocol;
		flow.port = flow.port ?: note->steering.port;
	}
	/* Nothing here can send what arrives from outside. */
	if (query->ingress)
		buf_puts(out, "gsoctl -A trace");
	else
		shell_words_start_in(out, "probe", path_query_netns(query));
	buf_printf(out, " --to %s", address_format(&flow.to, address));
	if (!query->ingress && flow.protocol == IPPROTO_TCP) {
		buf_puts(out, " --proto tcp");
		flow.port = flow.port ?: ANY_TCP_PORT;
	}
	if (flow.port)
		buf_printf(out, " --dport %u", flow.port);
	if (query->ingress)
		return;
	if (flow.from.family)
		buf_printf(out, " --source %s", address_format(&flow.from, address));
	if (flow.source_port)
		buf_printf(out, " --sport %u", flow.source_port);
	if (flow.has_mark)
		buf_printf(out, " --mark %#x", flow.mark);
}

static GETTER(get_check)
{
	spell_check(&cell->own, &ROW(path)->way);
	cell->absent = !cell->own.len;
}

const struct column path_verdict_columns[] = {
	{ "verdict", NULL, VERDICT_FIELD(path, verdict) },
	{ "cause", NULL, CAUSE_FIELD(path, cause) },
	{ "split_at", NULL, DEVICE_NAME(path, split_at) },
	{ "split_netns", NULL, CELL_TEXT, .get = get_split_netns },
	{ 0 },
};

const struct column path_end_and_fix_columns[] = {
	{ "end", NULL, CELL_OBJECT, .get = get_first_end },
	{ "ends", NULL, LIST(path, ends, end_columns) },
	{ "fix", NULL, CELL_TEXTS, .get = get_fix },
	{ 0 },
};

const struct column path_columns[] = {
	{ SAME_ROW(path_verdict_columns) },
	{ "reason", NULL, CELL_TEXT, .get = get_reason },
	{ "by_routes_alone", NULL, CELL_BOOL, .get = get_by_routes },
	{ "check", NULL, CELL_TEXT, .get = get_check },
	{ "packet", NULL, TYPES_FIELD(path, way.packet.types) },
	{ "size", NULL, FIELD(path, way.packet.size) },
	{ "segs", NULL, FIELD(path, way.packet.segs) },
	{ "gro", NULL, CELL_OBJECT, .get = get_gro },
	{ "hops", NULL, LIST(path, way.hops, hop_columns) },
	{ SAME_ROW(path_end_and_fix_columns) },
	{ "caveats", NULL, CELL_TEXTS, .get = get_caveats },
	{ "notes", NULL, LIST(path, way.notes, note_columns) },
	{ 0 },
};

/* The table has the points of GRO, and then the hops. */
struct line {
	const struct device *dev;
	gso_set types;
	uint32_t depth;
	const struct gro_point *point;
	const struct hop *hop;
};

static void word_point(struct cell *cell, const struct gro_point *point)
{
	const enum verdict verdict = verdict_of(0, point->ending);

	cell->tone = point->role == GRO_DECIDES ? path_verdict_tone(verdict) : TONE_DIM;
	if (point->role == GRO_UNWRAPS)
		buf_puts(&cell->own, point->joins ? "unwrapped, and merged further" : "unwrapped");
	else if (point->ending)
		buf_printf(&cell->own, "%s: %s", verdict_name(verdict),
			   reason_of_ending(point->ending));
	else
		buf_printf(&cell->own, "merged %s (%s GRO)",
			   point->role == GRO_TOO_LATE ? "only here" : "on arrival",
			   gro_mode_name(point->mode));
}

static void word_hop(struct cell *cell, const struct hop *hop)
{
	const bool pieces = hop->in_pieces && hop->verdict == VERDICT_SPLIT;
	AUTO_BUF(reason);

	reason_of_hop(&reason, hop);
	cell->tone = pieces ? TONE_DIM : path_verdict_tone(hop->verdict);
	if (!pieces)
		buf_puts(&cell->own, verdict_name(hop->verdict));
	if (reason.len)
		buf_join(&cell->own, hop->verdict == VERDICT_WHOLE ? ", " : ": ", reason.data);
}

static GETTER(get_packet)
{
	if (ROW(line)->hop)
		word_hop(cell, ROW(line)->hop);
	else
		word_point(cell, ROW(line)->point);
}

static GETTER(get_line_netns)
{
	buf_puts(&cell->own, netns_text(ROW(line)->dev->netns).text);
}

static GETTER(get_line_reach)
{
	if (ROW(line)->hop)
		word_reach(&cell->own, &ROW(line)->hop->reach);
	else if (ROW(line)->point->role == GRO_TOO_LATE)
		cell->text = "its peer";
	else
		cell->text = "arrival";
}

static gso_set types_at(const struct path *path, const struct gro_point *point)
{
	struct packet packet = { .types = path->way.packet.types };

	if (point->role == GRO_UNWRAPS)
		return path->way.hops.len || path->verdict == VERDICT_WHOLE ? packet.types : 0;
	gro_build(&packet, point->mode);
	return point->mode == GRO_NONE ? 0 : packet.types;
}

static void print_table(const struct path *path, const struct output *output)
{
	static const struct column columns[] = {
		{ DEVICE_LABEL(line, dev), .depth_at = offsetof(struct line, depth) },
		{ DEVICE_KIND(line, dev) },
		{ NULL, "GSO_TYPE", TYPES_FIELD(line, types) },
		{ NULL, "PACKET", CELL_TEXT, .get = get_packet },
		{ 0 },
	};
	static const struct column following[] = {
		{ NULL, "NETNS", CELL_TEXT, .get = get_line_netns },
		{ NULL, "DEVICE", DEVICE_NAME(line, dev),
		  .depth_at = offsetof(struct line, depth) },
		{ DEVICE_KIND(line, dev) },
		{ NULL, "REACHED BY", CELL_TEXT, .get = get_line_reach },
		{ NULL, "GSO_TYPE", TYPES_FIELD(line, types) },
		{ NULL, "PACKET", CELL_TEXT, .get = get_packet },
		{ 0 },
	};
	struct VEC(struct line) lines = { 0 };

	vec_for_each(point, &path->way.merges)
		vec_push(&lines,
			 (struct line){ point->dev, types_at(path, point), .point = point });
	vec_for_each(hop, &path->way.hops)
		vec_push(&lines, (struct line){ hop->check.dev, hop->check.packet.types, hop->depth,
						.hop = hop });
	if (lines.len)
		table_print(
			&SHEET_OF(path_query_is_about_stack(&path->way.query) ? columns : following,
				  &lines),
			output);
	vec_free(&lines);
}

void path_print_fix(const struct path *path, const struct output *output)
{
	CLEANUP(strings_free) struct strings commands = path_fix_commands(&path->fix);

	vec_for_each(command, &commands)
		output_command(output, "fix: %s", *command);
}

static bool may_filter(const struct netns *ns)
{
	return ns->routing.has_netfilter || ns->routing.netfilter_unread;
}

/* Rules that only filter are not read. */
static bool may_meet_firewall(const struct way *way, const struct end *end)
{
	for (const struct hop *hop = way_hop(way, end->hop); hop; hop = way_hop(way, hop->parent))
		if (may_filter(hop->check.dev->netns))
			return true;
	return may_filter(end->netns);
}

static void print_ends(const struct path *path, bool is_predicted, const struct output *output)
{
	static const char *const texts[] = {
		[END_NIC] = "leaves the machine through",
		[END_OWNER] = "is read by the program behind",
		[END_LOCAL] = "is delivered locally, having come in by",
	};
	const char *subject =
		is_predicted && steering_is_possible(&path->way) ? "by its route, it" : "it";

	vec_for_each(end, &path->ends) {
		if (end->ending < ARRAY_SIZE(texts))
			output_line(output, "end: %s %s %s%s", subject, texts[end->ending],
				    device_label(end->dev).text,
				    is_predicted && may_meet_firewall(&path->way, end)
					    ? ", unless a firewall drops it"
					    : "");
		else if (ending_is_drop(end->ending) && end->dev && path->ends.len > 1)
			output_line(output, "end: %s is dropped at %s", subject,
				    device_label(end->dev).text);
	}
}

void path_print_ends(const struct path *path, const struct output *output)
{
	print_ends(path, false, output);
}

/* Other hops may settle the verdict, and leave open whether the packet arrives. */
static void print_blind_ends(const struct path *path, const struct output *output)
{
	vec_for_each(end, &path->ends) {
		const bool is_reason = path->verdict == VERDICT_UNKNOWN &&
				       !steering_find(&path->way) &&
				       end->dev == path->way.branches.trouble.dev &&
				       end->ending == path->way.branches.trouble.ending;

		if (ending_is_blind(end->ending) && end->dev && !is_reason)
			output_line(output, "end: unknown at %s: %s", device_label(end->dev).text,
				    reason_of_ending(end->ending));
	}
}

static void print_inability(const struct path *path, const struct output *output)
{
	AUTO_BUF(text);

	reason_of_inability(&text, &path->way.branches.trouble);
	if (text.len)
		output_line(output, "note: %s", buf_str(&text));
}

static const char *protocol_name(gso_set types)
{
	if (packet_types_are_tcp(types))
		return "TCP";
	if (types & (BIT(GSO_UDP_L4) | BIT(GSO_UDP)))
		return "UDP";
	return types & BIT(GSO_SCTP) ? "SCTP" : types & BIT(GSO_FCOE) ? "FCoE" : "IP";
}

void path_word_verdict(struct buf *out, const struct path *path)
{
	const struct packet *packet = &path->way.packet;
	size_t short_ends = 0;

	if (path->split_at)
		buf_printf(out, " at %s", device_label(path->split_at).text);
	buf_printf(out, " (%s", protocol_name(packet->types));
	if (path->verdict == VERDICT_UNMERGED)
		buf_printf(out, " %s", reason_name_singles(packet->types));
	else
		buf_printf(out, ", %u segment%s", packet->segs, packet->segs == 1 ? "" : "s");
	buf_printf(out, " of %u bytes)", packet->size);
	vec_for_each(end, &path->ends)
		if (end->ending == END_CONTINUES && !short_ends++)
			buf_printf(out, ", as far as %s", device_label(end->dev).text);
	if (short_ends > 1)
		buf_printf(out, " and %zu more", short_ends - 1);
	if (steering_is_unread(&path->way))
		buf_puts(out, ", by the routes alone");
}

void path_print(const void *row, const struct output *output)
{
	const struct path *path = row;
	CLEANUP(strings_free) struct strings caveats = note_caveats(&path->way.notes);
	AUTO_BUF(reason);
	AUTO_BUF(verdict);
	AUTO_BUF(check);

	print_table(path, output);
	reason_of_path(&reason, path);
	if (path->verdict == VERDICT_UNKNOWN)
		buf_printf(&verdict, ": %s", buf_str(&reason));
	path_word_verdict(&verdict, path);
	output_line(output, "verdict: %s%s", verdict_name(path->verdict), buf_str(&verdict));
	spell_check(&check, &path->way);
	if (check.len)
		output_command(output, "check: %s", buf_str(&check));
	/* A drop on receipt shows in no hop, so the table does not account for it. */
	if (path->verdict != VERDICT_UNKNOWN &&
	    (ending_is_drop(path->way.branches.trouble.ending) ||
	     (path->way.branches.dropped && !path->way.hops.len)))
		output_line(output, "reason: %s", buf_str(&reason));
	if (!path_query_is_about_stack(&path->way.query)) {
		print_ends(path, true, output);
		print_blind_ends(path, output);
	}
	print_inability(path, output);
	vec_for_each(caveat, &caveats)
		output_line(output, "note: %s", *caveat);
	path_print_fix(path, output);
}
