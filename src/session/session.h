/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a command's facts come from: the kernel, in the namespaces of -n or -A, or --from. */
#pragma once

#include "kernel/fetch.h"
#include "model/policy/selector.h"
#include "session/warnings.h"

struct session;

/* Reads what the devices that have been collected hide; see --exact. */
typedef int exact_reader(struct session *session, struct error *err);

/* Zeroed, they mean the running kernel, in the caller's own namespace. */
struct session_options {
	const char *netns;    /* as -n takes it */
	bool everywhere;      /* -A */
	const char *snapshot; /* the file of --from */
	exact_reader *exact;  /* optional */
	void (*listener)(const struct warning *warning, size_t earlier);
	struct error *failure; /* optional: where the provider keeps its failure */
};

struct session {
	struct world world;
	struct host host;
	bool live;	 /* false for a snapshot, which has everything from the start */
	bool everywhere; /* -A */
	bool surveyed;	 /* see survey.h */
	exact_reader *exact;
	struct warnings warnings;
	bool warned_left_out;
	struct error failure; /* unless the options name another place */
};

/* Closing is safe whether or not the session was opened. */
#define AUTO_SESSION(name) CLEANUP(session_close) struct session name = { 0 }

int session_open(struct session *session, struct session_options options, struct error *err);
void session_close(struct session *session);

/* Fails if the facts are pasted output of ethtool, which does not tell what is @lacking. */
int session_refuse_pasted(const struct session *session, const char *lacking, struct error *err);
/* Fails if they are only some lines of that, since features depend on each other. */
int session_refuse_excerpt(const struct session *session, struct error *err);
/* Collects all that a snapshot holds, and notes the time. */
int session_collect_all(struct session *session, struct error *err);

/* Whether -A or a survey has left out namespaces. */
bool session_is_partial(const struct session *session);
/* For an answer that would be wrong without those: fails with STATUS_DENIED if there are any. */
int session_require_all(const struct session *session, struct error *err);
/* For any other.  session_select() does this by itself. */
void session_warn_left_out(struct session *session);
/* Warns of each kind in @selector that looks like a slip, once its devices are collected. */
void session_doubt_kinds(struct session *session, const struct selector *selector);

/* The namespace that @name means to -n; for NULL, the first that the command works in. */
struct netns *session_netns(struct session *session, const char *name, struct error *err);

/* The devices that the selector @text picks (all, for NULL), with what is @needed about and around
 * them. */
int session_select(struct session *session, const char *text, topic_set needed,
		   struct devices *devices, struct error *err);
/* The same, for a selector that must pick exactly one. */
struct device *session_device(struct session *session, const char *text, topic_set needed,
			      struct error *err);
int session_fetch(struct session *session, const struct devices *devices, topic_set needed,
		  struct error *err);
/* Gets all that a walk has wanted. */
int session_answer(struct session *session, struct error *err);

/* A selector, and where it applies: in @netns or, if that is NULL, in all selected namespaces. */
struct scope {
	const struct selector *selector;
	struct netns *netns;
};

/* Collects enough for selector_pick() to answer each of @scopes. */
int session_prepare(struct session *session, const struct scope *scopes, size_t count,
		    struct error *err);
/* Collects enough for selector_matches() to judge a device of @ns, short of listing them all. */
int session_prepare_match(struct session *session, struct netns *ns,
			  const struct selector *selector, struct error *err);
