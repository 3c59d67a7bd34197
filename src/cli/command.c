// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The options that commands share, and the parser of the command line.  getopt_long() is not used
 * because it accepts abbreviations, and a script that relied on one would break when a later
 * release added an option.
 */
#include "cli/command.h"

#include <ctype.h>

#include "base/text.h"

#define SECONDS_MAX 1000000
#define USE_ETHTOOL "for ethtool's verbs other than -k and -K, use ethtool"

const struct cli_option opt_json = {
	.name = "json",
	.letter = 'j',
	.help = "print JSON",
};
const struct cli_option opt_quiet = {
	.name = "quiet",
	.letter = 'q',
	.help = "print only errors",
};
const struct cli_option opt_color = {
	.name = "color",
	.value = "WHEN",
	.choices = WORDS("always", "auto", "never"),
	.help = "always, never, or auto: on a terminal, unless NO_COLOR is set",
};
const struct cli_option opt_help = {
	.name = "help",
	.letter = 'h',
	.help = "show this help",
};
const struct cli_option opt_version = {
	.name = "version",
	.letter = 'V',
	.help = "show the version",
};
const struct cli_option *const opt_common[] = {
	&opt_json, &opt_quiet, &opt_color, &opt_help, &opt_version, NULL,
};

const struct cli_option opt_format = {
	.name = "format",
	.value = "FORMAT",
	.kind = WORD_OTHER,
	.help = "text, json, or prometheus for metrics and exit status 0",
};
const struct cli_option opt_output_file = {
	.name = "output",
	.value = "FILE",
	.kind = WORD_FILE,
	.help = "replace FILE with the metrics, atomically",
};

const struct cli_option opt_netns = {
	.name = "netns",
	.letter = 'n',
	.value = "NAME|PID|PATH",
	.kind = WORD_NETNS,
	.help = "work in that network namespace; ip:ADDR is the one with that address",
};
const struct cli_option opt_all_netns = {
	.name = "all-netns",
	.letter = 'A',
	.help = "work in every network namespace",
};
const struct cli_option opt_if_policy = {
	.name = "if-policy",
	.help = "do not fail if no policy is installed",
};

const struct cli_option opt_revert_after = {
	.name = "revert-after",
	.value = "SECONDS",
	.help = "restore after that long, unless confirmed on the terminal",
};
const struct cli_option opt_from = {
	.name = "from",
	.value = "FILE",
	.kind = WORD_FILE,
	.help = "answer from a snapshot, or from pasted ethtool -k",
};

const char *opt_value(const struct invocation *inv, const struct cli_option *option)
{
	const char *value = NULL;

	vec_for_each(given, &inv->options)
		if (given->option == option)
			value = given->value;
	return value;
}

bool opt_given(const struct invocation *inv, const struct cli_option *option)
{
	return opt_value(inv, option);
}

int opt_number(const struct invocation *inv, const struct cli_option *option, uint32_t min,
	       uint32_t max, uint32_t *value, struct error *err)
{
	const char *text = opt_value(inv, option);
	uint64_t number;

	if (!text)
		return 0;
	if (!word_parse_number(text, &number) || number < min || number > max)
		return fail(err, STATUS_USAGE, "--%s takes a whole number from %u to %u, not '%s'",
			    option->name, min, max, text);
	*value = (uint32_t)number;
	return 0;
}

int opt_seconds(const struct invocation *inv, const struct cli_option *option, int64_t *ms,
		struct error *err)
{
	const char *text = opt_value(inv, option);
	double seconds;
	char *end;

	if (!text)
		return 0;
	seconds = strtod(text, &end);
	if (*end || text[strspn(text, "0123456789.")] || seconds < 0.001 || seconds > SECONDS_MAX)
		return fail(err, STATUS_USAGE, "--%s takes seconds, from 0.001 to %d, not '%s'",
			    option->name, SECONDS_MAX, text);
	*ms = (int64_t)(seconds * 1000);
	return 0;
}

const char *invocation_operand(const struct invocation *inv, size_t index, const char *fallback)
{
	return index < inv->operands.len ? inv->operands.at[index] : fallback;
}

const struct format *opt_named_format(const struct invocation *inv)
{
	const char *name = opt_value(inv, &opt_format);

	if (!name)
		return opt_given(inv, &opt_json) ? &format_json : &format_text;
	if (streq(name, "prometheus"))
		return &format_prometheus;
	if (streq(name, "json"))
		return &format_json;
	return streq(name, "text") ? &format_text : NULL;
}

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

	for (const struct table_entry *entry = inv->table; !inv->entry && entry->command; entry++) {
		if (!parse_names_command(word, entry->command))
			continue;
		inv->entry = entry;
		parser->options_ended |= entry->command->verbatim;
		return;
	}
	if (streq(word, "--") && inv->entry && inv->entry->command->takes_command &&
	    inv->operands.len >= inv->entry->command->min_operands) {
		inv->child_argv = parser->next;
	} else if (is_option(inv, word) && !parser->options_ended) {
		if (streq(word, "--"))
			parser->options_ended = true;
		else if (word[1] == '-')
			take_long(parser, word);
		else
			take_letters(parser, word);
	} else if (inv->entry) {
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

static int check_format(const struct invocation *inv, struct error *err)
{
	const struct format *format = opt_named_format(inv);
	const char *name = opt_value(inv, &opt_format);

	if (!format)
		return fail(err, STATUS_USAGE, "--format takes text, json or prometheus, not '%s'",
			    name);
	if (opt_given(inv, &opt_json) && format != &format_json)
		return fail(err, STATUS_USAGE, "--json and --format %s exclude each other", name);
	if (opt_given(inv, &opt_output_file) && format != &format_prometheus)
		return fail(err, STATUS_USAGE, "--output is for metrics; add --format prometheus");
	return 0;
}

int parse_check(const struct invocation *inv, struct error *err)
{
	const struct command *command = inv->entry->command;
	size_t sources = 0;

	vec_for_each(given, &inv->options) {
		if (!accepts(opt_common, given->option) &&
		    !accepts(command->options, given->option))
			return fail(err, STATUS_USAGE, "--%s does not go with %s",
				    given->option->name, command->name);
		sources += given->option == &opt_from;
	}
	if (inv->operands.len < command->min_operands)
		return fail(err, STATUS_USAGE, "too few arguments; usage: gsoctl %s %s",
			    command->name, command->usage);
	if (inv->operands.len > command->max_operands)
		return fail(err, STATUS_USAGE, "unexpected argument '%s'; usage: gsoctl %s %s%s",
			    inv->operands.at[command->max_operands], command->name, command->usage,
			    command->first_operand == WORD_SELECTOR
				    ? "; a SELECTOR joins devices with commas, as in eth0,eth1"
				    : "");
	if (inv->child_argv && !inv->child_argv[0])
		return fail(err, STATUS_USAGE, "a command must follow '--'");
	if (sources > 1)
		return fail(err, STATUS_USAGE,
			    "--from is given twice; to compare two files, use 'gsoctl diff A B'");
	if (opt_given(inv, &opt_netns) && opt_given(inv, &opt_all_netns))
		return fail(err, STATUS_USAGE, "--netns and --all-netns exclude each other");
	return check_format(inv, err);
}

void invocation_free(struct invocation *inv)
{
	vec_free(&inv->operands);
	vec_free(&inv->options);
}
