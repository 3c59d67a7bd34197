// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settings.h"

#include "base/text.h"

struct strings settings_split(const struct invocation *inv)
{
	struct strings settings = { 0 };

	for (size_t i = 1; i < inv->operands.len; i++) {
		const char *word = inv->operands.at[i], *equals = strchr(word, '=');

		vec_push(&settings, xstrndup(word, strcspn(word, "=")));
		vec_push(&settings,
			 xstrdup(equals ? equals + 1 : invocation_operand(inv, ++i, "")));
	}
	return settings;
}

static bool is_value_of_limit(const char *word)
{
	struct error ignored;

	return !limit_goal_add(&(struct limit_goal){ 0 }, LIMIT_GSO_MAX_SIZE, word, &ignored);
}

int settings_to_goal(const struct strings *settings, const struct catalog *catalog,
		     struct goal *goal, struct error *err)
{
	bool value;

	*goal = (struct goal){ 0 };
	if (settings->len && word_parse_bool(settings->at[0], &value))
		return fail(
			err, STATUS_USAGE,
			"a selector must come before the first feature, as in 'set eth0 gro on'");
	if (settings->len && is_value_of_limit(settings->at[0]))
		return fail(
			err, STATUS_USAGE,
			"a selector must come before the first limit, as in 'set eth0 gso_max_segs 64'");
	for (size_t i = 0; i + 1 < settings->len; i += 2)
		if (goal_add(goal, catalog, settings->at[i], settings->at[i + 1], err))
			return -1;
	return 0;
}
