// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/trace/scope.h"

static uint32_t inode_of(const struct trace_scope *scope, const struct netns *ns)
{
	return (uint32_t)host_side(&scope->session.host, ns)->inode;
}

static struct device_key scope_key(const struct trace_scope *scope, const struct device *dev)
{
	return (struct device_key){ inode_of(scope, dev->netns), dev->ifindex };
}

static int compare_entries(const void *left, const void *right)
{
	const struct netns_entry *a = left, *b = right;

	return (a->inode > b->inode) - (a->inode < b->inode);
}

struct netns *scope_netns(const struct trace_scope *scope, uint32_t inode)
{
	const struct netns_entry sought = { .inode = inode }, *found = NULL;

	if (scope->namespaces.len)
		found = bsearch(&sought, scope->namespaces.at, scope->namespaces.len,
				sizeof(sought), compare_entries);
	return found ? found->ns : NULL;
}

static int make_keys(struct trace_scope *scope, bool by_device, struct error *err)
{
	vec_for_each(ns, &scope->session.world.namespaces) {
		if (!(*ns)->selected)
			continue;
		if (host_netns_fd(&scope->session.host, *ns, err) < 0)
			return -1;
		vec_push(&scope->namespaces, (struct netns_entry){ inode_of(scope, *ns), *ns });
		if (!by_device)
			vec_push(&scope->keys, (struct device_key){ inode_of(scope, *ns), 0 });
	}
	if (by_device)
		vec_for_each(dev, &scope->devices)
			vec_push(&scope->keys, scope_key(scope, *dev));
	vec_sort(&scope->namespaces, compare_entries);
	vec_sort(&scope->keys, tally_compare_devices);
	return 0;
}

struct trace_scope *scope_open(struct session_options options, const char *selector,
			       struct error *err)
{
	struct trace_scope *scope = xcalloc(1, sizeof(*scope));
	struct session *session = &scope->session;

	if (session_open(session, options, err) ||
	    session_select(session, selector, TOPIC_LINK, &scope->devices, err) ||
	    make_keys(scope, selector, err)) {
		scope_free(scope);
		return NULL;
	}
	return scope;
}

static int select_present(struct trace_scope *scope, const char *text, struct error *err)
{
	CLEANUP(selector_free) struct selector selector = selector_parse(text, true);
	CLEANUP(selection_free) struct selection selection = { 0 };
	struct session *session = &scope->session;

	session_warn_left_out(session);
	if (session_prepare(session, &(struct scope){ .selector = &selector }, 1, err))
		return -1;
	if (selector_pick(&selector, &session->world, NULL, true, &selection, err))
		return -1;
	if (session_fetch(session, &selection.devices, TOPIC_LINK, err))
		return -1;
	vec_for_each(dev, &selection.devices)
		if (!(*dev)->gone)
			vec_push(&scope->devices, *dev);
	return make_keys(scope, text, err);
}

struct trace_scope *scope_reopen(struct session_options options, const char *selector,
				 struct error *err)
{
	struct trace_scope *scope = xcalloc(1, sizeof(*scope));
	const bool opened = !session_open(&scope->session, options, err);

	if (opened ? !select_present(scope, selector, err) : err->code == STATUS_NOT_FOUND)
		return scope;
	scope_free(scope);
	return NULL;
}

void scope_free(struct trace_scope *scope)
{
	if (!scope)
		return;
	vec_free(&scope->namespaces);
	vec_free(&scope->keys);
	devices_free(&scope->devices);
	session_close(&scope->session);
	free(scope);
}

/* The next namespace may get the inode of one that we let go, and must not be counted for it. */
void scope_release_abandoned(struct trace_scope *scope, struct counter *counter)
{
	struct host *host = &scope->session.host;

	host_forget_places(host);
	vec_for_each(ns, &scope->session.world.namespaces) {
		if (!host_is_abandoned(host, *ns))
			continue;
		counter_forget_netns(counter, &scope->keys, inode_of(scope, *ns));
		host_release(host, *ns);
	}
}

/* UINT32_MAX if it is on no flow's way. */
static uint32_t first_step(const struct traced_device *device)
{
	uint32_t step = UINT32_MAX;

	vec_for_each(row, &device->rows)
		if (row->count.step && row->count.step < step)
			step = row->count.step;
	return step;
}

static int compare_devices(const void *left, const void *right)
{
	const struct traced_device *a = left, *b = right;

	if (first_step(a) != first_step(b))
		return first_step(a) < first_step(b) ? -1 : 1;
	return tally_compare_devices(&(struct device_key){ a->netns->id, a->ifindex },
				     &(struct device_key){ b->netns->id, b->ifindex });
}

static bool is_card(const struct device *dev)
{
	return dev && dev->kind->is_nic;
}

void scope_list_devices(const struct trace_scope *scope, const struct tally *tally,
			struct trace_report *report)
{
	struct device_keys listed = { 0 };

	trace_report_clear(report);
	report->missed = tally->missed;
	vec_for_each(count, &tally->counts) {
		const struct netns *ns = scope_netns(scope, count->device.netns);
		const struct device *dev =
			ns ? netns_find_ifindex(ns, count->device.ifindex) : NULL;
		const char *name = dev && !*count->name && count->dropped ? dev->name : count->name;
		struct traced_device *device;

		if (!ns || !*name || (report->only_splits && !count->split && !count->dropped))
			continue;
		if (!listed.len || tally_compare_devices(vec_last(&listed), &count->device)) {
			vec_push(&listed, count->device);
			vec_push(&report->devices,
				 (struct traced_device){ name, ns, count->device.ifindex,
							 .is_card = is_card(dev) });
		}
		device = vec_last(&report->devices);
		vec_push(&device->rows,
			 (struct trace_row){ ns, device->name, report->hooks, .count = *count });
	}
	vec_for_each(dev, &scope->devices) {
		if (!report->only_splits && !counter_keys_have(&listed, scope_key(scope, *dev)))
			vec_push(&report->devices,
				 (struct traced_device){ (*dev)->name, (*dev)->netns,
							 (*dev)->ifindex,
							 .is_card = is_card(*dev) });
	}
	vec_free(&listed);
	vec_sort(&report->devices, compare_devices);
}

/* From one scope to the next */

struct device_keys scope_find_gone(const struct trace_scope *next, const struct tally *earlier)
{
	struct device_keys gone = { 0 };

	vec_for_each(count, &earlier->counts) {
		const struct netns *ns = scope_netns(next, count->device.netns);
		const struct device *dev =
			ns ? netns_find_ifindex(ns, count->device.ifindex) : NULL;

		if (!dev || (*count->name && !streq(count->name, dev->name)))
			vec_push(&gone, count->device);
	}
	return gone;
}

/* The inode of the namespace that has the name of @old now, or 0. */
static uint32_t find_namesake(const struct trace_scope *next, const struct netns *old)
{
	vec_for_each(entry, &next->namespaces) {
		const char *name = entry->ns->name;

		if (name && old->name ? streq(name, old->name) : name == old->name)
			return entry->inode;
	}
	return 0;
}

int scope_hand_over(const struct trace_scope *old, const struct trace_scope *next,
		    const struct device_keys *gone, struct counter *counter,
		    const struct tally *tally, struct history *history, struct error *err)
{
	struct device_keys retired = { 0 };
	int result;

	vec_for_each(count, &tally->counts) {
		const struct netns *ns = scope_netns(old, count->device.netns);

		/* An inode that we had let go may be another namespace's by now. */
		if (ns && !host_side(&old->session.host, ns)->released &&
		    scope_netns(next, count->device.netns) &&
		    !counter_keys_have(gone, count->device))
			continue;
		vec_push(&retired, count->device);
		tally_add_copy(&history->departed, count,
			       (struct device_key){ .netns = ns ? find_namesake(next, ns) : 0 });
	}
	/* What they had carried on themselves is part of @tally. */
	vec_for_each(count, &history->carried.counts)
		if (counter_keys_have(&retired, count->device))
			count_free(count);
	vec_keep_if(count, &history->carried.counts, !counter_keys_have(&retired, count->device));
	result = counter_discard(counter, &retired, err)
			 ?: counter_watch(counter, &old->keys, &next->keys, err);
	vec_free(&retired);
	return result;
}

/* The successor may be too new for @scope, and have counted packets all the same. */
static bool find_successor(const struct trace_scope *scope, const struct tally *tally,
			   uint32_t netns, const char *name, struct device_key *successor)
{
	const struct netns *ns = scope_netns(scope, netns);
	const struct device *dev = ns ? netns_find_name(ns, name) : NULL;

	if (dev) {
		*successor = scope_key(scope, dev);
		return true;
	}
	vec_for_each(count, &tally->counts) {
		if (count->device.netns == netns && streq(count->name, name)) {
			*successor = count->device;
			return true;
		}
	}
	return false;
}

void history_add_to(struct history *history, const struct trace_scope *scope, struct tally *tally)
{
	vec_for_each(count, &history->departed.counts) {
		struct device_key successor;

		if (*count->name &&
		    find_successor(scope, tally, count->device.netns, count->name, &successor))
			tally_add_copy(&history->carried, count, successor);
		else
			totals_add(&history->unclaimed, count);
	}
	tally_free(&history->departed);
	tally_sum(&history->carried);
	vec_for_each(count, &history->carried.counts)
		tally_add_copy(tally, count, count->device);
}

void history_free(struct history *history)
{
	tally_free(&history->departed);
	tally_free(&history->carried);
}
