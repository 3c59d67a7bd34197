// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The shells' completion scripts only pass us the words, so the three cannot disagree with each
 * other or with the parser.
 */
#include <stdio.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/source.h"
#include "model/features/goal.h"
#include "model/features/gso_type.h"
#include "model/packet/reason.h"
#include "session/session.h"

/* The exit status that tells the shell to offer files. */
#define OFFER_FILES 1

static command_fn run;

const struct command cmd_complete = {
	.run = run,
	.name = "__complete",
	.usage = "[WORD...] PARTIAL",
	.summary = "Print what PARTIAL could become, or exit 1 if it is a file's name",
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.verbatim = true,
};

struct completion {
	struct invocation line; /* the words before the one being typed */
	const char *typed;
	size_t start; /* where in @typed the value begins: after "--type=" */
	size_t kept;  /* how much of @typed stands before each candidate: "eth0," or "--type=" */
};

/* The shell quotes a candidate, but would pass a control character on to the terminal. */
static void offer(const struct completion *completion, const char *prefix, const char *word)
{
	AUTO_BUF(candidate);

	buf_add(&candidate, completion->typed, completion->kept);
	buf_puts(&candidate, prefix);
	buf_puts(&candidate, word);
	if (*word && text_is_printable(word) && skip_prefix(buf_str(&candidate), completion->typed))
		puts(buf_str(&candidate));
}

static void offer_all(const struct completion *completion, const char *const *words)
{
	for (; words && *words; words++)
		offer(completion, "", *words);
}

static void keep_through_last(struct completion *completion, const char *separators)
{
	for (size_t i = completion->kept; completion->typed[i]; i++)
		if (strchr(separators, completion->typed[i]))
			completion->kept = i + 1;
}

static void offer_options(const struct completion *completion,
			  const struct cli_option *const *options)
{
	for (; options && *options; options++)
		offer(completion, "--", (*options)->name);
}

/* An option's value can be typed before any command is. */
static bool is_for_ethtool(const struct completion *completion)
{
	return completion->line.entry && completion->line.entry->command->verbatim;
}

static void offer_name(const struct completion *completion, const char *name)
{
	/* An exact name wins if it is the whole selector, whatever syntax it holds. */
	const struct completion alone = { .typed = completion->typed, .kept = completion->start };
	const bool as_it_is = text_is_printable(name) && *name != '-';
	AUTO_BUF(spelled);

	if (is_for_ethtool(completion)) {
		offer(&alone, "", name); /* ethtool knows no escapes */
		return;
	}
	if (as_it_is)
		offer(&alone, "", name);
	if (!as_it_is || completion->kept > completion->start) {
		selector_spell_name(&spelled, name);
		offer(completion, "", buf_str(&spelled));
	}
}

static void offer_devices(struct completion *completion, bool terms)
{
	AUTO_SESSION(session);
	AUTO_DEVICES(devices);
	struct error ignored;

	if (terms) {
		keep_through_last(completion, ",!");
		offer_all(completion,
			  WORDS("all", "kind:physical", "kind:tunnel", "route:default"));
	}
	if (source_open(&session, &completion->line, &ignored) ||
	    session_select(&session, NULL, terms ? TOPIC_DRIVER : 0, &devices, &ignored))
		return;
	vec_for_each(dev, &devices) {
		offer_name(completion, (*dev)->name);
		vec_for_each(name, &(*dev)->alt_names)
			offer_name(completion, *name);
		if (terms && strchr(completion->typed + completion->kept, ':')) {
			offer(completion, "kind:", (*dev)->link.kind);
			offer(completion, "driver:", (*dev)->driver);
		}
	}
}

static void offer_features(const struct completion *completion)
{
	AUTO_SESSION(session);
	struct error ignored;

	for (const struct feature_label *label = feature_labels; label->label; label++)
		offer(completion, "", label->short_name);
	for (size_t i = 0; feature_nicknames[i][0]; i++)
		offer(completion, "", feature_nicknames[i][0]);
	for (int type = 0; type < GSO_TYPE_COUNT; type++)
		if (gso_types[type].feature && !is_for_ethtool(completion))
			offer(completion, "", gso_types[type].name);
	if (!source_open(&session, &completion->line, &ignored))
		for (int bit = 0; bit < session.world.catalog.count; bit++)
			offer(completion, "", session.world.catalog.name[bit]);
}

/* ethtool knows none. */
static void offer_limits(const struct completion *completion, limit_set limits)
{
	if (!is_for_ethtool(completion))
		limit_for_each(limit, limits)
			offer(completion, "", limit_name(limit));
}

/* Whether the value that is being typed is that of a limit. */
static bool is_for_limit(const struct completion *completion)
{
	AUTO_FREE char *name = xstrndup(completion->typed, strcspn(completion->typed, "="));

	return limit_find(completion->kept ? name : *vec_last(&completion->line.operands));
}

static void offer_setting(struct completion *completion)
{
	const struct invocation *line = &completion->line;
	bool value_next = false;

	for (size_t i = 1; i < line->operands.len; i++)
		value_next = !value_next && !strchr(line->operands.at[i], '=');
	keep_through_last(completion, "=");
	if (!value_next && !completion->kept) {
		offer_features(completion);
		offer_limits(completion, streq(line->entry->command->name, "get")
						 ? LIMITS_ALL
						 : LIMITS_SETTABLE);
	} else if (is_for_ethtool(completion)) {
		offer_all(completion, WORDS("on", "off"));
	} else if (is_for_limit(completion)) {
		offer(completion, "", LIMIT_WORD_MOST);
	} else {
		offer_all(completion, WORDS("on", "off", "request-on", "request-off"));
	}
}

static void offer_namespaces(const struct completion *completion)
{
	CLEANUP(netns_places_free) struct netns_places places = { 0 };

	netns_list(&places, NULL);
	vec_for_each(place, &places)
		offer(completion, "", place->name);
}

static int offer_kind(struct completion *completion, enum word_kind kind)
{
	switch (kind) {
	case WORD_SELECTOR:
	case WORD_DEVICE:
		offer_devices(completion, kind == WORD_SELECTOR);
		break;
	case WORD_FEATURE:
		offer_features(completion);
		offer_limits(completion, LIMITS_ALL);
		break;
	case WORD_SETTING:
		offer_setting(completion);
		break;
	case WORD_GSO_TYPE:
		keep_through_last(completion, ",");
		for (int type = 0; type < GSO_TYPE_COUNT; type++)
			offer(completion, "", gso_types[type].name);
		break;
	case WORD_VERDICT:
		for (enum verdict verdict = 0; verdict <= VERDICT_UNKNOWN; verdict++)
			offer(completion, "", verdict_name(verdict));
		break;
	case WORD_NETNS:
		offer_namespaces(completion);
		break;
	case WORD_FILE:
		return OFFER_FILES;
	case WORD_NONE:
	case WORD_OTHER:
		break;
	}
	return STATUS_OK;
}

/* The option whose value is being typed, if any. */
static const struct cli_option *open_option(struct completion *completion, const char *previous)
{
	const char *equals = strchr(completion->typed, '=');
	const struct cli_option *option = NULL;

	if (skip_prefix(completion->typed, "--") && equals) {
		completion->kept = completion->start = equals + 1 - completion->typed;
		option = parse_find_option(&completion->line, completion->typed);
	} else if (previous[0] == '-' && previous[1] && !strchr(previous, '=') &&
		   (previous[1] == '-' || !previous[2])) {
		option = parse_find_option(&completion->line, previous);
	}
	return option && option->value ? option : NULL;
}

static int complete(struct completion *completion, const char *previous)
{
	const struct invocation *line = &completion->line;
	const struct command *command = line->entry ? line->entry->command : NULL;
	const struct cli_option *option = open_option(completion, previous);

	if (line->child_argv)
		return OFFER_FILES;
	if (option && !(command && command->verbatim)) {
		offer_all(completion, option->choices);
		return offer_kind(completion, option->kind);
	}
	if (!command)
		for (const struct table_entry *entry = line->table; entry->command; entry++)
			if (entry->section)
				offer(completion, "", entry->command->name);
	if (*completion->typed == '-') {
		offer_options(completion, opt_common);
		offer_options(completion, command ? command->options : OPTIONS(SOURCE_OPTIONS));
		return STATUS_OK;
	}
	if (!command || line->operands.len >= command->max_operands)
		return STATUS_OK;
	vec_for_each(given, &line->options)
		if (!given->option->value && given->option->kind)
			return offer_kind(completion, given->option->kind);
	offer_all(completion, command->operand_choices);
	return offer_kind(completion,
			  line->operands.len ? command->later_operands : command->first_operand);
}

static int run(const struct invocation *inv, struct error *err)
{
	const size_t count = inv->operands.len;
	AUTO_FREE char **words = xcalloc(count + 1, sizeof(*words));
	struct completion completion = {
		.line = { .table = inv->table, .argv = words },
		.typed = inv->operands.at[count - 1],
	};
	int status;

	words[0] = inv->argv[0];
	memcpy(words + 1, inv->operands.at, (count - 1) * sizeof(*words));
	/* A line that is still being typed is expected to have mistakes. */
	parse_words(&completion.line, err);
	status = complete(&completion, words[count - 1]);
	invocation_free(&completion.line);
	return status;
}
