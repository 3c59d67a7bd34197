// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/watchlist.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/descriptors.h"

#define REVIEW_INTERVAL_MS 1000
/* A watch hears of links on one socket, and of features on another. */
#define WATCH_FDS 2

static void release(struct watched *watched, bool announce)
{
	watch_close(&watched->watch, announce);
	free(watched);
}

static bool keep(struct watchlist *list, ino_t inode)
{
	vec_for_each(watched, &list->watched)
		if ((*watched)->inode == inode)
			return (*watched)->wanted = true;
	return false;
}

static int add(struct watchlist *list, const char *name, bool announce, struct error *err)
{
	struct watched *watched = xcalloc(1, sizeof(*watched));
	struct watch *watch = &watched->watch;

	if (watch_open(watch, name, list->needed, announce, list->handler, list->context, err) ||
	    host_netns_fd(&watch->host, watch->netns, err) < 0) {
		release(watched, false);
		return -1;
	}
	watched->inode = host_side(&watch->host, watch->netns)->inode;
	watched->mark = host_netns_mark(&watch->host, watch->netns);
	watched->wanted = true;
	vec_push(&list->watched, watched);
	return 0;
}

static int want(struct watchlist *list, const char *name, bool announce, struct error *err)
{
	ino_t inode;
	int fd = netns_open(name ? name : OWN_NETNS_PATH, &inode, err);

	if (fd >= 0) {
		close(fd);
		if (keep(list, inode) || !add(list, name, announce, err))
			return 0;
	}
	return err->code == STATUS_NOT_FOUND ? 0 : -1;
}

static bool home_exists(const struct watchlist *list)
{
	struct error err;
	ino_t inode;
	int fd;

	if (!list->home)
		return true;
	fd = netns_open(list->home, &inode, &err);
	if (fd < 0)
		return err.code != STATUS_NOT_FOUND;
	close(fd);
	return inode == list->watched.at[0]->inode;
}

static void leave_out(const struct watchlist *list, struct unwatched_list *now, const char *name,
		      enum barrier barrier)
{
	struct unwatched entry = { .left_out = left_out_new(name, barrier) };

	vec_for_each(earlier, &list->unwatched)
		entry.reported |=
			earlier->reported && streq(earlier->left_out.name, entry.left_out.name);
	vec_push(now, entry);
}

static void leave_out_hidden(const struct watchlist *list, struct unwatched_list *now,
			     struct strings *denied)
{
	struct netns_marks marks = { 0 };

	vec_for_each(watched, &list->watched)
		vec_push(&marks, (*watched)->mark);
	netns_keep_unseen(denied, &marks);
	vec_free(&marks);
	vec_for_each(name, denied)
		leave_out(list, now, *name, BARRIER_HIDDEN);
}

static int want_all(struct watchlist *list, bool announce, struct error *err)
{
	CLEANUP(netns_places_free) struct netns_places places = { 0 };
	CLEANUP(strings_free) struct strings denied = { 0 };
	struct unwatched_list now = { 0 };
	int result = 0;

	netns_list(&places, &denied);
	for (size_t i = 0; !result && i < places.len; i++) {
		const struct netns_place *place = &places.at[i];

		if (keep(list, place->inode) || !want(list, place->name, announce, err))
			continue;
		if (err->code == STATUS_DENIED)
			leave_out(list, &now, place->name, BARRIER_CLOSED);
		else
			result = -1;
	}
	leave_out_hidden(list, &now, &denied);
	vec_free(&list->unwatched);
	list->unwatched = now;
	return result;
}

static int grant(struct watchlist *list, struct wish *wish, const struct netns_places *places,
		 bool announce, struct error *err)
{
	const struct netns_place *place = netns_find_place(places, wish->inode);

	if (!wish->inode)
		return want(list, wish->name, announce, err);
	wish->ended |= !place;
	return wish->ended ? 0 : want(list, place->name, announce, err);
}

static int want_others(struct watchlist *list, bool announce, struct error *err)
{
	CLEANUP(netns_places_free) struct netns_places places = { 0 };

	vec_for_each(wish, &list->others) {
		if (!wish->inode || wish->ended || places.len)
			continue;
		netns_list(&places, NULL);
		netns_list_mounted(&places, NULL);
	}
	vec_for_each(wish, &list->others)
		if (grant(list, wish, &places, announce, err))
			return -1;
	return 0;
}

static int review(struct watchlist *list, bool announce, struct error *err)
{
	size_t kept = 0;

	vec_for_each(watched, &list->watched)
		(*watched)->wanted = false;
	if (!home_exists(list)) {
		release(list->watched.at[0], true);
		list->watched.at[0] = list->watched.at[--list->watched.len];
		return fail(err, STATUS_NOT_FOUND, "the network namespace '%s' is gone",
			    list->home);
	}
	list->watched.at[0]->wanted = true;
	if (list->everywhere && want_all(list, announce, err))
		return -1;
	if (want_others(list, announce, err))
		return -1;
	vec_for_each(watched, &list->watched) {
		if ((*watched)->wanted)
			list->watched.at[kept++] = *watched;
		else
			release(*watched, true);
	}
	list->watched.len = kept;
	list->next_review = list->home || list->everywhere || list->others.len
				    ? now_ms() + REVIEW_INTERVAL_MS
				    : INT64_MAX;
	return 0;
}

int watchlist_open(struct watchlist *list, struct error *err)
{
	descriptors_raise_limit();
	return add(list, list->home, false, err) ? -1 : review(list, false, err);
}

static int64_t next_duty(const struct watchlist *list)
{
	int64_t due = list->poll_now ? 0 : list->next_review;

	vec_for_each(watched, &list->watched)
		due = MIN(due, (*watched)->watch.poll_due);
	return due;
}

static int poll_limits(struct watchlist *list, struct error *err)
{
	const int64_t now = list->poll_now ? INT64_MAX : now_ms();

	list->poll_now = false;
	vec_for_each(watched, &list->watched)
		if ((*watched)->watch.poll_due <= now && watch_poll(&(*watched)->watch, err))
			return -1;
	return 0;
}

int watchlist_wait(struct watchlist *list, int64_t until, struct error *err)
{
	const size_t count = list->watched.len * WATCH_FDS;
	const int64_t duty = next_duty(list), left = MIN(until, duty) - now_ms();
	AUTO_FREE struct pollfd *polled = xcalloc(count + 1, sizeof(*polled));

	for (size_t i = 0; i < count; i++) {
		const struct watch *watch = &list->watched.at[i / WATCH_FDS]->watch;
		const struct nl *nl =
			host_nl(&watch->host, watch->netns,
				i % WATCH_FDS ? SOCKET_FEATURE_EVENTS : SOCKET_LINK_EVENTS);

		polled[i] =
			(struct pollfd){ .fd = mnl_socket_get_fd(nl->socket), .events = POLLIN };
	}
	polled[count] = (struct pollfd){ .fd = list->wake_fd, .events = POLLIN };
	if (poll(polled, count + 1, (int)MAX(0, MIN(left, INT32_MAX))) < 0 && errno != EINTR)
		return fail_errno(err, errno, "cannot wait for events");
	for (size_t i = 0; i < count; i++)
		if (polled[i].revents && watch_read(&list->watched.at[i / WATCH_FDS]->watch, err))
			return -1;
	if (poll_limits(list, err))
		return -1;
	return now_ms() >= list->next_review ? review(list, true, err) : 0;
}

void watchlist_close(struct watchlist *list)
{
	vec_for_each(watched, &list->watched)
		release(*watched, false);
	vec_free(&list->watched);
	vec_free(&list->others);
	vec_free(&list->unwatched);
}
