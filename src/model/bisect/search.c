// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/bisect/search.h"

/* As things are, and with the cure. */
#define CONFIRMATIONS 2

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

		if (works(search, middle, halvings(enough - too_few) + CONFIRMATIONS))
			enough = middle;
		else
			too_few = middle;
	}
	return enough - 1;
}

static enum bisect_outcome run(struct search *search, size_t suspects)
{
	const struct indexes none = { 0 };
	struct indexes cure;
	size_t part = suspects;
	bool works_anyway;

	if (works(search, 0, bisect_most_steps(suspects, 1) - 1))
		return BISECT_WORKS;
	if (!suspects || !works(search, suspects, bisect_most_steps(suspects, 1) - 2))
		return BISECT_NO_CURE;
	do {
		part = find_part(search, part);
		vec_push(&search->state.cure, part);
	} while (part && !search->has_failed && !works(search, 0, CONFIRMATIONS));

	cure = search->state.cure;
	search->state.cure = none;
	works_anyway = works(search, 0, 1);
	search->state.cure = cure;
	return !works_anyway && works(search, 0, 0) ? BISECT_CURED : BISECT_UNSTEADY;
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
	return suspects ? 2 + parts * (halvings(suspects) + 1) + CONFIRMATIONS : 1;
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
