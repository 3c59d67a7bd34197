// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/ruleset.h"

#include <stdio.h>

struct place_key {
	uint32_t table, is_set;
	char name[RULESET_NAME_SIZE];
};

/* The index of @name, which is @next if it is new. */
static uint32_t place_of(struct ruleset *rules, struct place_key key, const char *name, size_t next)
{
	uint32_t *place;

	snprintf(key.name, sizeof(key.name), "%s", name);
	if (!rules->places) {
		rules->places = xcalloc(1, sizeof(*rules->places));
		*rules->places =
			(struct hash){ .key_size = sizeof(key), .value_size = sizeof(*place) };
	}
	place = hash_add(rules->places, &key);
	*place = *place ?: (uint32_t)next + 1;
	return *place - 1;
}

uint32_t ruleset_chain(struct ruleset *rules, uint32_t table, const char *name)
{
	const uint32_t index =
		place_of(rules, (struct place_key){ .table = table }, name, rules->chains.len);

	if (index == rules->chains.len) {
		vec_push(&rules->chains, (struct rule_chain){ .table = table });
		snprintf(rules->chains.at[index].name, RULESET_NAME_SIZE, "%s", name);
	}
	return index;
}

uint32_t ruleset_set(struct ruleset *rules, uint32_t table, const char *name)
{
	const uint32_t index =
		place_of(rules, (struct place_key){ table, .is_set = true }, name, rules->sets.len);

	if (index == rules->sets.len) {
		vec_push(&rules->sets, (struct rule_set){ .table = table });
		snprintf(rules->sets.at[index].name, RULESET_NAME_SIZE, "%s", name);
	}
	return index;
}

const struct rule_table *ruleset_table_of(const struct ruleset *rules, uint32_t chain)
{
	if (chain >= rules->chains.len || rules->chains.at[chain].table >= rules->tables.len)
		return NULL;
	return &rules->tables.at[rules->chains.at[chain].table];
}

/* What comes after the route has been chosen can only leave a mark, for a tunnel or for later. */
bool ruleset_base_matters(const struct base_chain *base, bool marks_route)
{
	if (base->hook == AT_OUTPUT)
		return marks_route || base->type != CHAIN_FILTER ||
		       base->priority <= RULESET_DNAT_PRIORITY;
	if (base->hook == AT_INPUT || base->hook == AT_FORWARD || base->hook == AT_POSTROUTING)
		return marks_route && base->type != CHAIN_NAT;
	return true;
}

/* What a chain or a set may do, with all that it leads to.  Both kinds of mark count as one. */
struct effects {
	bool is_seen, steers;
	uint32_t fields;		/* that it rewrites */
	uint32_t read, changed, raised; /* bits of marks; the last may become 1 */
};

struct survey {
	const struct ruleset *rules;
	struct effects *chains, *sets;
};

static void add_effects(struct effects *to, struct effects more)
{
	to->steers |= more.steers;
	to->fields |= more.fields;
	to->read |= more.read;
	to->changed |= more.changed;
	to->raised |= more.raised;
}

static uint32_t word_of(const rule_bytes *bytes)
{
	uint32_t word;

	memcpy(&word, bytes->bytes, sizeof(word));
	return word;
}

static bool is_masked_load(const struct rule_op *op, const struct rule_op *end)
{
	return end - op > 1 && op->code == OP_LOAD && op[1].code == OP_BITWISE &&
	       op[1].from == op->reg && op[1].reg == op->reg;
}

static bool sets_mark_from(const struct rule_op *op, const struct rule_op *end, uint8_t reg)
{
	return op < end && op->code == OP_SET && op->key != KEY_FIELDS && op->reg == reg;
}

/* Adds what the operations from @op on do with marks, and returns how many it has looked at. */
static size_t survey_marks(struct effects *to, const struct rule_op *op, const struct rule_op *end)
{
	const bool is_masked = is_masked_load(op, end);

	if (op->code == OP_SET) {
		to->changed |= ~op->target;
		to->raised |= ~op->target;
	} else if (op->key == KEY_CONSTANT && sets_mark_from(op + 1, end, op->reg)) {
		to->changed = UINT32_MAX;
		to->raised |= word_of(&op->a);
		return 2;
	} else if (is_masked && sets_mark_from(op + 2, end, op->reg) && op[2].key == op->key) {
		to->changed |= ~word_of(&op[1].a) | word_of(&op[1].b);
		to->raised |= word_of(&op[1].b);
		return 3;
	} else if (op->key == KEY_MARK || op->key == KEY_CT_MARK) {
		to->read |= is_masked ? word_of(&op[1].a) : UINT32_MAX;
	}
	return 1;
}

static struct effects survey_chain(struct survey *survey, uint32_t index, unsigned int depth);

static struct effects survey_set(struct survey *survey, uint32_t index, unsigned int depth)
{
	struct effects *effects = &survey->sets[index];

	if (effects->is_seen)
		return *effects;
	effects->is_seen = true;
	vec_for_each(element, &survey->rules->sets.at[index].elements)
		if (element->verdict >= OP_JUMP)
			add_effects(effects, survey_chain(survey, element->target, depth + 1));
	return *effects;
}

static struct effects survey_chain(struct survey *survey, uint32_t index, unsigned int depth)
{
	const struct rule_ops *ops = &survey->rules->chains.at[index].ops;
	struct effects *effects = &survey->chains[index];

	if (effects->is_seen)
		return *effects;
	if (depth > RULESET_DEPTH_MAX)
		return (struct effects){ .steers = true };
	effects->is_seen = true;
	for (size_t i = 0; i < ops->len; i++) {
		const struct rule_op *op = &ops->at[i];

		if (op->code >= OP_JUMP)
			add_effects(effects, survey_chain(survey, op->target, depth + 1));
		else if (op->code == OP_LOOKUP)
			add_effects(effects, survey_set(survey, op->target, depth));
		else if (op->code == OP_STEER)
			effects->steers = true;
		else if (op->code == OP_SET && op->key == KEY_FIELDS)
			effects->fields |= op->target;
		else if (op->code == OP_SET || op->code == OP_LOAD)
			i += survey_marks(effects, op, ops->at + ops->len) - 1;
	}
	return *effects;
}

static bool is_needed(struct effects effects, uint32_t marks, uint32_t fields)
{
	return effects.steers || (effects.raised & marks) || (effects.fields & fields);
}

/* One rule that names nobody, and may clear these @bits of a mark that the packet came with. */
static void reduce_to_clearing(struct rule_ops *ops, uint32_t bits)
{
	ops->len = 0;
	vec_push(ops, (struct rule_op){ .code = OP_MAYBE });
	vec_push(ops, (struct rule_op){ OP_LOAD, KEY_CONSTANT, .len = sizeof(bits),
					.a.len = sizeof(bits) });
	vec_push(ops, (struct rule_op){ OP_SET, KEY_MARK, .is_last = true, .target = ~bits });
}

static void drop_idle_bases(struct ruleset *rules, struct survey *survey, uint32_t marks,
			    uint32_t fields)
{
	uint32_t before;

	/* The bits that a needed chain reads are needed too. */
	do {
		before = marks;
		vec_for_each(base, &rules->bases)
			if (is_needed(survey_chain(survey, base->chain, 0), marks, fields))
				marks |= survey->chains[base->chain].read;
	} while (marks != before);
	vec_for_each(base, &rules->bases) {
		struct effects *effects = &survey->chains[base->chain];

		if (is_needed(*effects, marks, fields))
			continue;
		effects->is_seen = effects->changed & marks;
		if (effects->is_seen)
			reduce_to_clearing(&rules->chains.at[base->chain].ops, effects->changed);
		else
			strings_free(&base->devices);
	}
	vec_keep_if(base, &rules->bases, survey->chains[base->chain].is_seen);
}

/* What is forgotten leaves an empty place, so that the others keep their indexes. */
void ruleset_prune(struct ruleset *rules, uint32_t marks, uint32_t fields)
{
	const size_t count = rules->chains.len + rules->sets.len;
	AUTO_FREE struct effects *effects = xcalloc(count + 1, sizeof(*effects));
	struct survey survey = { rules, effects, effects + rules->chains.len };

	drop_idle_bases(rules, &survey, marks, fields);
	memset(effects, 0, count * sizeof(*effects));
	vec_for_each(base, &rules->bases)
		survey_chain(&survey, base->chain, 0);
	vec_for_each(chain, &rules->chains) {
		if (!survey.chains[chain - rules->chains.at].is_seen) {
			vec_free(&chain->ops);
			*chain = (struct rule_chain){ .is_loaded = true };
		}
	}
	vec_for_each(set, &rules->sets) {
		if (!survey.sets[set - rules->sets.at].is_seen) {
			vec_free(&set->elements);
			*set = (struct rule_set){ .is_loaded = true };
		}
	}
}

void ruleset_free(struct ruleset *rules)
{
	vec_for_each(base, &rules->bases)
		strings_free(&base->devices);
	vec_for_each(chain, &rules->chains)
		vec_free(&chain->ops);
	vec_for_each(set, &rules->sets)
		vec_free(&set->elements);
	vec_free(&rules->tables);
	vec_free(&rules->bases);
	vec_free(&rules->chains);
	vec_free(&rules->sets);
	if (rules->places)
		hash_free(rules->places);
	free(rules->places);
	rules->places = NULL;
}
