// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The snapshot goes straight into the model as it is read.  Keys may come in any order, so what
 * one part says about another is checked at the end.
 */
#include <ctype.h>
#include <limits.h>

#include "base/text.h"
#include "formats/json_read.h"
#include "formats/mask.h"
#include "formats/paste.h"
#include "formats/snapshot.h"
#include "formats/snapshot_fields.h"
#include "model/features/connect.h"
#include "model/kinds/kinds.h"

/* The most text that snapshot_write() spends on what takes one byte of memory. */
#define TEXT_PER_BYTE 8

struct loader {
	struct json_reader *json;
	struct input *input;
	struct world *world;
	uint64_t spent; /* no less than the model will take once it is connected */
};

/* The fields of one object. */
struct form {
	const struct field *fields;
	void *owner;
	uint64_t given; /* of the required ones, by their place in @fields */
};

static int malformed(const char *key, const char *expected, struct error *err)
{
	return fail(err, STATUS_USAGE, "\"%s\" must be %s", key, expected);
}

static int spend(struct loader *loader, uint64_t bytes, struct error *err)
{
	loader->spent += bytes;
	loader->input->kept = TEXT_PER_BYTE * loader->spent;
	return snapshot_check_cost(loader->spent, err);
}

static int expect_object(const struct json_value *value, struct error *err)
{
	return value->type == TOKEN_OBJECT ? 0 : fail(err, STATUS_USAGE, "not an object");
}

/* NULL unless @value is a string of fewer than @size bytes. */
static const char *decode_text(const struct json_value *value, size_t size)
{
	if (value->type != TOKEN_STRING)
		return NULL;
	text_unescape(value->text);
	return strlen(value->text) < size ? value->text : NULL;
}

static int not_text(const char *key, size_t size, struct error *err)
{
	return fail(err, STATUS_USAGE, "\"%s\" must be text of at most %zu bytes", key, size - 1);
}

static int read_text(const struct json_value *value, const char *key, char *out, size_t size,
		     struct error *err)
{
	const char *text = decode_text(value, size);

	if (!text)
		return not_text(key, size, err);
	memcpy(out, text, strlen(text) + 1);
	return 0;
}

static int read_strings(struct loader *loader, const struct json_value *array, const char *key,
			struct strings *strings, struct error *err)
{
	struct json_value value;

	if (array->type != TOKEN_ARRAY)
		return malformed(key, "a list", err);
	while (json_element(loader->json, array, &value)) {
		const char *text = decode_text(&value, ALT_NAME_SIZE);

		if (!text)
			return malformed(key, "a list of names", err);
		if (spend(loader, snapshot_cost_of_name(text), err))
			return -1;
		vec_push(strings, xstrdup(text));
	}
	return 0;
}

static int read_number(const struct json_value *value, const struct field *field, void *member,
		       struct error *err)
{
	const long long widest =
		field->size < sizeof(uint64_t) ? (1LL << (8 * field->size)) - 1 : LLONG_MAX;
	const long long max = field->max ? field->max : widest;
	const long long number = value->integer;

	if (value->type != TOKEN_INTEGER || number < 0 || number > max)
		return fail(err, STATUS_USAGE, "\"%s\" must be a number from 0 to %lld", field->key,
			    max);
	if (field->size == sizeof(uint8_t))
		*(uint8_t *)member = (uint8_t)number;
	else if (field->size == sizeof(uint16_t))
		*(uint16_t *)member = (uint16_t)number;
	else if (field->size == sizeof(uint32_t))
		*(uint32_t *)member = (uint32_t)number;
	else
		*(uint64_t *)member = (uint64_t)number;
	return 0;
}

static int read_object(struct loader *loader, const struct json_value *object,
		       const struct field *fields, void *owner, struct error *err);

static int read_list(struct loader *loader, const struct json_value *array,
		     const struct field *field, struct any_vec *list, struct error *err)
{
	struct json_value value;

	if (array->type != TOKEN_ARRAY)
		return malformed(field->key, "a list", err);
	while (json_element(loader->json, array, &value)) {
		void *element;

		if (spend(loader,
			  snapshot_cost_of_list(field, list->len + 1) -
				  snapshot_cost_of_list(field, list->len),
			  err))
			return -1;
		list->at = vec_grow(list->at, list->len, &list->cap, field->size);
		element = memset(list->at + list->len++ * field->size, 0, field->size);
		if (read_object(loader, &value, field->members, element, err))
			return fail_prefix(err, "%s[%zu]", field->key, list->len - 1);
	}
	return 0;
}

static int read_field(struct loader *loader, const struct json_value *value,
		      const struct field *field, void *member, struct error *err)
{
	const char *text = value->text, *key = field->key;

	switch (field->type) {
	case FIELD_BOOL:
		*(bool *)member = value->integer;
		return value->type == TOKEN_BOOL ? 0 : malformed(key, "true or false", err);
	case FIELD_NUMBER:
		return read_number(value, field, member, err);
	case FIELD_TEXT:
		return read_text(value, key, member, field->size, err);
	case FIELD_STRINGS:
		return read_strings(loader, value, key, member, err);
	case FIELD_ADDRESS:
		return address_parse(text, member, err) ? malformed(key, "an IP address", err) : 0;
	case FIELD_HW_ADDRESS:
		return hw_address_parse(text, member) ? 0 : malformed(key, "a link address", err);
	case FIELD_FEATURES:
		text = mask_parse(text, member);
		return text && !*text ? 0 : malformed(key, "a hexadecimal mask", err);
	case FIELD_OBJECT:
		if (read_object(loader, value, field->members, member, err))
			return fail_prefix(err, "%s", key);
		return 0;
	case FIELD_LIST:
		return read_list(loader, value, field, member, err);
	}
	return 0;
}

/* A key that the form lacks is ignored. */
static int form_fill(struct loader *loader, struct form *form, const char *key,
		     const struct json_value *value, struct error *err)
{
	for (const struct field *field = form->fields; field->key; field++) {
		if (!streq(field->key, key))
			continue;
		if (field->required)
			form->given |= UINT64_C(1) << (field - form->fields);
		return read_field(loader, value, field, (char *)form->owner + field->offset, err);
	}
	return 0;
}

static int form_check(const struct form *form, struct error *err)
{
	for (const struct field *field = form->fields; field->key; field++)
		if (field->required && !(form->given >> (field - form->fields) & 1))
			return fail(err, STATUS_USAGE, "\"%s\" is missing", field->key);
	return 0;
}

/* Frees the lists of an object that did not make it into the world. */
static void discard(const struct field *fields, char *owner)
{
	for (const struct field *field = fields; field->key; field++) {
		void *member = owner + field->offset;
		struct any_vec *list = member;

		if (field->type == FIELD_STRINGS) {
			strings_free(member);
		} else if (field->type == FIELD_OBJECT) {
			discard(field->members, member);
		} else if (field->type == FIELD_LIST) {
			for (size_t i = 0; i < list->len; i++)
				discard(field->members, list->at + i * field->size);
			vec_free(list);
		}
	}
}

static int read_object(struct loader *loader, const struct json_value *object,
		       const struct field *fields, void *owner, struct error *err)
{
	struct form form = { .fields = fields, .owner = owner };
	struct json_value value;
	const char *key;

	if (expect_object(object, err))
		return -1;
	while ((key = json_member(loader->json, object, &value)))
		if (form_fill(loader, &form, key, &value, err))
			return -1;
	return form_check(&form, err);
}

/* For a list whose objects no table describes in full. */
static int read_each(struct loader *loader, const struct json_value *array, const char *key,
		     int (*read)(struct loader *loader, const struct json_value *object,
				 struct error *err),
		     struct error *err)
{
	struct json_value value;

	if (array->type != TOKEN_ARRAY)
		return malformed(key, "a list", err);
	for (size_t i = 0; json_element(loader->json, array, &value); i++)
		if (read(loader, &value, err))
			return fail_prefix(err, "%s[%zu]", key, i);
	return 0;
}

/* 0 unless @value is a positive integer. */
static long long positive(const struct json_value *value)
{
	return value->type == TOKEN_INTEGER && value->integer > 0 ? value->integer : 0;
}

static int read_draft(struct loader *loader, const struct json_value *object, struct device *draft,
		      struct error *err)
{
	struct form form = { .fields = snapshot_device_fields, .owner = draft };
	struct json_value value;
	long long ifindex = 0;
	const char *key;

	if (expect_object(object, err))
		return -1;
	while ((key = json_member(loader->json, object, &value))) {
		if (streq(key, "ifindex"))
			ifindex = positive(&value);
		else if (form_fill(loader, &form, key, &value, err))
			return -1;
	}
	draft->ifindex = (uint32_t)ifindex;
	if (!ifindex || ifindex > INT32_MAX || netns_find_ifindex(draft->netns, draft->ifindex))
		return malformed("ifindex", "a positive number that no other device has", err);
	if (form_check(&form, err))
		return -1;
	return *draft->name ? 0 : malformed("name", "a name", err);
}

/* A device joins the world by its ifindex, which may be its last key. */
static int read_device(struct loader *loader, const struct json_value *object, struct error *err)
{
	struct netns *ns = *vec_last(&loader->world->namespaces);
	struct device draft = { .netns = ns }, *dev;

	if (spend(loader, snapshot_cost_of_device(), err) ||
	    read_draft(loader, object, &draft, err)) {
		discard(snapshot_device_fields, (char *)&draft);
		return -1;
	}
	dev = netns_add_device(ns, draft.ifindex);
	draft.id = dev->id;
	draft.kind = kind_find(draft.link.kind);
	draft.has_features = draft.has_link = draft.has_lowers = draft.has_details = true;
	*dev = draft;
	return 0;
}

static int read_netns(struct loader *loader, const struct json_value *object, struct error *err)
{
	struct netns *ns = world_add_netns(loader->world, NULL);
	struct form form = { .fields = snapshot_netns_fields, .owner = ns };
	bool has_name = false, has_devices = false;
	struct json_value value;
	const char *key;

	if (expect_object(object, err))
		return -1;
	while ((key = json_member(loader->json, object, &value))) {
		if (streq(key, "name")) {
			const char *name = decode_text(&value, PATH_MAX);

			has_name = name || value.type == TOKEN_NULL;
			free(ns->name);
			ns->name = name ? xstrdup(name) : NULL;
		} else if (streq(key, "devices")) {
			has_devices = true;
			if (read_each(loader, &value, "devices", read_device, err))
				return -1;
		} else if (form_fill(loader, &form, key, &value, err)) {
			return -1;
		}
	}
	if (!has_name)
		return malformed("name", "text or null", err);
	if (!has_devices)
		return malformed("devices", "a list", err);
	if (form_check(&form, err))
		return -1;
	return spend(loader, snapshot_cost_of_netns(ns), err);
}

static int bad_catalog(struct error *err)
{
	return fail(err, STATUS_USAGE, "\"features\" must list 1 to %d names", FEATURES_MAX);
}

static int read_catalog(struct loader *loader, const struct json_value *array, struct error *err)
{
	struct catalog *catalog = &loader->world->catalog;
	struct json_value value;

	while (json_element(loader->json, array, &value)) {
		char *name;

		if (catalog->count == FEATURES_MAX)
			return bad_catalog(err);
		name = catalog->name[catalog->count++];
		if (read_text(&value, "features", name, FEATURE_NAME_SIZE, err))
			return -1;
		/* Feature names are printed, and put into commands and policies, as they are. */
		for (; *name; name++)
			if (!isalnum((uint8_t)*name) && !strchr("-_.", *name))
				return malformed("features", "a list of plain names", err);
	}
	return 0;
}

/* What was only judged by the release is judged again, since we may know better by now. */
static int read_quirk(struct loader *loader, const struct json_value *object, struct error *err)
{
	struct stored_quirk stored = { 0 };

	if (read_object(loader, object, snapshot_quirk_fields, &stored, err))
		return -1;
	quirks_learn_by_name(&loader->world->quirks, stored.name, stored.holds, stored.source);
	return 0;
}

static int check_references(const struct netns *ns, struct error *err)
{
	vec_for_each(peer, &ns->peers)
		if (peer->id >= ns->world->namespaces.len)
			return malformed("peers", "about namespaces of this snapshot", err);
	for (size_t i = 0; i < ns->devices.len; i++) {
		const struct feature_state *state = &ns->devices.at[i]->features;
		const struct featset every =
			featset_or(state->hw, featset_or(state->wanted, state->active));

		if (featset_next(every, ns->world->catalog.count) != NO_FEATURE)
			return fail(err, STATUS_USAGE,
				    "devices[%zu]: a mask has more bits than there are features",
				    i);
	}
	return 0;
}

/* Of several next hops it recorded only one, so those are left to the routes that it stored. */
static void migrate_tunnel(const struct device *tunnel)
{
	const struct remote own = tunnel_own_remote(tunnel);
	struct route_answer answer = tunnel->link.tunnel.route;
	struct netns *ns = link_netns(tunnel);

	if (!ns || ns->has_tables)
		return;
	ns->routing.ipsec.unread |= answer.ipsec_unread;
	if (answer.result == ROUTE_MULTIPATH || answer.result == ROUTE_IPSEC ||
	    address_is_any(&own.address))
		return;
	if (answer.result == ROUTE_UNASKED)
		answer.result = ROUTE_NONE;
	vec_push(&ns->routing.recorded,
		 (struct recorded_route){ tunnel_flow(tunnel, &own), answer });
}

static void assume_router(const struct netns *ns, struct ip_settings *settings)
{
	static const struct ip_settings none;

	/* The padding of both has been zeroed. */
	/* NOLINTNEXTLINE(*-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c) */
	if (!ns->has_tables && !memcmp(settings, &none, sizeof(none)))
		settings->forwards_ipv4 = settings->forwards_ipv6 = settings->assumed = true;
}

/*
 * Release 0.1.0 stored no settings, and took every namespace for a router.  It stored no rules
 * either, but the kernel's answer for each tunnel.
 */
static void migrate(struct netns *ns)
{
	assume_router(ns, &ns->routing.all);
	vec_for_each(dev, &ns->devices) {
		assume_router(ns, &(*dev)->link.ip);
		if ((*dev)->kind->ops->has_underlay)
			migrate_tunnel(*dev);
	}
}

static int complete_world(struct world *world, struct error *err)
{
	bool any_selected = false;

	if (!world->catalog.count)
		return bad_catalog(err);
	vec_for_each(ns, &world->namespaces) {
		if (check_references(*ns, err))
			return fail_prefix(err, "namespaces[%u]", (*ns)->id);
		any_selected |= (*ns)->selected;
	}
	if (!any_selected)
		return malformed("namespaces", "a list with a selected namespace", err);
	world->has_connected_netns |= world->has_every_netns;
	catalog_index(&world->catalog);
	connect_world(world);
	vec_for_each(ns, &world->namespaces)
		migrate(*ns);
	return 0;
}

/* It reads on after a fault, since a version that comes later may be the reason for it. */
static int read_root(struct loader *loader, struct error *err)
{
	const struct json_value root = json_root(loader->json);
	struct form form = { .fields = snapshot_world_fields, .owner = loader->world };
	char *release = loader->world->release;
	bool has_version = false, has_release = false, of_ansible = false;
	struct json_value value;
	long long version = 0;
	const char *key;
	int result = 0;

	while (root.type == TOKEN_OBJECT && (key = json_member(loader->json, &root, &value))) {
		of_ansible |= !!skip_prefix(key, "ansible_");
		if (streq(key, "version")) {
			has_version = true;
			version = positive(&value);
		}
		if (result || version > SNAPSHOT_VERSION)
			continue;
		if (streq(key, "kernel")) {
			has_release = true;
			result = read_text(&value, key, release, RELEASE_SIZE, err);
		} else if (streq(key, "features") && value.type == TOKEN_ARRAY) {
			result = read_catalog(loader, &value, err);
		} else if (streq(key, "namespaces") && value.type == TOKEN_ARRAY) {
			result = read_each(loader, &value, "namespaces", read_netns, err);
		} else if (streq(key, "quirks")) {
			result = read_each(loader, &value, "quirks", read_quirk, err);
		} else {
			result = form_fill(loader, &form, key, &value, err);
		}
	}
	if (!has_version)
		return fail(
			err, STATUS_USAGE,
			"%s; give what 'gsoctl snapshot' or 'ethtool -k DEV' prints on that host",
			of_ansible ? "these are Ansible's facts, not a snapshot"
				   : "not a snapshot: it has no \"version\"");
	if (!version)
		return fail(err, STATUS_USAGE,
			    "not a snapshot: its \"version\" is no positive integer");
	if (version > SNAPSHOT_VERSION)
		return fail(err, STATUS_USAGE,
			    "snapshot version %lld is newer than this gsoctl, which reads up to %d",
			    version, SNAPSHOT_VERSION);
	return result || has_release ? result : not_text("kernel", RELEASE_SIZE, err);
}

int snapshot_read(struct input *input, struct world *world, struct error *err)
{
	CLEANUP(json_close) struct json_reader *json = json_open(input, "snapshot", err);
	int result;

	if (!json)
		return -1;
	result = read_root(&(struct loader){ .json = json, .input = input, .world = world }, err);
	/* Broken JSON accounts for whatever else seemed wrong. */
	if (json_finish(json, err))
		return -1;
	return result || complete_world(world, err) ? fail_prefix(err, "%s", input->name) : 0;
}

/* The first byte that is no white space and no part of a byte-order mark.  It stays unread. */
static int peek(struct input *input)
{
	int c;

	while ((c = getc_unlocked(input->stream)) > 0 && strchr(" \t\r\n\xef\xbb\xbf", c) &&
	       input->consumed++ <= INPUT_MAX)
		input->lines_skipped += c == '\n';
	return ungetc(c, input->stream);
}

/* Bug trackers open a block of code with "{code}", "{noformat}" or "{{{". */
static bool may_be_snapshot(struct input *input)
{
	const int first = peek(input);
	int second;

	if (first != '{')
		return first == EOF;
	getc_unlocked(input->stream);
	second = ungetc(getc_unlocked(input->stream), input->stream);
	ungetc('{', input->stream);
	return second != '{' && !islower(second);
}

/* A snapshot is an object, and may be too large to hold.  ethtool's JSON is an array. */
int snapshot_load(const char *path, struct world *world, struct error *err)
{
	CLEANUP(input_close) struct input input = { 0 };

	if (input_open_any_size(&input, path, err))
		return -1;
	if (may_be_snapshot(&input))
		return snapshot_read(&input, world, err);
	return input_check_size(&input, err) ? -1 : paste_read(&input, world, err);
}
