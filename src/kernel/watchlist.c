// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/watchlist.h"

#include <errno.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"

#define REVIEW_INTERVAL_MS 1000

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

static int review(struct watchlist *list, bool announce, struct error *err)
{
	CLEANUP(netns_places_free) struct netns_places places = { 0 };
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
	if (list->everywhere) {
		raise_descriptor_limit();
		netns_list(&places);
	}
	vec_for_each(place, &places)
		if (!keep(list, place->inode) && want(list, place->name, announce, err))
			return -1;
	vec_for_each(name, &list->others)
		if (want(list, *name, announce, err))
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
	return add(list, list->home, false, err) ? -1 : review(list, false, err);
}

int watchlist_wait(struct watchlist *list, int64_t until, struct error *err)
{
	const size_t count = list->watched.len * WATCH_FDS;
	const int64_t left = MIN(until, list->next_review) - now_ms();
	AUTO_FREE struct pollfd *polled = xcalloc(count, sizeof(*polled));

	for (size_t i = 0; i < count; i++) {
		int fds[WATCH_FDS];

		watch_fds(&list->watched.at[i / WATCH_FDS]->watch, fds);
		polled[i] = (struct pollfd){ .fd = fds[i % WATCH_FDS], .events = POLLIN };
	}
	if (poll(polled, count, (int)MAX(0, MIN(left, INT32_MAX))) < 0 && errno != EINTR)
		return fail_errno(err, errno, "cannot wait for events");
	for (size_t i = 0; i < count; i++)
		if (polled[i].revents && watch_read(&list->watched.at[i / WATCH_FDS]->watch, err))
			return -1;
	return now_ms() >= list->next_review ? review(list, true, err) : 0;
}

void watchlist_close(struct watchlist *list)
{
	vec_for_each(watched, &list->watched)
		release(*watched, false);
	vec_free(&list->watched);
	vec_free(&list->others);
}
