// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/masks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/child.h"
#include "base/log.h"
#include "model/features/connect.h"

struct place {
	struct netns *ns;
	int fd;
};

struct places VEC(struct place);

static bool mark_new_cards(struct netns *ns)
{
	bool found = false;

	vec_for_each(dev, &ns->devices) {
		if (!(*dev)->kind->is_nic || (*dev)->masks.known || (*dev)->masks_sought)
			continue;
		(*dev)->masks_sought = true;
		found = true;
	}
	return found;
}

/* The caller's own namespace comes first, and so before the child has left it. */
static struct places find_new_cards(struct host *host)
{
	struct places places = { 0 };

	vec_for_each(ns, &host->world->namespaces) {
		struct place place = { *ns, .fd = -1 };
		struct error ignored;

		if (!mark_new_cards(*ns))
			continue;
		if ((*ns)->id)
			place.fd = host_netns_fd(host, *ns, &ignored);
		if (!(*ns)->id || place.fd >= 0)
			vec_push(&places, place);
	}
	return places;
}

/* Even the dynamic loader's complaints are nobody's business, and stdin stays the caller's. */
static __attribute__((noreturn)) void become_reader(const struct places *places, int out)
{
	const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct strings argv = { 0 };

	vec_push(&argv, xstrdup(HELPER_TRACE));
	vec_push(&argv, xstrdup(MASKS_OPTION));
	vec_for_each(place, places) {
		if (place->fd >= 0)
			fcntl(place->fd, F_SETFD, 0);
		vec_push(&argv, xasprintf("%d", place->fd));
	}
	vec_push(&argv, NULL);
	if (null >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(out, STDOUT_FILENO) >= 0 &&
	    dup2(null, STDERR_FILENO) >= 0)
		helper_exec(HELPER_TRACE, argv.at);
	_exit(EXIT_FAILURE);
}

/* The model knows the masks of virtual devices, and how a change would move them. */
static void take_records(FILE *in, const struct places *places, struct devices *cards)
{
	struct masks_record record;

	while (fread(&record, sizeof(record), 1, in) == 1 && record.place < places->len) {
		struct device *dev =
			netns_find_ifindex(places->at[record.place].ns, record.ifindex);

		if (dev && dev->kind->is_nic) {
			dev->masks = record.masks;
			vec_push(cards, dev);
		}
	}
}

static void ask_reader(const struct places *places, struct devices *cards)
{
	int ends[2];
	pid_t child;
	FILE *in;

	if (pipe2(ends, O_CLOEXEC))
		return;
	child = fork();
	if (!child)
		become_reader(places, ends[1]);
	close(ends[1]);
	in = fdopen(ends[0], "r");
	if (in) {
		take_records(in, places, cards);
		fclose(in);
	} else {
		close(ends[0]);
	}
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
}

/* The masks bear on how a card's features settle, and on those of the devices that stand on it. */
static void observe_again(struct world *world, struct devices *cards)
{
	AUTO_FREE bool *listed = xcalloc(world->devices.len, sizeof(*listed));

	for (size_t next = 0; next < cards->len; next++) {
		const struct device *lower = cards->at[next];

		vec_for_each(upper, &lower->uppers) {
			if (!listed[(*upper)->id])
				vec_push(cards, *upper);
			listed[(*upper)->id] = true;
		}
	}
	connect_devices(cards);
}

void masks_collect(struct host *host)
{
	struct places places = find_new_cards(host);
	AUTO_DEVICES(cards);

	if (places.len) {
		ask_reader(&places, &cards);
		log_debug(DEBUG_MODEL, "read the hidden masks of %zu cards", cards.len);
		observe_again(host->world, &cards);
	}
	vec_free(&places);
}
