// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/advice/remedy.h"

#include "model/path/standby.h"

static bool is_empty(const struct path_fix *fix)
{
	return !fix->steps.len && !fix->qdiscs.len;
}

struct remedy remedy_of_fix(struct path_fix fix, const struct intent *intent)
{
	if (intent_find_breach(intent, &fix.steps)) {
		path_fix_free(&fix);
		return (struct remedy){ .kind = REMEDY_UNWANTED };
	}
	return (struct remedy){ is_empty(&fix) ? REMEDY_NONE : REMEDY_FIX, .fix = fix };
}

void remedy_free(struct remedy *remedy)
{
	path_fix_free(&remedy->fix);
	path_fix_free(&remedy->part);
}

const struct path_fix *remedy_needed(const struct remedy *remedy)
{
	return is_empty(&remedy->part) ? &remedy->fix : &remedy->part;
}

static bool includes(const struct path_fix *whole, const struct path_fix *part)
{
	size_t found = 0;

	vec_for_each(step, &part->steps) {
		bool has = false;

		vec_for_each(other, &whole->steps)
			has |= fix_steps_match(step, other);
		found += has;
	}
	vec_for_each(change, &part->qdiscs)
		vec_for_each(other, &whole->qdiscs)
			found += change->qdisc == other->qdisc;
	return found == part->steps.len + part->qdiscs.len;
}

struct remedy remedy_at_device(const struct xmit_check *check, const struct intent *intent)
{
	return remedy_of_fix(path_fix_device(check), intent);
}

struct remedy remedy_of_hazard(const struct hazard *hazard, const struct intent *intent)
{
	enum remedy_kind kind = REMEDY_NONE;

	for (size_t i = 0; i < FAULT_CURES_MAX; i++) {
		const struct remedy remedy =
			remedy_of_fix((struct path_fix){ .steps = hazard_cure(hazard, i) }, intent);

		if (remedy.kind == REMEDY_FIX)
			return remedy;
		kind = kind ?: remedy.kind;
	}
	return (struct remedy){ .kind = kind };
}

struct remedy remedy_at_sender(const struct walked *record, const struct xmit_check *check,
			       const struct intent *intent)
{
	struct remedy remedy =
		remedy_of_fix(path_fix_sender(record->query, record->walk, check), intent);

	if (remedy.kind == REMEDY_FIX)
		remedy.kind = REMEDY_SMALLER_PACKETS;
	return remedy;
}

struct remedy remedy_on_way(const struct walked *record, const struct xmit_check *check,
			    const struct intent *intent)
{
	struct remedy here = remedy_at_device(check, intent), whole;

	if (here.kind == REMEDY_UNWANTED)
		return here;
	whole = remedy_of_fix(path_fix_find(record->query, record->sizes, record->walk), intent);
	/* A rescue is for a hazard further on, which is a problem of its own. */
	if (whole.fix.is_rescue) {
		path_fix_free(&whole.fix);
		whole.kind = REMEDY_NONE;
	}
	if (whole.kind == REMEDY_FIX || (whole.kind && !here.kind)) {
		if (includes(&whole.fix, &here.fix))
			whole.part = here.fix;
		else
			path_fix_free(&here.fix);
		return whole;
	}
	if (!here.kind)
		here = remedy_at_sender(record, check, intent);
	if (!here.kind && standby_able_port(check))
		here.kind = REMEDY_OTHER_PORT;
	return here;
}
