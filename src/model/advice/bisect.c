// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/bisect.h"

struct search {
	bisect_test *test;
	void *context;
	struct bisect_state state;
	bool has_failed;
};

static uint32_t halvings(size_t count)
{
	return count > 1 ? 64 - (uint32_t)__builtin_clzll(count - 1) : 0;
}

static uint32_t confirmations(size_t parts)
{
	return parts > 2 ? (uint32_t)parts : 2;
}

static bool works(struct search *search, size_t first, uint32_t left)
{
	bool result = false;

	search->state.first = first;
	if (!search->has_failed)
		search->has_failed = search->test(search->context, &search->state, left, &result);
	return result;
}

/* The cure so far is not enough, but is with the first @enough suspects.  Returns its next part. */
static size_t find_part(struct search *search, size_t enough)
{
	size_t too_few = 0;

	while (enough - too_few > 1) {
		const size_t middle = too_few + (enough - too_few) / 2;

		if (works(search, middle,
			  halvings(enough - too_few) + confirmations(search->state.cure.len + 1)))
			enough = middle;
		else
			too_few = middle;
	}
	return enough - 1;
}

/* One run that failed by chance is enough to have put an innocent part into the cure. */
static bool is_needed(struct search *search, size_t index, uint32_t left)
{
	const struct indexes cure = search->state.cure;
	struct indexes rest = { 0 };
	bool works_without;

	for (size_t i = 0; i < cure.len; i++)
		if (i != index)
			vec_push(&rest, cure.at[i]);
	search->state.cure = rest;
	works_without = works(search, 0, left);
	search->state.cure = cure;
	vec_free(&rest);
	return !works_without;
}

static bool is_confirmed(struct search *search)
{
	const size_t parts = search->state.cure.len;

	if (parts == 1)
		return is_needed(search, 0, 1) && works(search, 0, 0);
	for (size_t i = parts; i--;)
		if (!is_needed(search, i, (uint32_t)i))
			return false;
	return true;
}

static enum bisect_outcome run(struct search *search, size_t suspects)
{
	struct indexes *cure = &search->state.cure;
	size_t part = suspects;

	if (works(search, 0, bisect_most_steps(suspects, 1) - 1))
		return BISECT_WORKS;
	if (!suspects || !works(search, suspects, bisect_most_steps(suspects, 1) - 2))
		return BISECT_NO_CURE;
	do {
		if (!part || search->has_failed)
			return BISECT_UNSTEADY;
		part = find_part(search, part);
		vec_push(cure, part);
	} while (!works(search, 0, confirmations(cure->len)));
	return is_confirmed(search) ? BISECT_CURED : BISECT_UNSTEADY;
}

int bisect_search(size_t suspects, bisect_test *test, void *context, struct indexes *cure)
{
	struct search search = { test, .context = context };
	const enum bisect_outcome outcome = run(&search, suspects);

	*cure = search.state.cure;
	return search.has_failed ? -1 : (int)outcome;
}

uint32_t bisect_most_steps(size_t suspects, uint32_t parts)
{
	return suspects ? 2 + parts * (halvings(suspects) + 1) + confirmations(parts) : 1;
}

const char *bisect_outcome_name(enum bisect_outcome outcome)
{
	static const char *const names[] = {
		[BISECT_CURED] = "cured",
		[BISECT_WORKS] = "works",
		[BISECT_NO_CURE] = "no-cure",
		[BISECT_UNSTEADY] = "unsteady",
	};

	return names[outcome];
}
