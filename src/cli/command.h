/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A command describes itself once.  The parser, the help and the shell completions all read
 * that description, in gsoctl and in its helper programs alike.
 */
#pragma once

#include "output/result.h"

/* What a word on the command line stands for, so that a shell can complete it. */
enum word_kind {
	WORD_NONE,
	WORD_OTHER,
	WORD_SELECTOR,
	WORD_DEVICE,
	WORD_FEATURE,
	WORD_SETTING, /* a feature, then its value */
	WORD_GSO_TYPE,
	WORD_VERDICT,
	WORD_NETNS,
	WORD_FILE,
};

struct cli_option {
	const char *name; /* without the dashes */
	char letter;
	const char *value;	    /* the value's name in the help; NULL for a flag */
	enum word_kind kind;	    /* of the value or, for a flag, of the operands after it */
	const char *const *choices; /* if set, the only values; none given means the first */
	const char *help;
};

/* A NULL-terminated list, for an initialiser. */
#define OPTIONS(...) ((const struct cli_option *const[]){ __VA_ARGS__, NULL })
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

#define ANY_NUMBER SIZE_MAX

struct invocation;

/* Returns the exit status, or -1 with @err filled in for the caller to report. */
typedef int command_fn(const struct invocation *inv, struct error *err);

struct command {
	command_fn *run;
	const char *name;
	const char *const *aliases;
	const char *usage;			 /* the operands */
	const char *summary;			 /* one line */
	const char *details;			 /* optional paragraphs */
	const char *const *examples;		 /* without the leading "gsoctl " */
	const struct cli_option *const *options; /* beside those that every command has */
	size_t min_operands, max_operands;
	enum word_kind first_operand, later_operands;
	const char *const *operand_choices;
	bool takes_command; /* "-- COMMAND..." may follow */
	bool lends_stdout;  /* to that COMMAND; our own results then go to stderr */
	bool verbatim;	    /* every later word is an operand, dashes or not */
};

struct given_option {
	const struct cli_option *option;
	const char *value;
	size_t operands_before;
};

struct table_entry;

struct invocation {
	const struct table_entry *table;
	const struct table_entry *entry;
	char **argv; /* as main() got it */
	struct VEC(const char *) operands;
	struct VEC(struct given_option) options;
	char **child_argv; /* NULL without "-- COMMAND..." */
	struct output output;
};

/* A table ends with a zeroed entry.  Its first command is the default. */
struct table_entry {
	const char *section; /* the heading in the help; NULL hides the command */
	const struct command *command;
	command_fn *run; /* in a helper program, what does the work in place of command->run */
};

/* Options that every command has. */
extern const struct cli_option opt_json, opt_quiet, opt_color, opt_help, opt_version;
extern const struct cli_option *const opt_common[];

/* For the commands that have metrics. */
extern const struct cli_option opt_format, opt_output_file;
#define METRICS_OPTIONS &opt_format, &opt_output_file

/* Options that several commands list. */
extern const struct cli_option opt_netns, opt_all_netns, opt_from, opt_if_policy, opt_revert_after;

/* NULL if --format names none. */
const struct format *opt_named_format(const struct invocation *inv);
bool opt_given(const struct invocation *inv, const struct cli_option *option);
/* The last value given, or NULL. */
const char *opt_value(const struct invocation *inv, const struct cli_option *option);
/* Leaves @value alone if the option is absent. */
int opt_number(const struct invocation *inv, const struct cli_option *option, uint32_t min,
	       uint32_t max, uint32_t *value, struct error *err);
/* A positive time in seconds, fractions allowed.  Leaves @ms alone if the option is absent. */
int opt_seconds(const struct invocation *inv, const struct cli_option *option, int64_t *ms,
		struct error *err);
/* Operand @index, or @fallback if there are fewer. */
const char *invocation_operand(const struct invocation *inv, size_t index, const char *fallback);

/*
 * Sorts @inv->argv into command, options and operands.  It reads on past a mistake and reports
 * the first, so that -j is honoured wherever it stands.  @inv->entry stays NULL if no command
 * is named.
 */
int parse_words(struct invocation *inv, struct error *err);
/* Checks the options and the number of operands against the command, and against each other. */
int parse_check(const struct invocation *inv, struct error *err);
/* The option that @word ("--name" or "-x") spells, in any command of the table. */
const struct cli_option *parse_find_option(const struct invocation *inv, const char *word);
/* Whether @word is the name of @command, or one of its aliases. */
bool parse_names_command(const char *word, const struct command *command);
void invocation_free(struct invocation *inv);
