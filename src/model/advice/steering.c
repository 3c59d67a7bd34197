// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/steering.h"

static bool has_note(const struct way *way, enum note_kind kind)
{
	vec_for_each(note, &way->notes)
		if (note->kind == kind)
			return true;
	return false;
}

const struct note *steering_find(const struct way *way)
{
	const enum verdict routed = branches_verdict(&way->branches);
	const bool ends_in_pieces = routed == VERDICT_SPLIT || routed == VERDICT_UNMERGED;

	/* Wherever its pieces go, a packet has been split. */
	vec_for_each(note, &way->notes)
		if (note->kind == NOTE_MAY_STEER && !(note->steering.in_pieces && ends_in_pieces))
			return note;
	return NULL;
}

bool steering_is_possible(const struct way *way)
{
	return has_note(way, NOTE_MAY_STEER);
}

bool steering_is_unread(const struct way *way)
{
	return has_note(way, NOTE_RULES_UNREAD);
}

void steering_judge(struct path *path)
{
	const struct note *note = steering_find(&path->way);

	if (!note)
		return;
	path->verdict = VERDICT_UNKNOWN;
	path->cause = CAUSE_NONE;
	path->split_at = NULL;
	/* It is the verdict's reason, and need not be said again. */
	path->way.notes.at[note - path->way.notes.at].routine = true;
}
