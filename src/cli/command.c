// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/command.h"

#include "base/text.h"

#define SECONDS_MAX 1000000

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
	.help = "work in that network namespace",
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

/* NULL if --format names none. */
static const struct format *named_format(const struct invocation *inv)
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

const struct format *invocation_format(const struct invocation *inv)
{
	if (opt_given(inv, &opt_quiet) && !opt_given(inv, &opt_output_file))
		return NULL;
	return opt_given(inv, &opt_json) ? &format_json : named_format(inv);
}

int invocation_check_format(const struct invocation *inv, struct error *err)
{
	const struct format *format = named_format(inv);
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
