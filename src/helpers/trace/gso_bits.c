// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/gso_bits.h"

#include <bpf/btf.h>
#include <stdio.h>

#include "model/packet/gso_type.h"

#define PREFIX "SKB_GSO_"

/* The enum has no name of its own, so it is known by its first member. */
static const struct btf_type *find_enum(const struct btf *btf)
{
	for (uint32_t id = 1; id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_enum(type) && btf_vlen(type) &&
		    streq(btf__name_by_offset(btf, btf_enum(type)->name_off), PREFIX "TCPV4"))
			return type;
	}
	return NULL;
}

static void name_bits(struct gso_bits *bits, const struct btf *btf, const struct btf_type *type)
{
	for (int bit = 0; bit < GSO_BIT_COUNT; bit++)
		snprintf(bits->name[bit], sizeof(bits->name[bit]), "BIT_%d", bit);
	for (int i = 0; i < btf_vlen(type); i++) {
		const struct btf_enum *member = &btf_enum(type)[i];
		const char *name = skip_prefix(btf__name_by_offset(btf, member->name_off), PREFIX);
		uint32_t mask = (uint32_t)member->val;

		if (name && __builtin_popcount(mask) == 1)
			snprintf(bits->name[__builtin_ctz(mask)], sizeof(bits->name[0]), "%s",
				 name);
	}
}

int gso_bits_read(struct gso_bits *bits, const struct btf *btf, struct error *err)
{
	const struct btf_type *type = find_enum(btf);

	if (!type)
		return fail(err, STATUS_SYSTEM, "the kernel's BTF names no " PREFIX " types");
	name_bits(bits, btf, type);
	return 0;
}

uint32_t gso_bits_mask(const struct gso_bits *bits, const char *name)
{
	for (int bit = 0; bit < GSO_BIT_COUNT; bit++)
		if (streq(bits->name[bit], name))
			return BIT(bit);
	return 0;
}

struct strings gso_bits_names(const struct gso_bits *bits, uint32_t value)
{
	struct strings names;
	gso_set known = 0;

	for (int type = 0; type < GSO_TYPE_COUNT; type++) {
		const uint32_t mask = gso_bits_mask(bits, gso_types[type].name);

		known |= value & mask ? BIT(type) : 0;
		value &= ~mask;
	}
	names = gso_type_names(known);
	for (int bit = 0; bit < GSO_BIT_COUNT; bit++)
		if (value & BIT(bit))
			vec_push(&names, xstrdup(bits->name[bit]));
	return names;
}
