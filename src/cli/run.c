// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/run.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/signals.h"
#include "cli/help.h"
#include "cli/parse.h"
#include "output/result.h"

static int report_error(const struct invocation *inv, const struct error *err)
{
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
	output->format = invocation_format(inv);
	output->file = opt_value(inv, &opt_output_file);
	output->terminal = isatty(fileno(output->stream));
	output->color = output_is_text(output) && wants_color(opt_value(inv, &opt_color));
}

static int run_entry(const struct invocation *inv, struct error *err)
{
	const struct table_entry *entry = inv->entry;

	return (entry->run ? entry->run : entry->command->run)(inv, err);
}

static int dispatch(struct invocation *inv, struct error *err)
{
	const bool understood = !parse_words(inv, err);

	choose_output(inv);
	if (!understood)
		return -1;

	if (opt_given(inv, &opt_help)) {
		if (inv->entry)
			help_print_command(inv->entry->command);
		else
			help_print_overview(inv->table);
		return STATUS_OK;
	}
	if (opt_given(inv, &opt_version)) {
		puts(PACKAGE_STRING);
		return STATUS_OK;
	}
	if (!inv->entry)
		inv->entry = inv->table;
	if (parse_check(inv, err) || invocation_check_format(inv, err))
		return -1;
	return run_entry(inv, err);
}

int run_command_line(const struct table_entry *table, char **argv)
{
	CLEANUP(invocation_free) struct invocation inv = { .table = table, .argv = argv };
	struct fatal_handler outer =
		fatal_set_handler((struct fatal_handler){ exit_out_of_memory, &inv });
	struct error err;
	int status;

	prepare_streams();
	status = dispatch(&inv, &err);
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
