// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/fixes.h"

#include "output/path/fix.h"

static bool may_have_fix(const struct split *split)
{
	return split->cause == CAUSE_FEATURE_OFF || split->cause == CAUSE_SIZE_LIMIT ||
	       split->cause == CAUSE_SEGS_LIMIT || split->cause == CAUSE_QDISC;
}

/* The scope's own facts are as old as the trace, so @session asks again. */
static struct device *fetch_device(struct session *session, const struct trace_scope *scope,
				   struct device_key key)
{
	const struct netns *traced = scope_netns(scope, key.netns);
	const struct host_netns *side = traced ? host_side(&scope->session.host, traced) : NULL;
	struct netns *ns = session->world.namespaces.at[0];
	struct device *dev = NULL;
	struct error ignored;

	if (!side || side->released)
		return NULL;
	if (side->path)
		ns = host_netns_at(&session->host,
				   &(struct netns_place){ traced->name, side->path, side->inode },
				   &ignored);
	if (!ns || collect_ifindex(&session->host, ns, key.ifindex, &dev, &ignored) || !dev)
		return NULL;
	ns->selected = true;
	if (session_fetch(session, &(struct devices){ .at = &dev, .len = 1 },
			  NEED_LOWERS | NEED_DETAILS, &ignored))
		return NULL;
	return dev->gone ? NULL : dev;
}

/* It removes every obstacle at @dev, or the packet would be split there all the same. */
static void find_fix(struct review *review, struct device *dev, struct split *split)
{
	CLEANUP(path_fix_free) struct path_fix fix = { 0 };
	struct xmit_check check;
	struct error ignored;

	dev->masks = split_masks(split);
	check = xmit_check_run(dev, &split->packet, false);
	fix = path_fix_device(&check);
	review_fix(review, &fix, &ignored);
	split->fix = path_fix_commands(&fix);
	split->is_intended = fix.is_unwanted;
}

/* The policy is resolved once, so all the namespaces have to be open by then. */
void fixes_find(struct fixes *fixes, struct tally *tally, struct trace_scope *scope)
{
	struct session *session = &fixes->session;
	AUTO_FREE struct device **devices = xcalloc(tally->splits.len, sizeof(struct device *));
	struct error ignored;

	for (size_t i = 0; i < tally->splits.len; i++) {
		if (!may_have_fix(&tally->splits.at[i]))
			continue;
		if (!session->live &&
		    session_open(session, (struct session_options){ 0 }, &ignored))
			return;
		devices[i] = fetch_device(session, scope, tally->splits.at[i].row.device);
	}
	fixes->review = review_new(session);
	fixes->review.told = &scope->session.warnings;
	for (size_t i = 0; i < tally->splits.len; i++)
		if (devices[i])
			find_fix(&fixes->review, devices[i], &tally->splits.at[i]);
}

void fixes_free(struct fixes *fixes)
{
	if (fixes->review.told)
		warnings_drop_about_fixes(fixes->review.told);
	review_free(&fixes->review);
	session_close(&fixes->session);
}
