// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/question.h"

#define FIRST_SLOTS 64
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

static size_t hash(const struct question *question)
{
	uint64_t words[sizeof(*question) / sizeof(uint64_t)], mixed = 0;

	memcpy(words, question, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		mixed = (mixed ^ words[i]) * GOLDEN_RATIO;
		mixed ^= mixed >> 32;
	}
	return (size_t)mixed;
}

/* The slot that has the fact, or else the empty one where it belongs. */
static struct fact **find_slot(const struct facts *facts, const struct question *question)
{
	for (size_t at = hash(question);; at++) {
		struct fact **slot = &facts->slots[at & (facts->slot_count - 1)];

		if (!*slot || !memcmp(&(*slot)->question, question, sizeof(*question)))
			return slot;
	}
}

static void grow(struct facts *facts)
{
	AUTO_FREE struct fact **old = facts->slots;
	const size_t old_count = facts->slot_count;

	facts->slot_count = old_count ? 2 * old_count : FIRST_SLOTS;
	facts->slots = xcalloc(facts->slot_count, sizeof(struct fact *));
	for (size_t i = 0; i < old_count; i++)
		if (old[i])
			*find_slot(facts, &old[i]->question) = old[i];
}

struct fact *question_file(struct facts *facts, const struct question *question, bool *is_new)
{
	struct fact **slot;

	if (2 * facts->count >= facts->slot_count)
		grow(facts);
	slot = find_slot(facts, question);
	*is_new = !*slot;
	if (*is_new) {
		*slot = xcalloc(1, sizeof(**slot));
		(*slot)->question = *question;
		facts->count++;
	}
	return *slot;
}

void question_forget_all(struct facts *facts)
{
	for (size_t i = 0; i < facts->slot_count; i++) {
		if (facts->slots[i])
			vec_free(&facts->slots[i]->hops);
		free(facts->slots[i]);
	}
	free(facts->slots);
	vec_free(&facts->wanted);
	*facts = (struct facts){ 0 };
}
