// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/side_effects.h"

int add_side_effects(struct transaction *tx, bool list_all, struct error *err)
{
	CLEANUP(rehearsal_undo) struct rehearsal rehearsal = { 0 };
	struct plan *plan = &tx->plan;
	AUTO_DEVICES(found);

	vec_for_each(record, &plan->records)
		(*record)->after = (*record)->dev->features;
	if (!tx->backend->ops->discover || !plan_written(plan))
		return 0;
	if (tx->backend->ops->discover(tx->backend, list_all, err))
		return -1;
	plan_close(plan);
	vec_for_each(record, &plan->records)
		if (!(*record)->saved)
			vec_push(&found, (*record)->dev);
	if (!found.len)
		return 0;
	if (tx->backend->ops->read(tx->backend, &found, err))
		return -1;
	vec_for_each(dev, &found) {
		struct record *record = plan_record(plan, *dev);

		record->before = record->after = (*dev)->features;
	}
	vec_for_each(record, &plan->records)
		rehearse_state(&rehearsal, (*record)->dev, (*record)->before);
	vec_for_each(dev, &found)
		rehearse_update(&rehearsal, *dev);
	vec_for_each(dev, &found)
		plan_record(plan, *dev)->before = (*dev)->features;
	return 0;
}
