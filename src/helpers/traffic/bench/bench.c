// SPDX-License-Identifier: GPL-2.0-or-later
/* gsoctl bench: reads the command line, picks scenarios and variants, and runs each in turn. */
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/run.h"
#include "commands/measure.h"
#include "helpers/traffic/bench/local.h"
#include "helpers/traffic/bench/remote.h"
#include "helpers/traffic/lab.h"
#include "helpers/traffic/main.h"
#include "helpers/traffic/wire.h"

enum {
	/* 35 variants then take well under a minute. */
	DEFAULT_MS = 1000,
	DEFAULT_ROUNDS = 5,
	MAX_ROUNDS = 1000,
};

static int check_command_usage(const struct invocation *inv, struct error *err)
{
	static const struct cli_option *const of_our_traffic[] = {
		&opt_to, &opt_port, &opt_size, &opt_segs, &opt_cmsg, &opt_ipv6, &opt_seconds_long,
	};

	if (!*inv->child_argv)
		return fail(err, STATUS_USAGE, "there is no command after --");
	if (!opt_given(inv, &opt_compare))
		return fail(err, STATUS_USAGE, "a command needs --compare DEV FEATURE");
	for (size_t i = 0; i < ARRAY_SIZE(of_our_traffic); i++)
		if (opt_given(inv, of_our_traffic[i]))
			return fail(err, STATUS_USAGE, "--%s does not go with a command",
				    of_our_traffic[i]->name);
	return 0;
}

static int check_usage(const struct invocation *inv, struct error *err)
{
	static const struct cli_option *const remote_only[] = { &opt_compare, &opt_port,
								&opt_netns };

	if (inv->child_argv && check_command_usage(inv, err))
		return -1;
	if (!opt_given(inv, &opt_to) && !inv->child_argv) {
		for (size_t i = 0; i < ARRAY_SIZE(remote_only); i++)
			if (opt_given(inv, remote_only[i]))
				return fail(err, STATUS_USAGE, "--%s needs --to ADDR%s",
					    remote_only[i]->name,
					    remote_only[i] == &opt_port ? "" : " or -- COMMAND");
	} else if (opt_given(inv, &opt_compare)) {
		if (inv->operands.len != 1)
			return fail(err, STATUS_USAGE, "--compare takes a device and one feature");
	} else if (inv->operands.len) {
		return fail(err, STATUS_USAGE,
			    "scenarios build their own networks, so '%s' does not go with --to",
			    inv->operands.at[0]);
	}
	return 0;
}

static int read_options(const struct invocation *inv, struct bench_options *options,
			struct error *err)
{
	struct sender_config *sender = &options->sender;
	const char *to = opt_value(inv, &opt_to), *term = getenv("TERM");
	uint32_t port = WIRE_PORT;

	options->family = opt_given(inv, &opt_ipv6) ? AF_INET6 : AF_INET;
	options->progress = output_is_text(&inv->output) && isatty(STDERR_FILENO) &&
			    !(term && streq(term, "dumb")) && !inv->child_argv;
	sender->by_cmsg = opt_given(inv, &opt_cmsg);
	if (opt_seconds(inv, &opt_seconds_long, &options->ms, err))
		return -1;
	if (opt_number(inv, &opt_rounds, 1, MAX_ROUNDS, &options->rounds, err))
		return -1;
	if (opt_number(inv, &opt_size, WIRE_HEADER_LEN, udp_max_payload(AF_INET6), &sender->size,
		       err))
		return -1;
	if (opt_number(inv, &opt_segs, 1, WIRE_MAX_BATCH, &sender->segs, err))
		return -1;
	if (opt_number(inv, &opt_port, 1, UINT16_MAX, &port, err))
		return -1;
	/* An address's %zone is a device of that namespace. */
	if (process_enter_netns(opt_value(inv, &opt_netns), err))
		return -1;
	if (!to)
		return 0;
	if (endpoint_parse(&sender->to, to, (uint16_t)port, err))
		return -1;
	if (options->family == AF_INET6 && endpoint_family(&sender->to) != AF_INET6)
		return fail(err, STATUS_USAGE, "-6 does not go with the IPv4 address %s", to);
	return 0;
}

static int fail_unknown(const char *what, const struct suggestion *suggestion, struct error *err)
{
	if (suggestion->best)
		return fail(err, STATUS_USAGE, "unknown %s '%s'; did you mean '%s'?", what,
			    suggestion->typed, suggestion->best);
	return fail(err, STATUS_USAGE, "unknown %s '%s'; --list names them", what,
		    suggestion->typed);
}

/* "tunnel" names "tunnel/vxlan" too. */
static bool scenario_matches(const struct scenario *scenario, const char *word)
{
	const char *rest = skip_prefix(scenario->name, word);

	return rest && (!*rest || *rest == '/');
}

static int check_scenario(const struct scenario *table, const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (; table->name; table++) {
		if (scenario_matches(table, name))
			return 0;
		suggestion_offer(&suggestion, table->name);
	}
	return fail_unknown("scenario", &suggestion, err);
}

static int check_variant(const struct results *results, const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	vec_for_each(result, results) {
		for (const struct variant *variant = result->scenario->variants; variant->name;
		     variant++) {
			if (streq(variant->name, name))
				return 0;
			suggestion_offer(&suggestion, variant->name);
		}
	}
	return fail_unknown("variant", &suggestion, err);
}

static bool is_named(const struct scenario *scenario, const char *const *names, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (scenario_matches(scenario, names[i]))
			return true;
	return !count;
}

static bool is_wanted(const struct variant *variant, const struct strings *wanted)
{
	vec_for_each(name, wanted)
		if (streq(*name, variant->name))
			return true;
	return !wanted->len;
}

static const struct published *find_published(const struct scenario *scenario, const char *variant)
{
	for (const struct published *row = scenario->published; row && row->variant; row++)
		if (streq(row->variant, variant))
			return row;
	return NULL;
}

/* Lists what is asked for, in the order of the table.  A name that matches nothing is an error. */
static int choose(const struct invocation *inv, struct results *results, struct error *err)
{
	const struct scenario *table = opt_given(inv, &opt_compare) ? compare_scenario
				       : opt_given(inv, &opt_to)    ? send_scenario
								    : scenarios;
	const size_t name_count = table == scenarios ? inv->operands.len : 0;
	const char *const *names = inv->operands.at, *variant_list = opt_value(inv, &opt_variant);
	AUTO_FREE char *list = variant_list ? xstrdup(variant_list) : NULL;
	CLEANUP(strings_free) struct strings wanted = { 0 };

	for (size_t i = 0; i < name_count; i++)
		if (check_scenario(table, names[i], err))
			return -1;
	for (; table->name; table++)
		if (is_named(table, names, name_count))
			vec_push(results, (struct scenario_result){ .scenario = table });
	for (char *rest = list; rest;) {
		vec_push(&wanted, xstrdup(strsep(&rest, ",")));
		if (check_variant(results, *vec_last(&wanted), err))
			return -1;
	}
	vec_for_each(result, results) {
		for (const struct variant *each = result->scenario->variants; each->name; each++)
			if (is_wanted(each, &wanted))
				vec_push(&result->variants,
					 (struct variant_result){
						 each, .published = find_published(result->scenario,
										   each->name) });
	}
	vec_keep_if(result, results, result->variants.len);
	return 0;
}

static int run_scenario(const struct invocation *inv, const struct bench_options *options,
			struct scenario_result *result, struct error *err)
{
	const struct comparison_request request = {
		.device = opt_value(inv, &opt_compare),
		.feature = invocation_operand(inv, 0, NULL),
		.sink = opt_value(inv, &opt_to),
		.argv = inv->child_argv,
		.quiet = !inv->output.format,
	};

	if (request.device)
		return bench_comparison(options, &request, result, err);
	return (request.sink ? bench_methods : bench_local)(options, result, err);
}

static int run_scenarios(const struct invocation *inv, const struct bench_options *options,
			 struct results *results, struct error *err)
{
	const bool remote = opt_given(inv, &opt_to) || inv->child_argv;

	if (!remote && lab_gain_privilege(err))
		return -1;
	vec_for_each(result, results) {
		if (run_scenario(inv, options, result, err))
			return -1;
		if (!output_is_text(&inv->output))
			continue;
		if (result > results->at && !(result->skipped && result[-1].skipped))
			putchar('\n');
		results_print_scenario(result, &inv->output);
		if (run_flush_stdout(err))
			return -1;
	}
	results_write(results, &inv->output);
	return STATUS_OK;
}

int bench_run(const struct invocation *inv, struct error *err)
{
	struct bench_options options = { .ms = DEFAULT_MS, .rounds = DEFAULT_ROUNDS };
	CLEANUP(results_free) struct results results = { 0 };
	AUTO_CLOSE int stop_fd = -1;

	if (check_usage(inv, err))
		return -1;
	if (read_options(inv, &options, err))
		return -1;
	if (choose(inv, &results, err))
		return -1;
	if (opt_given(inv, &opt_list)) {
		results_write_list(&results, &inv->output);
		return STATUS_OK;
	}
	stop_fd = options.sender.stop_fd = process_catch_stop_signals(err);
	return stop_fd < 0 ? -1 : run_scenarios(inv, &options, &results, err);
}
