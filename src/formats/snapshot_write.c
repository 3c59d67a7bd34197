// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/param.h>

#include "base/text.h"
#include "formats/json_write.h"
#include "formats/mask.h"
#include "formats/snapshot.h"
#include "formats/snapshot_fields.h"

/* Unlike other JSON output, this must read back byte for byte. */
static void write_text(struct jw *jw, const char *key, const char *text)
{
	AUTO_BUF(escaped);

	if (text)
		text_escape(&escaped, text, "\\");
	jw_string(jw, key, text ? buf_str(&escaped) : NULL);
}

static bool is_zero(const struct field *field, const char *member)
{
	if (field->type == FIELD_LIST || field->type == FIELD_STRINGS)
		return !((const struct any_vec *)member)->len;
	if (field->type == FIELD_OBJECT) {
		if (streq(field->key, "ip") && ((const struct ip_settings *)member)->assumed)
			return true;
		for (const struct field *inner = field->members; inner->key; inner++)
			if (!is_zero(inner, member + inner->offset))
				return false;
		return true;
	}
	return !member[0] && !memcmp(member, member + 1, field->size - 1);
}

static uint64_t number_at(const void *member, size_t size)
{
	if (size == sizeof(uint8_t))
		return *(const uint8_t *)member;
	if (size == sizeof(uint64_t))
		return MIN(*(const uint64_t *)member, INT64_MAX);
	return size == sizeof(uint16_t) ? *(const uint16_t *)member : *(const uint32_t *)member;
}

static void write_fields(struct jw *jw, const struct field *fields, const void *owner);

static void write_object(struct jw *jw, const char *key, const struct field *fields,
			 const void *owner)
{
	jw_object(jw, key);
	write_fields(jw, fields, owner);
	jw_object_end(jw);
}

static void write_field(struct jw *jw, const struct field *field, const void *member)
{
	const struct any_vec *list = member;
	char text[3 * HW_ADDRESS_MAX];

	switch (field->type) {
	case FIELD_BOOL:
		jw_bool(jw, field->key, *(const bool *)member);
		break;
	case FIELD_NUMBER:
		jw_uint(jw, field->key, number_at(member, field->size));
		break;
	case FIELD_TEXT:
		write_text(jw, field->key, member);
		break;
	case FIELD_STRINGS:
		jw_array(jw, field->key);
		vec_for_each(string, (const struct strings *)member)
			write_text(jw, NULL, *string);
		jw_array_end(jw);
		break;
	case FIELD_ADDRESS:
		jw_string(jw, field->key, address_format(member, text));
		break;
	case FIELD_HW_ADDRESS:
		jw_string(jw, field->key, hw_address_format(member, text));
		break;
	case FIELD_FEATURES:
		jw_string(jw, field->key, mask_format(*(const struct featset *)member, text));
		break;
	case FIELD_OBJECT:
		write_object(jw, field->key, field->members, member);
		break;
	case FIELD_LIST:
		jw_array(jw, field->key);
		for (size_t i = 0; i < list->len; i++)
			write_object(jw, NULL, field->members, list->at + i * field->size);
		jw_array_end(jw);
		break;
	}
}

static void write_fields(struct jw *jw, const struct field *fields, const void *owner)
{
	for (const struct field *field = fields; field->key; field++) {
		const char *member = (const char *)owner + field->offset;

		if (field->required || !is_zero(field, member))
			write_field(jw, field, member);
	}
}

/* The caller's own is always the first, if only as an empty one. */
static bool is_listed(const struct netns *ns)
{
	return !ns->unrelated || !ns->id;
}

/* @places has the place in the file of each namespace. */
static void write_netns_fields(struct jw *jw, const struct netns *ns, const uint32_t *places)
{
	struct netns copy = *ns;

	copy.peers = (__typeof__(copy.peers)){ 0 };
	vec_for_each(peer, &ns->peers)
		if (is_listed(ns->world->namespaces.at[peer->id]))
			vec_push(&copy.peers, (struct peer_netns){ peer->nsid, places[peer->id] });
	write_fields(jw, snapshot_netns_fields, &copy);
	vec_free(&copy.peers);
}

static void write_netns(struct jw *jw, const struct netns *ns, const uint32_t *places)
{
	jw_object(jw, NULL);
	write_text(jw, "name", ns->name);
	write_netns_fields(jw, ns, places);
	jw_array(jw, "devices");
	vec_for_each(dev, &ns->devices) {
		if ((*dev)->gone || !(*dev)->has_link)
			continue;
		jw_object(jw, NULL);
		jw_uint(jw, "ifindex", (*dev)->ifindex);
		write_fields(jw, snapshot_device_fields, *dev);
		jw_object_end(jw);
	}
	jw_array_end(jw);
	jw_object_end(jw);
}

static void write_namespaces(struct jw *jw, const struct world *world)
{
	AUTO_FREE uint32_t *places = xcalloc(world->namespaces.len, sizeof(*places));
	const struct netns empty = { 0 };
	uint32_t count = 0;

	vec_for_each(ns, &world->namespaces)
		if (is_listed(*ns))
			places[(*ns)->id] = count++;
	jw_array(jw, "namespaces");
	vec_for_each(ns, &world->namespaces)
		if (is_listed(*ns))
			write_netns(jw, (*ns)->unrelated ? &empty : *ns, places);
	jw_array_end(jw);
}

static void write_quirks(struct jw *jw, const struct quirks *quirks)
{
	jw_array(jw, "quirks");
	for (enum quirk quirk = 0; quirk < QUIRK_COUNT; quirk++) {
		jw_object(jw, NULL);
		jw_string(jw, "name", quirk_name(quirk));
		jw_bool(jw, "holds", quirks->of[quirk].holds);
		jw_string(jw, "source", quirk_source_name(quirks->of[quirk].source));
		jw_object_end(jw);
	}
	jw_array_end(jw);
}

int snapshot_write(FILE *stream, const struct world *world, struct error *err)
{
	struct jw jw;

	if (snapshot_check_cost(snapshot_cost_of_world(world), err))
		return fail_prefix(err, "nothing is written, since it could not be read back");
	jw = jw_begin(stream);
	jw_uint(&jw, "version", SNAPSHOT_VERSION);
	write_text(&jw, "kernel", world->release);
	jw_array(&jw, "features");
	for (int bit = 0; bit < world->catalog.count; bit++)
		write_text(&jw, NULL, world->catalog.name[bit]);
	jw_array_end(&jw);
	write_quirks(&jw, &world->quirks);
	write_fields(&jw, snapshot_world_fields, world);
	write_namespaces(&jw, world);
	jw_finish(&jw);
	return 0;
}
