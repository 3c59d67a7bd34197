/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Where a command's facts come from: the kernel, in the namespaces of -n or -A, or --from. */
#pragma once

#include "kernel/fetch.h"
#include "model/faults/fault.h"
#include "model/net/world.h"
#include "model/policy/selector.h"

/* Doubts about a run as a whole, which do not stop it.  output/ words them. */
enum warning_code {
	WARNING_LEFT_OUT,	  /* the namespace @subject, behind the barrier @number */
	WARNING_UNKNOWN_KIND,	  /* @subject, by which @detail may have been meant */
	WARNING_PARTLY_OFF,	  /* the feature @number of @dev; see features/finding.h */
	WARNING_INEFFECTIVE,	  /* @subject says why; with @number, devices below decide */
	WARNING_UNDERLAY_UNKNOWN, /* --stack has ended at the tunnel @dev */
	WARNING_PASTED,		  /* the file @subject is the output of ethtool -k */
	WARNING_EXCERPT,	  /* and only a part of it */
	WARNING_GUESSED,	  /* where a group's line was taken for the feature @detail */
	WARNING_EMPTY_POLICY,	  /* the file @subject */
	WARNING_NETNS_GONE,	  /* as the error message @detail says */
	WARNING_NETNS_UNVERIFIED, /* the process @subject, in the file @detail */
	WARNING_DEVICE_MISSING,	  /* @subject of a saved section; @number unless it is optional */
	WARNING_DEVICE_RENAMED,	  /* the same, which is now @dev */
	WARNING_PAIRED,		  /* the device @subject is compared with @detail */
	WARNING_TEMPORARY,	  /* the setting @subject of @dev; without @dev, any may be */
	WARNING_NOT_COMPARED,	  /* the file @detail lacks @subject, of @number namespaces */
	WARNING_POLICY_UNREAD,	  /* the installed one, as the error message @detail says */
	WARNING_AGAINST_POLICY,	  /* @step, which set has taken */
	WARNING_RESETS_LINK,	  /* @step, which is about to be taken */
	WARNING_DELETES_FILTERS,  /* likewise */
	WARNING_LOG_UNREAD,	  /* the kernel's */
	WARNING_LOG_STRAY,	  /* the line @detail, of a log that was given */
	/* These are about the fixes in a result, and in text they follow it.  See review.h. */
	WARNING_FIX_UNWANTED,	   /* for its @step */
	WARNING_FIX_UNDOES,	   /* the workaround of @hazard */
	WARNING_FIX_UNSAFE,	   /* @hazard */
	WARNING_FIX_GUARDED,	   /* by @step, against @hazard */
	WARNING_MAY_BE_WORKAROUND, /* what @step undoes */
};

static inline bool warning_is_about_fix(enum warning_code code)
{
	return code >= WARNING_FIX_UNWANTED;
}

struct warning {
	enum warning_code code;
	const char *subject, *detail;
	const struct device *dev;
	int number;
	struct fix_step step;
	struct hazard hazard;
};

struct warnings {
	struct VEC(struct warning) list;
	/* If set, it hears of each as it is added, after @earlier others. */
	void (*listener)(const struct warning *warning, size_t earlier);
};

/* It copies the strings.  A warning that only repeats the last is dropped. */
void warnings_add(struct warnings *warnings, struct warning warning);
/* One for each of @leftovers. */
void warnings_add_partly_off(struct warnings *warnings, const struct device *dev,
			     struct featset leftovers);
void warnings_drop_about_fixes(struct warnings *warnings);
void warnings_free(struct warnings *warnings);
/* Why, and what it would take: for the warning, and for the error where a warning will not do. */
const char *warnings_barrier_text(enum barrier barrier);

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
	bool live;	    /* false for a snapshot, which has everything from the start */
	bool everywhere;    /* -A */
	bool is_about_host; /* see survey_namespaces() */
	bool has_survey;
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

/* The devices that the selector @text picks (all, for NULL), with the topics that are @needed. */
int session_select(struct session *session, const char *text, topic_set needed,
		   struct devices *devices, struct error *err);
/* The same, for a selector that must pick exactly one. */
struct device *session_device(struct session *session, const char *text, topic_set needed,
			      struct error *err);
int session_fetch(struct session *session, const struct devices *devices, topic_set needed,
		  struct error *err);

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
