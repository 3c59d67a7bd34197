// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/bisect.h"

#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/child.h"
#include "base/signals.h"
#include "change/review.h"
#include "cli/run.h"
#include "cli/source.h"
#include "commands/measure.h"
#include "formats/policy.h"
#include "model/advice/bisect.h"
#include "model/advice/suspects.h"
#include "session/suspects.h"

#define REPEAT_MAX 1000

static const struct cli_option opt_limit = {
	.name = "seconds",
	.value = "N",
	.help = "how long a run may take; a slower one counts as broken (10)",
};
static const struct cli_option opt_repeat = {
	.name = "repeat",
	.value = "N",
	.help = "a state works only if that many runs in a row do",
};
static const struct cli_option opt_save = {
	.name = "save",
	.value = "FILE",
	.kind = WORD_FILE,
	.help = "add the cure to that policy file",
};
static const struct cli_option opt_list_only = {
	.name = "dry-run",
	.help = "list the suspects and the most runs that it will take, and change nothing",
};

static command_fn run;

const struct command cmd_bisect = {
	.run = run,
	.name = "bisect",
	.usage = "[SELECTOR] [-- COMMAND...]",
	.summary = "Find the offload that breaks the traffic",
	.details =
		"It runs COMMAND, which must exit 0 only if traffic works, with more and fewer offloads off,\n"
		"until it has the narrowest cure. With --to and no COMMAND, it tests against a 'gsoctl sink'\n"
		"there. The suspects are the devices of SELECTOR, or those on the way to --to, or else all\n"
		"that this namespace's traffic can pass. Every setting is put back at the end.",
	.examples = WORDS("bisect -- curl -so /dev/null http://192.0.2.2/big",
			  "-n pod bisect --to 10.244.2.2 --save cure.conf",
			  "bisect eth0 --seconds 2 --repeat 5 -- ./copy-a-file"),
	.options = OPTIONS(&opt_to, &opt_port, &opt_limit, &opt_repeat, &opt_save, &opt_list_only,
			   &opt_netns),
	.max_operands = 1,
	.first_operand = WORD_SELECTOR,
	.takes_command = true,
};

struct inquiry {
	const struct invocation *inv;
	struct bisect_report report;
	char seconds[BISECTION_SECONDS_SIZE];
	char *sink_argv[9];
};

static void inquiry_free(struct inquiry *inquiry)
{
	bisection_free(&inquiry->report.bisection);
	free(inquiry->report.policy);
}

/* Nobody should wait for the search, only to learn that its result cannot be kept. */
static int check_savable(const char *path, const struct catalog *catalog, struct error *err)
{
	CLEANUP(policy_free) struct policy earlier = { 0 };
	AUTO_FREE char *copy = xstrdup(path);
	struct stat status;

	if (access(dirname(copy), W_OK))
		return fail(err, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
	if (stat(path, &status) || !status.st_size ||
	    !policy_load(&path, 1, catalog, &earlier, err))
		return 0;
	return fail_prefix(err, "--save adds only to a policy");
}

static bool shell_cannot_run(int status)
{
	return status == SHELL_CANNOT_RUN || status == SHELL_NOT_FOUND;
}

static bool sink_test_cannot_run(int status)
{
	return (status && status < SINK_TEST_FAILED) || shell_cannot_run(status);
}

static uint32_t failed_sink_checks(const struct trial_result *run)
{
	const uint32_t failed = (uint32_t)run->status - SINK_TEST_FAILED;

	return !run->timed_out && failed < BIT(SINK_CHECK_COUNT) ? failed : 0;
}

static void test_against_sink(struct inquiry *inquiry)
{
	const char *port = opt_value(inquiry->inv, &opt_port);
	const char *const words[ARRAY_SIZE(inquiry->sink_argv)] = {
		"/proc/self/exe", SINK_TEST_COMMAND,	  "--to", inquiry->report.to, "--seconds",
		inquiry->seconds, port ? "--port" : NULL, port,
	};

	memcpy(inquiry->sink_argv, words, sizeof(words));
	inquiry->report.bisection.argv = inquiry->sink_argv;
	inquiry->report.bisection.seconds = inquiry->seconds;
	inquiry->report.bisection.cannot_test = sink_test_cannot_run;
	inquiry->report.bisection.failed_checks = failed_sink_checks;
}

static int read_options(struct inquiry *inquiry, struct error *err)
{
	const struct invocation *inv = inquiry->inv;
	struct bisection *bisection = &inquiry->report.bisection;
	uint32_t port;

	inquiry->report.dry_run = opt_given(inv, &opt_list_only);
	inquiry->report.to = opt_value(inv, &opt_to);
	bisection->argv = inv->child_argv;
	bisection->cannot_test = shell_cannot_run;
	if (!inv->child_argv && !inquiry->report.to && !inquiry->report.dry_run)
		return fail(err, STATUS_USAGE,
			    "give the test as '-- COMMAND', or the address of a sink with --to");
	if (inv->child_argv && opt_given(inv, &opt_port))
		return fail(err, STATUS_USAGE, "--port is that of a sink, and a COMMAND uses none");
	if (!inv->child_argv)
		test_against_sink(inquiry);
	if (opt_number(inv, &opt_port, 1, UINT16_MAX, &port, err) ||
	    opt_number(inv, &opt_repeat, 1, REPEAT_MAX, &bisection->repeat, err) ||
	    opt_seconds(inv, &opt_limit, &bisection->limit_ms, err))
		return -1;
	return 0;
}

static int find_suspects(struct inquiry *inquiry, struct error *err)
{
	struct session *session = inquiry->report.bisection.session;
	const char *selector = invocation_operand(inquiry->inv, 0, NULL);
	struct destination to = { 0 };
	AUTO_DEVICES(devices);

	if (inquiry->report.to && destination_parse(inquiry->report.to, &to, err))
		return -1;
	if (selector  ? suspects_of_selector(session, selector, &devices, err)
	    : to.text ? suspects_towards(session, &to, &devices, err)
		      : suspects_anywhere(session, &devices, err))
		return -1;
	inquiry->report.is_narrowed = selector || to.text;
	inquiry->report.bisection.suspects = suspects_list(&devices);
	return bisection_prepare(&inquiry->report.bisection, err);
}

/* A reader that has gone, as with a lost connection, ends the search. */
static int tell_step(const struct bisection *bisection, struct error *err)
{
	const struct inquiry *inquiry = bisection->context;

	bisect_print_step(&inquiry->report, &inquiry->inv->output);
	return run_flush_stdout(err);
}

/* A cure is told even if the installed policy asks for the opposite. */
static int word_cure(struct inquiry *inquiry, struct error *err)
{
	struct bisection *bisection = &inquiry->report.bisection;
	struct session *session = bisection->session;
	AUTO_REVIEW(review, session);
	const struct intent intent = review_intent(&review);
	const struct fix_step *breach = intent_find_breach(&intent, &bisection->cure);
	AUTO_DEVICES(devices);

	if (breach)
		warnings_add(&session->warnings,
			     (struct warning){ WARNING_AGAINST_POLICY, .step = *breach });
	vec_for_each(step, &bisection->cure) {
		vec_push(&devices, step->dev);
		/* The report also names the other ports of its bond. */
		vec_for_each(upper, &step->dev->uppers)
			if (!(*upper)->kind->ops->choose_port)
				vec_for_each(port, &(*upper)->lowers)
					vec_push(&devices, *port);
	}
	if (session_fetch(session, &devices, TOPIC_DRIVER | TOPIC_IDENTITY, err))
		return -1;
	inquiry->report.policy = bisect_word_policy(&inquiry->report);
	return 0;
}

/* A cure that cannot be saved is told all the same. */
static int tell(struct inquiry *inquiry, struct error *err)
{
	const char *save = opt_value(inquiry->inv, &opt_save);
	struct bisect_report *report = &inquiry->report;
	const bool saves = save && report->policy;
	const int failed = saves ? policy_save_cure(save, report->policy, err) : 0;

	report->saved = saves && !failed ? save : NULL;
	if (!failed || output_is_text(&inquiry->inv->output))
		output_write(&inquiry->inv->output,
			     &(struct result){ bisect_columns, report, bisect_print,
					       inquiry->report.bisection.session });
	if (failed)
		return -1;
	return report->dry_run || report->policy ? STATUS_OK : STATUS_NO;
}

static int run(const struct invocation *inv, struct error *err)
{
	AUTO_SESSION(session);
	CLEANUP(inquiry_free)
	struct inquiry inquiry = { inv, .report.bisection = { &session, .repeat = 1,
							      .listener = tell_step,
							      .context = &inquiry } };
	struct bisection *bisection = &inquiry.report.bisection;
	const char *save = opt_value(inv, &opt_save);
	const struct netns *ns;

	if (read_options(&inquiry, err) || source_open(&session, inv, err) ||
	    find_suspects(&inquiry, err) ||
	    (save && check_savable(save, &session.world.catalog, err)))
		return -1;
	if (inquiry.report.dry_run)
		return tell(&inquiry, err);
	ns = session_netns(&session, NULL, err);
	bisection->netns_fd = ns->name ? host_side(&session.host, ns)->fd : -1;
	signals_bound_output();
	if (bisection_run(bisection, err)) {
		if (err->code == STATUS_REFUSED)
			error_prefix(err, "the search is given up, and every setting is as it was");
		return -1;
	}
	if (bisection->outcome == BISECT_CURED && word_cure(&inquiry, err))
		return -1;
	return tell(&inquiry, err);
}
