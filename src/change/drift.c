// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/drift.h"

#include "change/transaction.h"

/* A dry run gives up, in each goal, whatever the real one would skip. */
static void give_up_skipped(struct plan *plan)
{
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();
	struct transaction tx = { .plan = *plan };
	struct error ignored;

	/* The real one would ask again for what a driver has failed to turn off, and may get it. */
	vec_for_each(each, &plan->records) {
		struct record *record = *each;

		record->goal.skippable = featset_without(
			record->goal.skippable,
			featset_and(rules_failed(record->dev), record->dev->forced));
	}
	transaction_run(&tx, &model.backend, &ignored);
	*plan = tx.plan;
}

bool drift_find(struct plan *plan)
{
	plan_close(plan);
	if (plan_judge(plan))
		give_up_skipped(plan);
	return plan_judge(plan);
}
