// SPDX-License-Identifier: GPL-2.0-or-later
#include "session/warnings.h"

static bool same_text(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static bool are_same(const struct warning *a, const struct warning *b)
{
	return a->code == b->code && a->dev == b->dev && a->number == b->number &&
	       same_text(a->subject, b->subject) && same_text(a->detail, b->detail);
}

void warnings_add(struct warnings *warnings, struct warning warning)
{
	const size_t earlier = warnings->list.len;

	if (earlier && are_same(vec_last(&warnings->list), &warning))
		return;
	if (warnings->listener && !warning_is_about_fix(warning.code))
		warnings->listener(&warning, earlier);
	warning.subject = warning.subject ? xstrdup(warning.subject) : NULL;
	warning.detail = warning.detail ? xstrdup(warning.detail) : NULL;
	vec_push(&warnings->list, warning);
}

void warnings_add_partly_off(struct warnings *warnings, const struct device *dev,
			     struct featset leftovers)
{
	featset_for_each(bit, leftovers)
		warnings_add(warnings,
			     (struct warning){ WARNING_PARTLY_OFF, .dev = dev, .number = bit });
}

/* They own no strings. */
void warnings_drop_about_fixes(struct warnings *warnings)
{
	size_t kept = 0;

	vec_for_each(warning, &warnings->list)
		if (!warning_is_about_fix(warning->code))
			warnings->list.at[kept++] = *warning;
	warnings->list.len = kept;
}

void warnings_free(struct warnings *warnings)
{
	vec_for_each(warning, &warnings->list) {
		free((char *)warning->subject);
		free((char *)warning->detail);
	}
	vec_free(&warnings->list);
}

const char *warnings_barrier_text(enum barrier barrier)
{
	static const char *const texts[] = {
		[BARRIER_HIDDEN] =
			"we may not inspect it, which for a process takes CAP_SYS_PTRACE",
		[BARRIER_CLOSED] = "entering it takes CAP_SYS_ADMIN",
		[BARRIER_UNFOUND] =
			"no name, process, mount or descriptor that we can see leads to it",
		[BARRIER_UNRECORDED] = "the snapshot has no record of it",
	};

	return texts[barrier];
}
