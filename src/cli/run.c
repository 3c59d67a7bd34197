// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * What main() does in gsoctl and in its helpers: the help, running a command, and its exit status.
 */
#include "cli/run.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/child.h"
#include "base/log.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/packet_options.h"
#include "model/advice/bisect.h"
#include "output/result.h"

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

static void print_overview(const struct table_entry *table)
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

static int run_helper(const struct invocation *inv, const char *program, struct error *err)
{
	const char *name = inv->entry->command->name;
	const int errnum = helper_exec(program, inv->argv);

	if (errnum == ENOENT)
		return fail(err, STATUS_SYSTEM,
			    "%s needs %s/%s, which is not built or not installed",
			    streq(name, SINK_TEST_COMMAND) ? "bisect without a COMMAND" : name,
			    PKGLIBEXECDIR, program);
	return fail_errno(err, errnum, "cannot run %s/%s", PKGLIBEXECDIR, program);
}

int helper_run_traffic(const struct invocation *inv, struct error *err)
{
	return run_helper(inv, HELPER_TRAFFIC, err);
}

int helper_run_trace(const struct invocation *inv, struct error *err)
{
	return run_helper(inv, HELPER_TRACE, err);
}

static int report_error(const struct invocation *inv, const struct error *err)
{
	inv->output.unread->code = STATUS_OK;
	log_line("%s", err->message);
	output_write(&inv->output, &(struct result){ failure_sheet(err).columns, .row = err });
	return (int)err->code;
}

int run_flush_stdout(struct error *err)
{
	const int errnum = fflush(stdout) ? errno : 0;

	if (ferror(stdout) && signals_pending())
		return fail(err, STATUS_SYSTEM,
			    "cannot write to stdout: interrupted while it was not being read");
	if (errnum)
		return fail(err, STATUS_SYSTEM, "cannot write to stdout: %s", strerror(errnum));
	if (ferror(stdout))
		return fail(err, STATUS_SYSTEM, "cannot write to stdout");
	return 0;
}

static void exit_out_of_memory(void *inv, struct error *err)
{
	log_redirect(NULL);
	exit(report_error(inv, err));
}

static void prepare_streams(void)
{
	static char out[1 << 16], diagnostics[BUFSIZ];

	/*
	 * A closed stream would lend its number to our first socket.  Plug it with a descriptor
	 * that faces the wrong way, so that using the stream still fails.
	 */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			(void)!open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
	setvbuf(stdout, out, _IOFBF, sizeof(out));
	setvbuf(stderr, diagnostics, _IOLBF, sizeof(diagnostics));
	signals_catch_broken_pipes();
}

static bool wants_color(const char *when)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	if (when && !streq(when, "auto"))
		return streq(when, "always");
	return !(no_color && *no_color) && !(term && streq(term, "dumb")) && isatty(STDOUT_FILENO);
}

static void choose_output(struct invocation *inv)
{
	struct output *output = &inv->output;
	const bool lent = inv->child_argv && *inv->child_argv && inv->entry->command->lends_stdout;

	output->stream = lent ? stderr : stdout;
	output->file = opt_value(inv, &opt_output_file);
	if (!opt_given(inv, &opt_quiet) || output->file)
		output->format = opt_given(inv, &opt_json) ? &format_json : opt_named_format(inv);
	output->terminal = isatty(fileno(output->stream));
	output->color = output_is_text(output) && wants_color(opt_value(inv, &opt_color));
}

/* ping and its like take the destination as an operand.  A device so named still works. */
static void hint_at_destination(const struct invocation *inv, struct error *err)
{
	const struct command *command = inv->entry->command;
	const struct cli_option *const *option = command->options;
	struct address address;
	struct error ignored;
	const char *zone;

	while (option && *option && *option != &opt_to)
		option++;
	if (!option || !*option || opt_given(inv, &opt_to) ||
	    (err->code != STATUS_USAGE && err->code != STATUS_NOT_FOUND))
		return;
	vec_for_each(operand, &inv->operands)
		if (!address_parse_zoned(*operand, &address, &zone, &ignored))
			error_set(err, err->code,
				  "a destination goes after --to, as in 'gsoctl %s --to %s'",
				  command->name, *operand);
}

static int dispatch(struct invocation *inv, struct error *err)
{
	const bool understood = !parse_words(inv, err);
	int status;

	choose_output(inv);
	if (!understood)
		return -1;

	if (opt_given(inv, &opt_help)) {
		if (inv->entry)
			help_print_command(inv->entry->command);
		else
			print_overview(inv->table);
		return STATUS_OK;
	}
	if (opt_given(inv, &opt_version)) {
		puts(PACKAGE_STRING);
		return STATUS_OK;
	}
	if (!inv->entry)
		inv->entry = inv->table;
	status = parse_check(inv, err) ? -1
				       : (inv->entry->run ?: inv->entry->command->run)(inv, err);
	if (status < 0)
		hint_at_destination(inv, err);
	return status;
}

int run_command_line(const struct table_entry *table, char **argv)
{
	struct error unread = { 0 };
	CLEANUP(invocation_free)
	struct invocation inv = { .table = table, .argv = argv, .output.unread = &unread };
	struct fatal_handler outer =
		fatal_set_handler((struct fatal_handler){ exit_out_of_memory, &inv });
	struct error err;
	int status;

	prepare_streams();
	status = dispatch(&inv, &err);
	if (unread.code && status <= STATUS_NO) {
		err = unread;
		status = -1;
	}
	/* A helper that measures has cleaned up by now, and leaves no change to tell of. */
	if (inv.entry && inv.entry->run && (status >= 0 ? status <= STATUS_NO : ferror(stdout))) {
		fflush(stdout);
		signals_end_if_unread();
	}
	if (status < 0)
		status = report_error(&inv, &err);
	/* A status that says more about the devices than "it worked" outranks the lost output. */
	if (run_flush_stdout(&err) && status != STATUS_SYSTEM) {
		log_line("%s", err.message);
		if (status <= STATUS_NO)
			status = STATUS_SYSTEM;
	}
	fatal_set_handler(outer);
	return status;
}
