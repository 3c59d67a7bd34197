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
	rules->places.key_size = sizeof(key);
	rules->places.value_size = sizeof(*place);
	place = hash_add(&rules->places, &key);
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

enum effect {
	EFFECT_SEEN = BIT(0),
	EFFECT_STEERS = BIT(1),
	EFFECT_READS_MARK = BIT(2),
	EFFECT_MARKS = BIT(3),
};

/* The effects of each chain and set, with those of all that it leads to. */
struct survey {
	const struct ruleset *rules;
	uint8_t *chains, *sets;
};

static uint8_t survey_chain(struct survey *survey, uint32_t index, unsigned int depth);

static uint8_t survey_set(struct survey *survey, uint32_t index, unsigned int depth)
{
	uint8_t *effects = &survey->sets[index];

	if (*effects)
		return *effects;
	*effects = EFFECT_SEEN;
	vec_for_each(element, &survey->rules->sets.at[index].elements)
		if (element->verdict >= OP_JUMP)
			*effects |= survey_chain(survey, element->target, depth + 1);
	return *effects;
}

static uint8_t survey_chain(struct survey *survey, uint32_t index, unsigned int depth)
{
	uint8_t *effects = &survey->chains[index];

	if (*effects || depth > RULESET_DEPTH_MAX)
		return *effects ?: EFFECT_STEERS;
	*effects = EFFECT_SEEN;
	vec_for_each(op, &survey->rules->chains.at[index].ops) {
		if (op->code >= OP_JUMP)
			*effects |= survey_chain(survey, op->target, depth + 1);
		else if (op->code == OP_LOOKUP)
			*effects |= survey_set(survey, op->target, depth);
		else if (op->code == OP_STEER || op->code == OP_SET)
			*effects |= op->code == OP_STEER ? EFFECT_STEERS : EFFECT_MARKS;
		else if (op->code == OP_LOAD && (op->key == KEY_MARK || op->key == KEY_CT_MARK))
			*effects |= EFFECT_READS_MARK;
	}
	return *effects;
}

static void drop_idle_bases(struct ruleset *rules, struct survey *survey, bool marks_route)
{
	uint8_t wanted = EFFECT_STEERS | (marks_route ? EFFECT_MARKS : 0);

	vec_for_each(base, &rules->bases) {
		const uint8_t effects = survey_chain(survey, base->chain, 0);

		if ((effects & EFFECT_STEERS) && (effects & EFFECT_READS_MARK))
			wanted |= EFFECT_MARKS;
	}
	vec_for_each(base, &rules->bases)
		if (!(survey->chains[base->chain] & wanted))
			strings_free(&base->devices);
	vec_keep_if(base, &rules->bases, survey->chains[base->chain] & wanted);
}

/* What is forgotten leaves an empty place, so that the others keep their indexes. */
void ruleset_prune(struct ruleset *rules, bool marks_route)
{
	const size_t count = rules->chains.len + rules->sets.len;
	AUTO_FREE uint8_t *effects = xcalloc(count + 1, sizeof(*effects));
	struct survey survey = { rules, effects, effects + rules->chains.len };

	drop_idle_bases(rules, &survey, marks_route);
	memset(effects, 0, count);
	vec_for_each(base, &rules->bases)
		survey_chain(&survey, base->chain, 0);
	vec_for_each(chain, &rules->chains) {
		if (!survey.chains[chain - rules->chains.at]) {
			vec_free(&chain->ops);
			*chain = (struct rule_chain){ .is_loaded = true };
		}
	}
	vec_for_each(set, &rules->sets) {
		if (!survey.sets[set - rules->sets.at]) {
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
	hash_free(&rules->places);
}
