/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Watches on several namespaces.  An open socket keeps a namespace alive, so the list is
 * reviewed now and then: those that everyone else has left are let go, and new ones are added.
 */
#pragma once

#include "kernel/watch.h"

struct watched {
	struct watch watch;
	ino_t inode, mark;
	bool wanted;
};

struct unwatched {
	struct left_out left_out;
	bool reported; /* for the caller to set */
};

struct unwatched_list VEC(struct unwatched);

/* A namespace that is to be watched while it exists. */
struct wish {
	const char *name; /* NULL is the caller's own */
	ino_t inode;	  /* if set, it is that one, whatever it is called by now */
	bool ended;
};

/* Fill in the first part; the rest starts zeroed. */
struct watchlist {
	const char *home; /* as -n takes it, or NULL: waiting fails once it is gone */
	bool everywhere;
	struct VEC(struct wish) others;
	topic_set needed;
	event_handler *handler;
	void *context;
	int wake_fd; /* waiting also ends when this is readable; or -1 */

	struct VEC(struct watched *) watched; /* home is first */
	struct unwatched_list unwatched;      /* those that @everywhere cannot reach */
	int64_t next_review;
	bool poll_now; /* for the caller to set, when it has changed a limit */
};

int watchlist_open(struct watchlist *list, struct error *err);
/* Waits until now_ms() is @until at the latest, and handles whatever comes. */
int watchlist_wait(struct watchlist *list, int64_t until, struct error *err);
void watchlist_close(struct watchlist *list);
