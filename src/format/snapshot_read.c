// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <jansson.h>
#include <limits.h>

#include "base/escape.h"
#include "base/library.h"
#include "format/mask.h"
#include "format/snapshot.h"
#include "format/snapshot_fields.h"

/* clang-format off */
#define FUNCTIONS(X) \
	X(json_array_get) \
	X(json_array_size) \
	X(json_delete) \
	X(json_integer_value) \
	X(json_load_callback) \
	X(json_object_get) \
	X(json_string_value)
/* clang-format on */
DEFINE_LIBRARY(lib, "libjansson.so.4", FUNCTIONS)

static int malformed(const char *key, const char *expected, struct error *err)
{
	return fail(err, STATUS_USAGE, "\"%s\" must be %s", key, expected);
}

/* NULL unless @value is a string of fewer than @size bytes. */
static char *decode_text(const json_t *value, size_t size)
{
	char *text;

	if (!json_is_string(value))
		return NULL;
	text = xstrdup(lib.json_string_value(value));
	unescape(text);
	if (strlen(text) < size)
		return text;
	free(text);
	return NULL;
}

static int read_text(const json_t *value, const char *key, char *out, size_t size,
		     struct error *err)
{
	AUTO_FREE char *text = decode_text(value, size);

	if (!text)
		return fail(err, STATUS_USAGE, "\"%s\" must be text of at most %zu bytes", key,
			    size - 1);
	memcpy(out, text, strlen(text) + 1);
	return 0;
}

static int read_strings(const json_t *value, const char *key, struct strings *strings,
			struct error *err)
{
	for (size_t i = 0; i < lib.json_array_size(value); i++) {
		char *text = decode_text(lib.json_array_get(value, i), ALT_NAME_SIZE);

		if (!text)
			return malformed(key, "a list of names", err);
		vec_push(strings, text);
	}
	return json_is_array(value) ? 0 : malformed(key, "a list", err);
}

static int read_number(const json_t *value, const struct field *field, void *member,
		       struct error *err)
{
	const json_int_t max = field->max ? field->max : (1LL << (8 * field->size)) - 1;
	const json_int_t number = lib.json_integer_value(value);

	if (!json_is_integer(value) || number < 0 || number > max)
		return fail(err, STATUS_USAGE, "\"%s\" must be a number from 0 to %lld", field->key,
			    max);
	if (field->size == sizeof(uint8_t))
		*(uint8_t *)member = (uint8_t)number;
	else if (field->size == sizeof(uint16_t))
		*(uint16_t *)member = (uint16_t)number;
	else
		*(uint32_t *)member = (uint32_t)number;
	return 0;
}

static int read_fields(const json_t *object, const struct field *fields, void *owner,
		       struct error *err);

static int read_list(const json_t *value, const struct field *field, struct any_vec *list,
		     struct error *err)
{
	if (!json_is_array(value))
		return malformed(field->key, "a list", err);
	list->len = list->cap = lib.json_array_size(value);
	list->at = xcalloc(list->len, field->size);
	for (size_t i = 0; i < list->len; i++)
		if (read_fields(lib.json_array_get(value, i), field->members,
				list->at + i * field->size, err))
			return fail_prefix(err, "%s[%zu]", field->key, i);
	return 0;
}

static int read_field(const json_t *value, const struct field *field, void *member,
		      struct error *err)
{
	const char *text = json_is_string(value) ? lib.json_string_value(value) : "",
		   *key = field->key;

	switch (field->type) {
	case FIELD_BOOL:
		*(bool *)member = json_is_true(value);
		return json_is_boolean(value) ? 0 : malformed(key, "true or false", err);
	case FIELD_NUMBER:
		return read_number(value, field, member, err);
	case FIELD_TEXT:
		return read_text(value, key, member, field->size, err);
	case FIELD_STRINGS:
		return read_strings(value, key, member, err);
	case FIELD_ADDRESS:
		return address_parse(text, member, err) ? malformed(key, "an IP address", err) : 0;
	case FIELD_HW_ADDRESS:
		return hw_address_parse(text, member) ? 0 : malformed(key, "a link address", err);
	case FIELD_FEATURES:
		text = mask_parse(text, member);
		return text && !*text ? 0 : malformed(key, "a hexadecimal mask", err);
	case FIELD_OBJECT:
		return read_fields(value, field->members, member, err) ? fail_prefix(err, "%s", key)
								       : 0;
	case FIELD_LIST:
		return read_list(value, field, member, err);
	}
	return 0;
}

static int read_fields(const json_t *object, const struct field *fields, void *owner,
		       struct error *err)
{
	if (!json_is_object(object))
		return fail(err, STATUS_USAGE, "not an object");
	for (const struct field *field = fields; field->key; field++) {
		const json_t *value = lib.json_object_get(object, field->key);

		if (!value && field->required)
			return fail(err, STATUS_USAGE, "\"%s\" is missing", field->key);
		if (value && read_field(value, field, (char *)owner + field->offset, err))
			return -1;
	}
	return 0;
}

static int read_device(const json_t *object, struct netns *ns, struct error *err)
{
	const json_int_t ifindex = lib.json_integer_value(lib.json_object_get(object, "ifindex"));
	struct featset every;
	struct device *dev;

	if (ifindex <= 0 || ifindex > INT32_MAX || netns_find_ifindex(ns, (uint32_t)ifindex))
		return malformed("ifindex", "a positive number that no other device has", err);
	dev = netns_add_device(ns, (uint32_t)ifindex);
	if (read_fields(object, device_fields, dev, err))
		return -1;
	every = featset_or(dev->features.hw,
			   featset_or(dev->features.wanted, dev->features.active));
	if (featset_next(every, ns->world->catalog.count) != NO_FEATURE)
		return fail(err, STATUS_USAGE, "a mask has more bits than there are features");
	if (!*dev->name)
		return malformed("name", "a name", err);
	dev->kind = kind_find(dev->link.kind);
	dev->has_features = dev->has_link = dev->has_lowers = true;
	return 0;
}

static int read_netns(const json_t *object, struct world *world, size_t count, struct error *err)
{
	const json_t *name = lib.json_object_get(object, "name");
	const json_t *devices = lib.json_object_get(object, "devices");
	AUTO_FREE char *decoded = decode_text(name, PATH_MAX);
	struct netns *ns = world_add_netns(world, decoded);

	if (read_fields(object, netns_fields, ns, err))
		return -1;
	if (!decoded && !json_is_null(name))
		return malformed("name", "text or null", err);
	vec_for_each(peer, &ns->peers)
		if (peer->id >= count)
			return malformed("peers", "about namespaces of this snapshot", err);
	if (!json_is_array(devices))
		return malformed("devices", "a list", err);
	for (size_t i = 0; i < lib.json_array_size(devices); i++)
		if (read_device(lib.json_array_get(devices, i), ns, err))
			return fail_prefix(err, "devices[%zu]", i);
	return 0;
}

static int read_catalog(const json_t *names, struct catalog *catalog, struct error *err)
{
	if (!lib.json_array_size(names) || lib.json_array_size(names) > FEATURES_MAX)
		return fail(err, STATUS_USAGE, "\"features\" must list 1 to %d names",
			    FEATURES_MAX);
	catalog->count = (int)lib.json_array_size(names);
	for (int bit = 0; bit < catalog->count; bit++) {
		char *name = catalog->name[bit];

		if (read_text(lib.json_array_get(names, bit), "features", name, FEATURE_NAME_SIZE,
			      err))
			return -1;
		/* Feature names are printed, and put into commands and policies, as they are. */
		for (; *name; name++)
			if (!isalnum((uint8_t)*name) && !strchr("-_.", *name))
				return malformed("features", "a list of plain names", err);
	}
	catalog_index(catalog);
	return 0;
}

static int read_world(const json_t *root, struct world *world, struct error *err)
{
	const json_int_t version = lib.json_integer_value(lib.json_object_get(root, "version"));
	const json_t *namespaces = lib.json_object_get(root, "namespaces");
	bool any_selected = false;

	if (version < 1)
		return fail(err, STATUS_USAGE, "not a snapshot: it has no \"version\"");
	if (version > SNAPSHOT_VERSION)
		return fail(err, STATUS_USAGE,
			    "snapshot version %lld is newer than this gsoctl, which reads up to %d",
			    version, SNAPSHOT_VERSION);
	if (read_text(lib.json_object_get(root, "kernel"), "kernel", world->release,
		      sizeof(world->release), err) ||
	    read_catalog(lib.json_object_get(root, "features"), &world->catalog, err))
		return -1;
	for (size_t i = 0; i < lib.json_array_size(namespaces); i++) {
		if (read_netns(lib.json_array_get(namespaces, i), world,
			       lib.json_array_size(namespaces), err))
			return fail_prefix(err, "namespaces[%zu]", i);
		any_selected |= world->namespaces.at[i]->selected;
	}
	if (!any_selected)
		return malformed("namespaces", "a list with a selected namespace", err);
	world_connect(world);
	return 0;
}

static size_t feed(void *buffer, size_t size, void *context)
{
	struct input *input = context;
	size_t len = input->consumed > INPUT_MAX ? 0 : fread(buffer, 1, size, input->stream);

	/* Some editors and shells put a byte-order mark before what they save. */
	if (!input->consumed && len >= 3 && !memcmp(buffer, "\xef\xbb\xbf", 3))
		memset(buffer, ' ', 3);
	input->consumed += len;
	return len;
}

static void free_json(json_t **root)
{
	if (*root)
		lib.json_delete(*root);
}

int snapshot_read(struct input *input, struct world *world, struct error *err)
{
	json_error_t syntax;
	CLEANUP(free_json) json_t *root = NULL;

	if (!lib.json_delete && lib_load(err))
		return -1;
	root = lib.json_load_callback(feed, input, JSON_REJECT_DUPLICATES, &syntax);
	if (input_check(input, err))
		return -1;
	if (!root && json_error_code(&syntax) == json_error_out_of_memory)
		out_of_memory();
	if (!root && json_error_code(&syntax) == json_error_premature_end_of_input)
		return fail(err, STATUS_USAGE, "%s: the snapshot is truncated, after %zu bytes",
			    input->name, input->consumed);
	if (!root)
		return fail(err, STATUS_USAGE, "%s:%d: malformed snapshot: %s", input->name,
			    syntax.line, syntax.text);
	return read_world(root, world, err) ? fail_prefix(err, "%s", input->name) : 0;
}

int snapshot_load(const char *path, struct world *world, struct error *err)
{
	CLEANUP(input_close) struct input input = { 0 };

	return input_open(&input, path, err) ? -1 : snapshot_read(&input, world, err);
}
