// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/hash.h"
#include "cli/source.h"
#include "model/advice/fix.h"
#include "model/advice/path.h"
#include "model/features/feature.h"
#include "output/path.h"
#include "output/reason.h"
#include "session/session.h"

static const struct cli_option opt_brief = {
	.name = "brief",
	.help = "one row a device, for the types that real traffic uses",
};

/* TCP and UDP, and TCP inside a VXLAN or Geneve tunnel. */
#define BRIEF_TYPES                                                                \
	(BIT(GSO_TCPV4) | BIT(GSO_TCPV6) | BIT(GSO_UDP_L4) | BIT(GSO_UDP_TUNNEL) | \
	 BIT(GSO_UDP_TUNNEL_CSUM))

static command_fn run;

const struct command cmd_gso = {
	.run = run,
	.name = "gso",
	.usage = "[SELECTOR [TYPE,...]]",
	.summary = "Show, for each gso type, a device's own offload and the verdict of its stack",
	.details =
		"The verdict is that of 'gsoctl path DEV', which also gives the fix: it is for the "
		"largest packet that a sender builds, as if the stack were up. Types that never "
		"travel alone are judged on top of TCPV4, and FRAGLIST on top of UDP_L4. With "
		"--brief, a tunnel's type is '-' for a device that leads into a tunnel already.",
	.examples =
		WORDS("gso --brief", "gso mv0", "gso eth0 UDP_L4,PARTIAL", "gso -j kind:tunnel"),
	.options = OPTIONS(&opt_brief, &opt_exact, SOURCE_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_GSO_TYPE,
};

/* A type that this kernel has a feature for, and what becomes of it on one device. */
struct type_row {
	const char *type, *feature;
	int bit;
	gso_set packet;
	struct strings packet_names;
	enum gso_role role;
	bool is_named; /* on the command line */

	const struct device *dev;
	bool here;
	bool nested; /* the packet would be a tunnel inside a tunnel, which is not real traffic */
	struct path_summary summary;
	const struct device *split_at;
};

struct type_rows VEC(struct type_row);

/* One device is judged at a time, which keeps memory flat, however many there are. */
struct device_row {
	const struct device *dev;
	struct type_rows types;
};

struct answer {
	const struct devices *devices;
	struct path_judge *judge;
	struct device_row *current;
	struct hash *tunnelling; /* what leads_into_tunnel() has found, by device */
};

/* Improves on @err if @word names the feature of a type. */
static int hint_at_type(const struct catalog *catalog, const char *word, struct error *err)
{
	struct feature feature;
	struct error ignored;

	if (feature_resolve(catalog, word, &feature, &ignored))
		return -1;
	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		if (known_of(catalog, feature.main) & gso_types[type].feature)
			return fail(err, STATUS_USAGE, "'%.80s' is a feature; its gso type is %s",
				    word, gso_types[type].name);
	return fail(err, STATUS_USAGE, "'%.80s' is no gso type, but a feature for get or explain",
		    word);
}

static int read_types(const struct invocation *inv, const struct catalog *catalog, gso_set *types,
		      struct error *err)
{
	struct feature feature;

	for (size_t i = 1; i < inv->operands.len; i++) {
		gso_set more;

		if (gso_types_parse(inv->operands.at[i], &more, err))
			return hint_at_type(catalog, inv->operands.at[i], err);
		*types |= more;
	}
	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		if ((*types & BIT(type)) &&
		    feature_resolve(catalog, gso_types[type].name, &feature, err))
			return -1;
	return 0;
}

static struct type_rows list_types(const struct catalog *catalog, gso_set named, bool brief)
{
	const gso_set types = named ?: brief ? BRIEF_TYPES : ~(gso_set)0;
	struct type_rows rows = { 0 };
	struct featset listed = { 0 };

	for (int type = 0; type < GSO_TYPE_COUNT; type++) {
		const int bit = gso_type_feature(catalog, type);
		const gso_set packet = packet_complete_types(BIT(type), false);

		if (!(types & BIT(type)))
			continue;
		/* The inner fixed IP ID shares the outer one's feature, and few kernels have it. */
		if (bit == NO_FEATURE || (!named && featset_has(listed, bit)))
			continue;
		featset_put(&listed, bit, true);
		vec_push(&rows,
			 (struct type_row){ gso_types[type].name, catalog->name[bit], bit, packet,
					    .packet_names = gso_type_names(packet),
					    .role = gso_types[type].role, .is_named = named });
	}
	return rows;
}

static void device_row_free(struct device_row *row)
{
	vec_for_each(type, &row->types)
		strings_free(&type->packet_names);
	vec_free(&row->types);
}

/* A snapshot's devices may form a loop, or stand on each other without end. */
static bool leads_into_tunnel(struct hash *found, const struct device *dev, unsigned int depth)
{
	const bool *known = hash_find(found, &dev);

	if (known)
		return *known;
	if (dev->kind->ops->has_underlay || !dev->lowers.len || depth > STACK_DEPTH_MAX)
		return dev->kind->ops->has_underlay;
	*(bool *)hash_add(found, &dev) = false;
	vec_for_each(lower, &dev->lowers)
		if (leads_into_tunnel(found, *lower, depth + 1))
			return *(bool *)hash_find(found, &dev) = true;
	return false;
}

static const void *judge_device(const void *rows, size_t index)
{
	const struct answer *answer = rows;
	struct device *dev = answer->devices->at[index];
	const bool tunnels = leads_into_tunnel(answer->tunnelling, dev, 0);

	answer->current->dev = dev;
	vec_for_each(type, &answer->current->types) {
		type->dev = dev;
		type->here = featset_has(dev->features.active, type->bit);
		type->nested = tunnels && type->role == GSO_ROLE_TUNNEL;
		type->summary = path_judge(answer->judge, dev, type->packet);
		type->split_at =
			type->summary.verdict == VERDICT_SPLIT ? type->summary.trouble.dev : NULL;
	}
	return answer->current;
}

static GETTER(get_state)
{
	cell->text =
		device_state_text(ROW(type_row)->dev, featset_of(ROW(type_row)->bit), &cell->tone);
}

static GETTER(get_outcome)
{
	const struct path_summary *summary = &ROW(type_row)->summary;

	cell->tone = path_verdict_tone(summary->verdict);
	buf_puts(&cell->own, verdict_name(summary->verdict));
	if (summary->trouble.dev) {
		buf_puts(&cell->own, summary->verdict == VERDICT_MIXED ? ", as at " : " at ");
		buf_puts(&cell->own, device_label(summary->trouble.dev).text);
		buf_puts(&cell->own, ": ");
		reason_of_check(&cell->own, &summary->trouble, false);
		if (standby_able_port(&summary->trouble))
			reason_of_inability(&cell->own, &summary->trouble);
	}
	if (summary->verdict == VERDICT_WHOLE && summary->advertised)
		buf_puts(&cell->own, ", as advertised");
	if (summary->verdict == VERDICT_WHOLE && ROW(type_row)->role == GSO_ROLE_MARKER)
		buf_puts(&cell->own, ": this type itself never causes a split");
	if (summary->verdict != VERDICT_WHOLE && ROW(type_row)->nested)
		buf_puts(&cell->own, " (a tunnel inside a tunnel)");
	if (summary->guessed)
		buf_puts(&cell->own, " (a guess from the kernel's release)");
}

static const struct column type_columns[] = {
	{ "type", "GSO_TYPE", FIELD(type_row, type) },
	{ "feature", "FEATURE", FIELD(type_row, feature) },
	{ "here", NULL, FIELD(type_row, here) },
	{ NULL, "HERE", CELL_TEXT, .get = get_state },
	{ "packet", NULL, FIELD(type_row, packet_names) },
	{ "verdict", NULL, VERDICT_FIELD(type_row, summary.verdict) },
	{ "cause", NULL, CAUSE_FIELD(type_row, summary.cause) },
	{ "guessed", NULL, FIELD(type_row, summary.guessed) },
	{ "nested", NULL, FIELD(type_row, nested) },
	{ "split_at", NULL, DEVICE_NAME(type_row, split_at) },
	{ NULL, "THROUGH THE STACK", CELL_TEXT, .get = get_outcome },
	{ 0 },
};

static GETTER(get_devices)
{
	static const struct column device_columns[] = {
		{ DEVICE_KEYS(device_row, dev) },
		{ DEVICE_KIND(device_row, dev) },
		{ "types", NULL, LIST(device_row, types, type_columns) },
		{ 0 },
	};

	cell->sheet = (struct sheet){ device_columns, row, ROW(answer)->devices->len,
				      .row_at = judge_device };
}

static const struct column columns[] = {
	{ "devices", NULL, CELL_LIST, .get = get_devices },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	const size_t count = ROW(answer)->devices->len;

	for (size_t i = 0; i < count; i++) {
		const struct device_row *device = judge_device(row, i);

		if (i)
			putc('\n', output->stream);
		if (count > 1)
			output_line(output, "%s: %s", device_label(device->dev).text,
				    device->dev->link.kind);
		table_print(&SHEET_OF(type_columns, &device->types), output);
	}
}

static GETTER(get_brief_verdict)
{
	const struct type_row *type = &ROW(device_row)->types.at[column->argument];
	const struct path_summary *summary = &type->summary;

	cell->null = type->nested && !type->is_named;
	if (cell->null)
		return;
	cell->tone = path_verdict_tone(summary->verdict);
	buf_printf(&cell->own, "%s%s", verdict_name(summary->verdict),
		   summary->guessed ? " (a guess)" : "");
}

static void print_brief(const void *row, const struct output *output)
{
	const struct type_rows *types = &ROW(answer)->current->types;
	struct VEC(struct column) table = { 0 };

	vec_push(&table, (struct column){ DEVICE_LABEL(device_row, dev) });
	vec_push(&table, (struct column){ DEVICE_KIND(device_row, dev) });
	for (size_t i = 0; i < types->len; i++)
		vec_push(&table, (struct column){ NULL, types->at[i].type, CELL_TEXT,
						  get_brief_verdict, .argument = i });
	vec_push(&table, (struct column){ 0 });
	table_print(
		&(struct sheet){ table.at, row, ROW(answer)->devices->len, .row_at = judge_device },
		output);
	vec_free(&table);
}

static int run(const struct invocation *inv, struct error *err)
{
	const bool brief = opt_given(inv, &opt_brief);
	CLEANUP(device_row_free) struct device_row current = { 0 };
	AUTO_SESSION(session);
	AUTO_DEVICES(devices);
	CLEANUP(path_judge_free) struct path_judge judge = { 0 };
	CLEANUP(hash_free)
	struct hash tunnelling = { .key_size = sizeof(void *), .value_size = sizeof(bool) };
	struct answer answer = { &devices, &judge, &current, &tunnelling };
	gso_set named = 0;

	if (source_open(&session, inv, err) || session_refuse_excerpt(&session, err))
		return -1;
	if (read_types(inv, &session.world.catalog, &named, err))
		return source_hint_at_selector(&session, inv, err);
	if (session_select(&session, invocation_operand(inv, 0, NULL), TOPIC_UNDERLAYS, &devices,
			   err))
		return -1;
	current.types = list_types(&session.world.catalog, named, brief);
	output_write(&inv->output,
		     &(struct result){ columns, &answer, brief ? print_brief : print, &session });
	return STATUS_OK;
}
