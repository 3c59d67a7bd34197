// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"
#include "cli/source.h"
#include "formats/json_write.h"
#include "model/features/feature.h"
#include "model/features/finding.h"
#include "output/device.h"
#include "session/session.h"

static const struct cli_option opt_all = {
	.name = "all",
	.letter = 'a',
	.help = "list every feature",
};

static const struct cli_option opt_columns = {
	.name = "columns",
	.letter = 'o',
	.value = "[+]NAME,...",
	.kind = WORD_FEATURE,
	.help = "features, limits, kind, mtu, driver, peer or active; + adds to the usual ones",
};

static command_fn run;

const struct command cmd_show = {
	.run = run,
	.name = "show",
	.usage = "[SELECTOR [FEATURE...]]",
	.summary = "Show devices and their offloads, uppers over lowers",
	.examples = WORDS("show", "show kind:tunnel tso uso", "show eth0 --all", "-j show bond0",
			  "show bond0 gso_max_size tso_max_size", "show -o driver,active,tso"),
	.options = OPTIONS(&opt_all, &opt_columns, &opt_exact, SOURCE_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_FEATURE,
};

enum attribute {
	ATTRIBUTE_NONE,
	ATTRIBUTE_KIND,
	ATTRIBUTE_MTU,
	ATTRIBUTE_DRIVER,
	ATTRIBUTE_PEER,
	ATTRIBUTE_ACTIVE,
	ATTRIBUTE_COUNT
};

struct shown_column {
	const char *heading;
	struct featset main;
	enum limit limit;	  /* in its place */
	enum attribute attribute; /* likewise */
};

struct answer {
	const struct world *world;
	struct devices devices;
	struct featset shown;			 /* in JSON, and with --all */
	limit_set limits;			 /* with --all */
	struct VEC(struct shown_column) columns; /* in the tree */
	char *words;				 /* of -o, which headings point into */
	uint32_t attributes;			 /* those among the columns */
	struct featset named;			 /* the features that were named one by one */
	struct featset summed;			 /* the two families, if TSO was named as a whole */
	bool usual;				 /* the headline's columns are there */
};

struct line {
	const struct device *dev;
	uint32_t depth;
	int bit;	  /* with --all */
	enum limit limit; /* in its place */
	const struct answer *answer;
};

struct lines VEC(struct line);

static const struct {
	const char *heading;
	known_set main;
} headline[] = {
	{ "USO", F(USO) },
	{ "TSO", F(TSO) | F(TSO6) },
	{ "GRO", F(GRO) },
	{ "GRO-LIST", F(GRO_LIST) },
	{ "GRO-FWD", F(GRO_FORWARDING) },
	{ "GSO-PARTIAL", F(GSO_PARTIAL) },
};

/* The column's argument is an offset in struct link. */
static GETTER(get_link_number)
{
	const struct link *link = &ROW(line)->dev->link;

	cell->uint = *(const uint32_t *)((const char *)link + column->argument);
	cell->null = link->limits_assumed;
}

#define LINK_NUMBER(member) CELL_UINT, get_link_number, .argument = offsetof(struct link, member)

static GETTER(get_limit)
{
	limits_fill_cell(cell, row, (enum limit)column->argument);
}

#define LIMIT(key, limit) key, NULL, CELL_UINT, get_limit, .argument = (limit)

static const struct column limits_columns[] = {
	{ LIMIT("gso_max_size", LIMIT_GSO_MAX_SIZE) },
	{ LIMIT("gso_ipv4_max_size", LIMIT_GSO_IPV4_MAX_SIZE) },
	{ LIMIT("gso_max_segs", LIMIT_GSO_MAX_SEGS) },
	{ LIMIT("gro_max_size", LIMIT_GRO_MAX_SIZE) },
	{ LIMIT("gro_ipv4_max_size", LIMIT_GRO_IPV4_MAX_SIZE) },
	{ LIMIT("tso_max_size", LIMIT_TSO_MAX_SIZE) },
	{ LIMIT("tso_max_segs", LIMIT_TSO_MAX_SEGS) },
	{ 0 },
};

static GETTER(get_limits)
{
	cell->sheet = SHEET_OF_ONE(limits_columns, &ROW(line)->dev->link);
}

static void describe_limit(const struct device *dev, enum limit limit, struct cell *cell)
{
	limits_fill_cell(cell, &dev->link, limit);
	if (!cell->null)
		buf_printf(&cell->own, "%u", limit_get(&dev->link, limit));
}

static GETTER(get_lowers)
{
	vec_for_each(lower, &ROW(line)->dev->lowers)
		vec_push(&cell->own_texts, xstrdup((*lower)->name));
}

static const void *line_at(const void *answer, size_t index)
{
	static struct line line;

	line = (struct line){ ((const struct answer *)answer)->devices.at[index],
			      .answer = answer };
	return &line;
}

/* These are most of a document, and neighbours are mostly alike, so the last ones are kept. */
static GETTER(get_features)
{
	static char text[FEATURES_MAX * (FEATURE_NAME_SIZE + 64)];
	static struct feature_state last;
	const struct device *dev = ROW(line)->dev;
	struct jw jw = { 0 };

	cell->text = text;
	if (*text && feature_state_equal(&last, &dev->features))
		return;
	last = dev->features;
	jw.stream = fmemopen(text, sizeof(text), "w");
	if (!jw.stream)
		fatal_out_of_memory();
	jw_object(&jw, NULL);
	featset_for_each(bit, ROW(line)->answer->shown) {
		jw_object(&jw, device_catalog(dev)->name[bit]);
		jw_bool(&jw, "active", featset_has(last.active, bit));
		jw_bool(&jw, "requested", featset_has(last.wanted, bit));
		jw_bool(&jw, "fixed", !featset_has(last.hw, bit));
		jw_object_end(&jw);
	}
	jw_object_end(&jw);
	fclose(jw.stream);
}

static GETTER(get_mask)
{
	const struct catalog *catalog = device_catalog(row);

	featset_for_each(bit, featset_and(MEMBER(struct featset), catalog->named))
		vec_push(&cell->own_texts, xstrdup(catalog->name[bit]));
}

#define MASK(name)                                                                                 \
	{                                                                                          \
#name, NULL, CELL_TEXTS, get_mask, .argument = offsetof(struct device, masks.name) \
	}

static const struct column mask_columns[] = {
	MASK(vlan), MASK(encapsulated), MASK(gso_partial), MASK(mpls), { 0 },
};

/* A plain snapshot has those of cards too, and is shown as the live machine would be. */
static bool shows_masks(const struct device *dev)
{
	return dev->masks.known && dev->netns->world->exact;
}

static GETTER(get_masks)
{
	cell->absent = !shows_masks(ROW(line)->dev);
	cell->sheet = SHEET_OF_ONE(mask_columns, ROW(line)->dev);
}

static bool shows(const struct line *line, enum attribute attribute)
{
	return line->answer->attributes & BIT(attribute);
}

static GETTER(get_driver)
{
	cell->absent = !shows(row, ATTRIBUTE_DRIVER);
	cell->text = *ROW(line)->dev->driver ? ROW(line)->dev->driver : NULL;
}

static GETTER(get_peer)
{
	const struct device *peer = ROW(line)->dev->peer;

	cell->absent = !shows(row, ATTRIBUTE_PEER);
	if (peer)
		buf_puts(&cell->own, device_label(peer).text);
}

static GETTER(get_peer_keys)
{
	static const struct column peer_columns[] = { { DEVICE_KEYS(device, peer) }, { 0 } };
	const struct device *dev = ROW(line)->dev;

	cell->absent = !shows(row, ATTRIBUTE_PEER);
	cell->sheet = SHEET_OF_ONE(peer_columns, dev->peer ? dev : NULL);
}

static GETTER(get_active)
{
	const struct device *dev = ROW(line)->dev;

	cell->absent = !shows(row, ATTRIBUTE_ACTIVE);
	cell->null = !dev->kind->ops->fails_over || dev->link.details.ports_unread;
	if (cell->absent || cell->null)
		return;
	vec_for_each(port, &dev->lowers)
		if (device_uses(dev, *port))
			vec_push(&cell->own_texts, xstrdup((*port)->name));
	if (!cell->own_texts.len)
		cell->text = "none";
}

static const struct column attribute_columns[ATTRIBUTE_COUNT] = {
	[ATTRIBUTE_KIND] = { DEVICE_KIND(line, dev) },
	[ATTRIBUTE_MTU] = { NULL, "MTU", LINK_NUMBER(mtu) },
	[ATTRIBUTE_DRIVER] = { NULL, "DRIVER", CELL_TEXT, .get = get_driver },
	[ATTRIBUTE_PEER] = { NULL, "PEER", CELL_TEXT, .get = get_peer },
	[ATTRIBUTE_ACTIVE] = { NULL, "ACTIVE", CELL_TEXTS, get_active, .joiner = "," },
};

static GETTER(get_devices)
{
	static const struct column device_columns[] = {
		{ DEVICE_KEYS(line, dev) },
		{ DEVICE_KIND(line, dev) },
		{ "mtu", NULL, LINK_NUMBER(mtu) },
		{ "gso_max_segs", NULL, LINK_NUMBER(gso_max_segs) },
		{ "gso_max_size", NULL, LINK_NUMBER(gso_max_size) },
		{ "limits", NULL, CELL_OBJECT, .get = get_limits },
		{ "lowers", NULL, CELL_TEXTS, .get = get_lowers },
		{ "driver", NULL, CELL_TEXT, .get = get_driver },
		{ "peer", NULL, CELL_OBJECT, .get = get_peer_keys },
		{ "active", NULL, CELL_TEXTS, .get = get_active },
		{ "masks", NULL, CELL_OBJECT, .get = get_masks },
		{ "features", NULL, CELL_JSON, .get = get_features },
		{ 0 },
	};

	cell->sheet =
		(struct sheet){ device_columns, row, ROW(answer)->devices.len, .row_at = line_at };
}

static const struct column columns[] = {
	{ "devices", NULL, CELL_LIST, .get = get_devices },
	{ 0 },
};

static GETTER(get_feature)
{
	if (ROW(line)->limit)
		cell->text = limit_name(ROW(line)->limit);
	else
		cell->text = device_catalog(ROW(line)->dev)->name[ROW(line)->bit];
}

static GETTER(get_state)
{
	if (ROW(line)->limit)
		describe_limit(ROW(line)->dev, ROW(line)->limit, cell);
	else
		cell->text =
			device_state_text(ROW(line)->dev, featset_of(ROW(line)->bit), &cell->tone);
}

/* The masks that keep a feature, or allow it only with tx-gso-partial. */
static GETTER(get_keepers)
{
	const struct device *dev = ROW(line)->dev;

	cell->absent = !shows_masks(dev);
	for (const struct column *mask = mask_columns; mask->key; mask++)
		if (featset_has(*(const struct featset *)((const char *)dev + mask->argument),
				ROW(line)->bit))
			vec_push(&cell->own_texts, xstrdup(mask->key));
}

static void print_list(const void *row, const struct output *output)
{
	static const struct column list_columns[] = {
		{ DEVICE_LABEL(line, dev) },
		{ NULL, "FEATURE", CELL_TEXT, .get = get_feature },
		{ NULL, "STATE", CELL_TEXT, .get = get_state },
		{ NULL, "IN MASKS", CELL_TEXTS, get_keepers, .joiner = ",", .optional = true },
		{ 0 },
	};
	struct lines lines = { 0 };

	vec_for_each(dev, &ROW(answer)->devices) {
		featset_for_each(bit, ROW(answer)->shown)
			vec_push(&lines, (struct line){ *dev, .bit = bit });
		limit_for_each(limit, ROW(answer)->limits)
			vec_push(&lines, (struct line){ *dev, .bit = NO_FEATURE, .limit = limit });
	}
	table_print(&SHEET_OF(list_columns, &lines), output);
	vec_free(&lines);
}

/* A device under several uppers appears under each, but its own lowers only the first time. */
static void draw(struct lines *lines, bool *drawn, struct line line)
{
	vec_push(lines, line);
	if (drawn[line.dev->id])
		return;
	drawn[line.dev->id] = true;
	if (line.depth < STACK_DEPTH_MAX)
		vec_for_each(lower, &line.dev->lowers)
			draw(lines, drawn,
			     (struct line){ *lower, line.depth + 1, .answer = line.answer });
}

static struct lines draw_tree(const struct answer *answer)
{
	AUTO_FREE bool *drawn = xcalloc(answer->world->devices.len, sizeof(*drawn));
	AUTO_FREE bool *covered = xcalloc(answer->world->devices.len, sizeof(*covered));
	struct lines lines = { 0 };

	vec_for_each(dev, &answer->devices)
		vec_for_each(lower, &(*dev)->lowers)
			covered[(*lower)->id] = true;
	vec_for_each(dev, &answer->devices)
		if (!covered[(*dev)->id] && !drawn[(*dev)->id])
			draw(&lines, drawn, (struct line){ *dev, .answer = answer });
	/* Devices in a cycle have no top. */
	vec_for_each(dev, &answer->devices)
		if (!drawn[(*dev)->id])
			draw(&lines, drawn, (struct line){ *dev, .answer = answer });
	return lines;
}

static void qualify_tso(const struct device *dev, struct featset main, struct cell *cell)
{
	const known_set both = F(TSO) | F(TSO6), active = device_active(dev) & both;

	if (known_of(device_catalog(dev), main) != both || !active || active == both)
		return;
	cell->text = active == F(TSO) ? "IPv4 only" : "IPv6 only";
	cell->tone = TONE_DOUBT;
}

static GETTER(get_shown)
{
	const struct shown_column *shown = &ROW(line)->answer->columns.at[column->argument];

	if (shown->limit)
		describe_limit(ROW(line)->dev, shown->limit, cell);
	else
		cell->text = device_state_text(ROW(line)->dev, shown->main, &cell->tone);
	qualify_tso(ROW(line)->dev, shown->main, cell);
}

static void print_partial(const struct device *dev, const struct output *output)
{
	AUTO_BUF(names);

	featset_for_each(bit, featset_and(dev->masks.gso_partial, device_catalog(dev)->named))
		buf_join(&names, " ", device_catalog(dev)->name[bit]);
	if (names.len && shows_masks(dev))
		output_line(output, "%s: only with %s: %s", device_label(dev).text,
			    known_name(K_GSO_PARTIAL), buf_str(&names));
}

static void print_tree(const void *row, const struct output *output)
{
	const struct answer *answer = row;
	struct VEC(struct column) table = { 0 };
	struct lines lines = draw_tree(answer);

	vec_push(&table, (struct column){ DEVICE_LABEL(line, dev),
					  .depth_at = offsetof(struct line, depth) });
	for (size_t i = 0; i < answer->columns.len; i++) {
		const struct shown_column *shown = &answer->columns.at[i];
		const struct column setting = { NULL, shown->heading, CELL_TEXT, get_shown,
						.argument = i };

		vec_push(&table, shown->attribute ? attribute_columns[shown->attribute] : setting);
	}
	vec_push(&table, (struct column){ 0 });
	table_print(&SHEET_OF(table.at, &lines), output);
	vec_for_each(dev, &answer->devices)
		print_partial(*dev, output);
	vec_free(&table);
	vec_free(&lines);
}

static void add_attribute(struct answer *answer, enum attribute attribute)
{
	answer->attributes |= BIT(attribute);
	vec_push(&answer->columns, (struct shown_column){ .attribute = attribute });
}

static int add_setting(struct answer *answer, const char *word, struct error *err)
{
	const struct catalog *catalog = &answer->world->catalog;
	const enum limit limit = limit_find(word);
	struct feature feature;

	if (limit) {
		answer->limits |= BIT(limit);
		vec_push(&answer->columns,
			 (struct shown_column){ limit_name(limit), .limit = limit });
		return 0;
	}
	if (feature_resolve(catalog, word, &feature, err))
		return -1;
	if (feature.group == NO_GROUP) {
		word = catalog->name[featset_next(feature.main, 0)];
		answer->named = featset_or(answer->named, feature.main);
	}
	if (feature.group == GROUP_TSO)
		answer->summed = feature.main;
	answer->shown = featset_or(answer->shown, feature.members);
	vec_push(&answer->columns, (struct shown_column){ word, .main = feature.main });
	return 0;
}

static void add_headline(struct answer *answer)
{
	const struct catalog *catalog = &answer->world->catalog;

	answer->usual = true;
	answer->shown = catalog->named;
	for (size_t i = 0; i < ARRAY_SIZE(headline); i++) {
		const struct featset main =
			featset_without(known_bits(catalog, headline[i].main), catalog->in_part);

		vec_push(&answer->columns,
			 (struct shown_column){ headline[i].heading, .main = main });
	}
}

static int add_column(struct answer *answer, const char *word, struct error *err)
{
	if (!*word)
		return fail(err, STATUS_USAGE, "-o takes names of columns, with commas between");
	/* It comes first in any case. */
	if (word_eq(word, "device") || word_eq(word, "name"))
		return 0;
	for (enum attribute each = ATTRIBUTE_KIND; each < ATTRIBUTE_COUNT; each++) {
		if (!word_eq(word, attribute_columns[each].heading))
			continue;
		add_attribute(answer, each);
		return 0;
	}
	return add_setting(answer, word, err);
}

static int choose_columns(const struct invocation *inv, struct answer *answer, struct error *err)
{
	const char *list = opt_value(inv, &opt_columns);
	const bool extends = !list || *list == '+';

	if (list && opt_given(inv, &opt_all))
		return fail(err, STATUS_USAGE, "-o and --all exclude each other");
	if (extends)
		add_attribute(answer, ATTRIBUTE_KIND);
	if (extends && inv->operands.len < 2)
		add_headline(answer);
	for (size_t i = 1; i < inv->operands.len; i++)
		if (add_setting(answer, inv->operands.at[i], err))
			return -1;
	answer->words = list ? xstrdup(list + extends) : NULL;
	for (char *rest = answer->words; rest;)
		if (add_column(answer, strsep(&rest, ","), err))
			return -1;
	return 0;
}

/* The tree also has the devices below those that were selected. */
static int fetch_attributes(struct session *session, const struct answer *answer, struct error *err)
{
	const topic_set needed = (answer->attributes & BIT(ATTRIBUTE_DRIVER) ? TOPIC_DRIVER : 0) |
				 (answer->attributes & BIT(ATTRIBUTE_PEER) ? TOPIC_PEER : 0);

	return needed ? session_fetch(session, &answer->devices, needed | TOPIC_TREE, err) : 0;
}

/* Of each column that would give false comfort by itself. */
static void warn(struct session *session, const struct answer *answer)
{
	const struct featset asked = featset_or(answer->named, answer->summed);

	vec_for_each(dev, &answer->devices) {
		struct featset found = leftovers_among(*dev, asked, answer->named);

		if (answer->usual)
			found = featset_or(found, leftovers_unasked(*dev));
		warnings_add_partly_off(&session->warnings, *dev, found);
	}
}

static void answer_free(struct answer *answer)
{
	devices_free(&answer->devices);
	vec_free(&answer->columns);
	free(answer->words);
}

static int run(const struct invocation *inv, struct error *err)
{
	AUTO_SESSION(session);
	CLEANUP(answer_free)
	struct answer answer = { .world = &session.world };

	if (source_open(&session, inv, err))
		return -1;
	if (choose_columns(inv, &answer, err))
		return source_hint_at_selector(&session, inv, err);
	if (session_select(&session, invocation_operand(inv, 0, NULL), TOPIC_TREE, &answer.devices,
			   err))
		return -1;
	if (fetch_attributes(&session, &answer, err))
		return -1;
	if (!opt_given(inv, &opt_all))
		warn(&session, &answer);
	output_write(&inv->output,
		     &(struct result){ columns, &answer,
				       opt_given(inv, &opt_all) ? print_list : print_tree,
				       &session });
	return STATUS_OK;
}
