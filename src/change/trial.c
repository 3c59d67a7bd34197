// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/trial.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/signals.h"
#include "kernel/collect.h"

/* Autonegotiation takes a few seconds, and a bridge's spanning tree another thirty. */
#define LINK_PATIENCE_MS 45000
#define LINK_POLL_MS 20
/* How long after we should be back the guardian concludes that we are stopped or stuck. */
#define GUARDIAN_GRACE_MS 60000

static int check_interrupted(struct error *err)
{
	const int signo = signals_pending();

	return signo ? fail(err, STATUS_REFUSED, "interrupted by SIG%s", signals_name(signo)) : 0;
}

static bool is_working(const struct link *link)
{
	return link_is_live(link) && !link->idle_port;
}

/* Whether @dev works as it did before the change.  The world keeps that earlier state. */
static int read_link_state(struct host *host, struct device *dev, bool *is_back, struct error *err)
{
	const struct link known = dev->link;

	*is_back = true;
	if (dev->gone || !is_working(&known))
		return 0;
	dev->has_link = false;
	if (collect_link(host, dev, err))
		return -1;
	/* A bond may have failed over to another port, which serves as well. */
	*is_back = dev->gone || is_working(&dev->link) ||
		   (link_is_live(&dev->link) && dev->uppers.len &&
		    dev->uppers.at[0]->kind->ops->fails_over);
	dev->link.flags = known.flags;
	dev->link.idle_port = known.idle_port;
	return 0;
}

/* Sets @was_down if it had to wait. */
static int await_link(struct host *host, struct device *dev, int64_t deadline, bool *was_down,
		      struct error *err)
{
	for (;;) {
		bool is_back;

		if (check_interrupted(err) || read_link_state(host, dev, &is_back, err))
			return -1;
		if (is_back)
			return 0;
		if (now_ms() > deadline)
			return fail(err, STATUS_REFUSED, "the link of %s has not come back",
				    dev->name);
		*was_down = true;
		usleep(LINK_POLL_MS * 1000);
	}
}

/* Only a card resets, and the devices above it then follow. */
int trial_await_links(struct guarded *change, struct error *err)
{
	const int64_t deadline = now_ms() + LINK_PATIENCE_MS;
	struct host *host = change->kernel.host;
	bool was_down = false;

	vec_for_each(dev, &change->tx.plan.devices)
		if ((*dev)->kind->is_nic && await_link(host, *dev, deadline, &was_down, err))
			return -1;
	if (!was_down)
		return 0;
	vec_for_each(dev, &change->tx.plan.devices)
		if (await_link(host, *dev, deadline, &was_down, err))
			return -1;
	return 0;
}

/* The pinned change's guardian puts back whatever this writes, so it needs none of its own. */
int trial_switch(struct guarded *change, struct plan *state, struct error *err)
{
	CLEANUP(transaction_free) struct transaction tx = { .plan = *state };

	*state = (struct plan){ 0 };
	guardian_set_deadline(&change->guardian, 0);
	if (!guardian_is_watching(&change->guardian))
		return fail(err, STATUS_REFUSED, "the temporary change has been ended meanwhile");
	vec_for_each(record, &tx.plan.records)
		if (plan_record(&change->tx.plan, (*record)->dev))
			plan_record(&change->tx.plan, (*record)->dev)->written = true;
	if (tx.plan.records.len && transaction_run(&tx, &change->kernel.backend, err)) {
		/* The caller may want to say what was refused. */
		*state = tx.plan;
		tx.plan = (struct plan){ 0 };
		return -1;
	}
	return trial_await_links(change, err);
}

/* Listing them takes all of /proc, and only a guardian joins them between two runs. */
static const struct pids *list_spared(struct guarded *change)
{
	if (!change->has_spared) {
		vec_free(&change->spared);
		change->spared = child_list_all();
	}
	change->has_spared = true;
	return &change->spared;
}

int trial_run(struct guarded *change, const struct trial_command *command,
	      struct trial_result *result, struct error *err)
{
	const bool is_ours = command->streams != TRIAL_SHARES_STREAMS;
	const struct child_setup setup = {
		command->argv,
		command->netns_fd,
		.stdout_to_stderr = command->streams == TRIAL_TO_STDERR,
		.no_input = is_ours,
		.no_output = command->streams == TRIAL_SILENT,
		.ends_with_us = is_ours,
		.adopts_orphans = is_ours,
		.signal_mask = signals_original_mask(),
	};
	const struct pids *spared = is_ours || command->limit_ms ? list_spared(change) : NULL;
	const int64_t start = now_ms();
	const int64_t deadline = command->limit_ms ? start + command->limit_ms : INT64_MAX;
	sigset_t awaited = *signals_stop_set();
	struct child child = { .awaited = &awaited, .pass_hangup = true };

	if (signals_pending())
		return fail(err, STATUS_REFUSED, "interrupted before %s was run", command->argv[0]);
	/* Stop signals then stay pending, for all that follows to see. */
	if (is_ours)
		sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigprocmask(SIG_BLOCK, &awaited, NULL);
	guardian_set_deadline(&change->guardian,
			      command->limit_ms ? command->limit_ms + GUARDIAN_GRACE_MS : 0);
	child.pid = child_start(&setup, err);
	if (child.pid < 0)
		return -1;
	for (int64_t left = deadline - start, tended = start;
	     !child.has_ended && left > 0 && !(is_ours && signals_pending());
	     left = deadline - now_ms()) {
		child_wait(&child, MIN(left, HOST_REVIEW_MS));
		if (!child.has_ended && change->guardian.pid &&
		    now_ms() - tended >= HOST_REVIEW_MS) {
			guarded_tend(change);
			tended = now_ms();
		}
	}
	*result = (struct trial_result){ child.status, !child.has_ended, now_ms() - start };
	/* What one run of a test leaves behind would disturb the next. */
	if (!child.has_ended || is_ours) {
		child_kill_all(&child, spared);
		result->status = child.status;
	}
	return is_ours ? check_interrupted(err) : 0;
}

/* A new upper device takes LRO away only at the next change, whichever that is. */
static bool has_lost_lro(const struct record *record)
{
	const int lro = device_catalog(record->dev)->bit[K_LRO];

	return !record->dev->gone && featset_has(record->before.active, lro) &&
	       featset_has(rules_pending(&record->dev->features), lro);
}

int trial_end(struct guarded *change, struct error *err)
{
	const int result = guarded_revert(change, err);

	vec_for_each(each, &change->tx.plan.records) {
		const struct record *record = *each;

		if (record->written && record->dev->gone && !record->astray &&
		    !host_side(change->kernel.host, record->dev->netns)->released)
			log_line("warning: %s was deleted, so there is nothing to restore",
				 record->name);
		else if (!result && record->dev->kind->is_nic && has_lost_lro(record))
			log_line("warning: %s requests rx-lro as before, but has not got it back",
				 record->name);
	}
	return result;
}
