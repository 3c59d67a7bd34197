// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The command line.  getopt_long() is not used because it accepts abbreviations, and a script
 * that relied on one would break when a later release added an option.
 */
#include "cli/parse.h"

#include <ctype.h>

#include "base/text.h"

#define USE_ETHTOOL "for ethtool's verbs other than -k and -K, use ethtool"

struct parser {
	struct invocation *inv;
	char **next;
	bool options_ended;
	struct error *err;  /* the first mistake */
	struct error later; /* where the others go */
};

static struct error *mistake(struct parser *parser)
{
	return parser->err->code ? &parser->later : parser->err;
}

static bool listed(const char *const *words, const char *word)
{
	for (; words && *words; words++)
		if (streq(*words, word))
			return true;
	return false;
}

static const struct cli_option *find_in(const struct cli_option *const *options, const char *word)
{
	const char *name = skip_prefix(word, "--");
	size_t len = name ? strcspn(name, "=") : 0;

	for (; options && *options; options++) {
		const struct cli_option *option = *options;

		if (name ? len > 1 && !strncmp(option->name, name, len) && !option->name[len]
			 : option->letter == word[1])
			return option;
	}
	return NULL;
}

const struct cli_option *parse_find_option(const struct invocation *inv, const char *word)
{
	const struct cli_option *option = find_in(opt_common, word);

	if (!option && inv->entry)
		option = find_in(inv->entry->command->options, word);
	for (const struct table_entry *entry = inv->table; !option && entry->command; entry++)
		option = find_in(entry->command->options, word);
	return option;
}

bool parse_names_command(const char *word, const struct command *command)
{
	return streq(command->name, word) || listed(command->aliases, word);
}

static const struct table_entry *find_command(const struct table_entry *table, const char *word)
{
	for (; table->command; table++)
		if (parse_names_command(word, table->command))
			return table;
	return NULL;
}

static void unknown_option(struct parser *parser, const char *word)
{
	const struct table_entry *entry = parser->inv->entry;

	if (entry)
		error_set(mistake(parser), STATUS_USAGE,
			  "unknown option '%s'; see 'gsoctl %s --help'", word,
			  entry->command->name);
	else
		error_set(mistake(parser), STATUS_USAGE, "unknown option '%s'; " USE_ETHTOOL, word);
}

static void unknown_command(struct parser *parser, const char *word)
{
	struct suggestion suggestion = { .typed = word };

	for (const struct table_entry *entry = parser->inv->table; entry->command; entry++)
		if (entry->section)
			suggestion_offer(&suggestion, entry->command->name);
	/* ethtool's -a, -A and -n are options of ours, and the device then looks like a command. */
	if (!suggestion.best && parser->inv->options.len)
		error_set(mistake(parser), STATUS_USAGE, "unknown command '%s'; " USE_ETHTOOL,
			  word);
	else if (suggestion.best)
		error_set(mistake(parser), STATUS_USAGE, "unknown command '%s'; did you mean '%s'?",
			  word, suggestion.best);
	else
		error_set(mistake(parser), STATUS_USAGE,
			  "unknown command '%s'; see 'gsoctl --help'", word);
}

/* @value is what was attached to the option, or NULL. */
static void take_option(struct parser *parser, const struct cli_option *option, const char *value)
{
	const char *next = *parser->next;

	if (option->value && !value) {
		if (next && (!option->choices || listed(option->choices, next)))
			value = *parser->next++;
		else if (option->choices)
			value = option->choices[0];
	}
	if (option->value && (!value || !*value))
		error_set(mistake(parser), STATUS_USAGE, "--%s needs a value: %s", option->name,
			  option->value);
	else if (!option->value && value)
		error_set(mistake(parser), STATUS_USAGE, "--%s takes no value", option->name);
	else if (value && option->choices && !listed(option->choices, value))
		error_set(mistake(parser), STATUS_USAGE, "--%s cannot be '%s'; it takes %s",
			  option->name, value, option->help);
	else
		vec_push(&parser->inv->options, (struct given_option){ option, value ? value : "",
								       parser->inv->operands.len });
}

static void take_long(struct parser *parser, const char *word)
{
	const struct cli_option *option = parse_find_option(parser->inv, word);
	const char *equals = strchr(word, '=');

	if (option)
		take_option(parser, option, equals ? equals + 1 : NULL);
	else
		unknown_option(parser, word);
}

static void take_letters(struct parser *parser, const char *word)
{
	for (const char *letter = word + 1; *letter; letter++) {
		const char alone[] = { '-', *letter, '\0' };
		const struct cli_option *option = parse_find_option(parser->inv, alone);

		if (!option) {
			unknown_option(parser, word);
			return;
		}
		take_option(parser, option, option->value && letter[1] ? letter + 1 : NULL);
		if (option->value)
			return;
	}
}

/* Among settings, a negative number is meant for a value, and is refused as one. */
static bool is_option(const struct invocation *inv, const char *word)
{
	const bool among_settings = inv->entry && inv->operands.len > 1 &&
				    inv->entry->command->later_operands == WORD_SETTING;

	return word[0] == '-' && word[1] && !(among_settings && isdigit((unsigned char)word[1]));
}

static void take_word(struct parser *parser, const char *word)
{
	struct invocation *inv = parser->inv;
	const struct command *command = inv->entry ? inv->entry->command : NULL;

	if (!command && (inv->entry = find_command(inv->table, word))) {
		parser->options_ended |= inv->entry->command->verbatim;
	} else if (streq(word, "--") && command && command->takes_command &&
		   inv->operands.len >= command->min_operands) {
		inv->child_argv = parser->next;
	} else if (is_option(inv, word) && !parser->options_ended) {
		if (streq(word, "--"))
			parser->options_ended = true;
		else if (word[1] == '-')
			take_long(parser, word);
		else
			take_letters(parser, word);
	} else if (command) {
		vec_push(&inv->operands, word);
	} else if (streq(word, "help")) {
		take_option(parser, &opt_help, NULL);
	} else {
		unknown_command(parser, word);
	}
}

int parse_words(struct invocation *inv, struct error *err)
{
	struct parser parser = { .inv = inv, .next = inv->argv + !!inv->argv[0], .err = err };

	err->code = STATUS_OK;
	while (*parser.next && !inv->child_argv)
		take_word(&parser, *parser.next++);
	return err->code ? -1 : 0;
}

static bool accepts(const struct cli_option *const *options, const struct cli_option *option)
{
	for (; options && *options; options++)
		if (*options == option)
			return true;
	return false;
}

static size_t times_given(const struct invocation *inv, const struct cli_option *option)
{
	size_t times = 0;

	vec_for_each(given, &inv->options)
		times += given->option == option;
	return times;
}

int parse_check(const struct invocation *inv, struct error *err)
{
	const struct command *command = inv->entry->command;

	vec_for_each(given, &inv->options)
		if (!accepts(opt_common, given->option) &&
		    !accepts(command->options, given->option))
			return fail(err, STATUS_USAGE, "--%s does not go with %s",
				    given->option->name, command->name);
	if (inv->operands.len < command->min_operands)
		return fail(err, STATUS_USAGE, "too few arguments; usage: gsoctl %s %s",
			    command->name, command->usage);
	if (inv->operands.len > command->max_operands)
		return fail(err, STATUS_USAGE, "unexpected argument '%s'; usage: gsoctl %s %s",
			    inv->operands.at[command->max_operands], command->name, command->usage);
	if (inv->child_argv && !inv->child_argv[0])
		return fail(err, STATUS_USAGE, "a command must follow '--'");
	if (times_given(inv, &opt_from) > 1)
		return fail(err, STATUS_USAGE,
			    "--from is given twice; to compare two files, use 'gsoctl diff A B'");
	if (opt_given(inv, &opt_netns) && opt_given(inv, &opt_all_netns))
		return fail(err, STATUS_USAGE, "--netns and --all-netns exclude each other");
	return 0;
}

void invocation_free(struct invocation *inv)
{
	vec_free(&inv->operands);
	vec_free(&inv->options);
}
