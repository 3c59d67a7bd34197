// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/help.h"

#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

#define USAGE_INDENT (sizeof("Usage: ") - 1)

static void print_folded(const char *text, size_t start, size_t indent)
{
	screen_fold(text, (struct screen_margins){ screen_width(STDOUT_FILENO), start, indent },
		    stdout);
}

static void print_entry(const char *term, int width, const char *text)
{
	AUTO_BUF(lead);

	buf_printf(&lead, "  %-*s ", width, term);
	fputs(buf_str(&lead), stdout);
	print_folded(text, lead.len, lead.len);
}

/* On a terminal, a line that ends within a sentence runs on into the next. */
static void print_prose(const char *text)
{
	const bool refill = screen_width(STDOUT_FILENO);
	AUTO_BUF(line);

	while (*text) {
		const size_t len = strcspn(text, "\n");
		const char *next = text + len + (text[len] != '\0');

		buf_add(&line, text, len);
		if (refill && len && !strchr(".:", text[len - 1]) && !strchr(" \n", *next)) {
			buf_puts(&line, " ");
		} else {
			print_folded(buf_str(&line), 0, 0);
			buf_clear(&line);
		}
		text = next;
	}
}

static void print_options(const struct cli_option *const *options)
{
	for (; options && *options; options++) {
		const struct cli_option *option = *options;
		AUTO_BUF(spelling);

		if (option->letter)
			buf_printf(&spelling, "-%c", option->letter);
		if (option->name[1])
			buf_printf(&spelling, "%s--%s", option->letter ? ", " : "    ",
				   option->name);
		if (option->value)
			buf_printf(&spelling, " %s", option->value);
		print_entry(buf_str(&spelling), 27, option->help);
	}
}

void help_print_overview(const struct table_entry *table)
{
	const char *section = "";

	puts("Usage: gsoctl [OPTIONS] [COMMAND [ARGUMENTS]]\n"
	     "Show, change and explain network offloads.");
	for (; table->command; table++) {
		if (!table->section)
			continue;
		if (!streq(section, table->section))
			printf("\n%s:\n", table->section);
		section = table->section;
		print_entry(table->command->name, 9, table->command->summary);
	}
	puts("\nOptions:");
	print_options(OPTIONS(&opt_netns, &opt_all_netns, &opt_from));
	print_options(opt_common);
	print_prose("\nA selector is a name, a glob or a list of terms: 'eth0,veth*,!kind:bond'.\n"
		    "See 'gsoctl COMMAND --help' for examples, and gsoctl(8) for the rest.");
}

void help_print_command(const struct command *command)
{
	AUTO_BUF(text);

	buf_printf(&text, "Usage: gsoctl %s%s%s", command->name, *command->usage ? " " : "",
		   command->usage);
	print_folded(buf_str(&text), 0, USAGE_INDENT);
	buf_clear(&text);
	buf_printf(&text, "%s.", command->summary);
	if (command->details)
		buf_printf(&text, "\n\n%s", command->details);
	print_prose(buf_str(&text));
	puts("\nOptions:");
	print_options(command->options);
	print_options(opt_common);
	puts("\nExamples:");
	for (const char *const *example = command->examples; example && *example; example++)
		printf("  gsoctl %s\n", *example);
}
