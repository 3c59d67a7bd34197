/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Taking a change back later, when its devices may have moved and its namespaces ended. */
#pragma once

#include "change/transaction.h"

/* transaction_revert(), wherever the devices are now.  One that is lost is STATUS_NOT_RESTORED. */
int revert_all(struct host *host, struct transaction *tx, struct error *err);
/*
 * For a namespace that only we keep alive: restores its devices, since a NIC will outlive it,
 * and leaves them out of the transaction from now on.
 */
void revert_netns(struct host *host, struct transaction *tx, struct netns *ns);
/* The last part of that alone, for the guardian. */
void revert_forget_netns(struct host *host, struct netns *ns);
