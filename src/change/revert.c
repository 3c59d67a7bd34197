// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/revert.h"

#include "change/departures.h"
#include "change/restore.h"

int revert_all(struct host *host, struct transaction *tx, struct error *err)
{
	const size_t namespaces = host->world->namespaces.len;

	host_forget_places(host);
	for (size_t id = 0; id < namespaces; id++)
		departures_follow(host, &tx->plan, host->world->namespaces.at[id]);
	return transaction_revert(tx, err) ? -1 : restore_check_astray(&tx->plan, err);
}

void revert_netns(struct host *host, struct transaction *tx, struct netns *ns)
{
	struct VEC(struct record *) records = { 0 };

	vec_for_each(record, &tx->plan.records)
		if ((*record)->dev->netns == ns)
			vec_push(&records, *record);
	departures_follow(host, &tx->plan, ns);
	vec_for_each(record, &records)
		restore_record(tx->backend, *record);
	vec_free(&records);
	revert_forget_netns(host, ns);
}

void revert_forget_netns(struct host *host, struct netns *ns)
{
	vec_for_each(dev, &ns->devices)
		(*dev)->gone = true;
	host_release(host, ns);
}
