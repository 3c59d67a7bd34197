// SPDX-License-Identifier: GPL-2.0-or-later
#include <stdio.h>
#include <unistd.h>

#include "base/log.h"
#include "cli/run.h"
#include "commands/measure.h"
#include "helpers/traffic/bench/local.h"
#include "helpers/traffic/bench/remote.h"
#include "helpers/traffic/bench/tables.h"
#include "helpers/traffic/bench/traffic.h"
#include "helpers/traffic/commands.h"
#include "helpers/traffic/lab/lab.h"
#include "helpers/traffic/process.h"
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

static int read_choices(const struct invocation *inv, struct choices *choices, struct error *err)
{
	const char *variants = opt_value(inv, &opt_variant);

	if (opt_given(inv, &opt_compare))
		return choices_make(comparison_scenario, NULL, 0, variants, choices, err);
	if (opt_given(inv, &opt_to))
		return choices_make(remote_methods, NULL, 0, variants, choices, err);
	return choices_make(scenarios, inv->operands.at, inv->operands.len, variants, choices, err);
}

static int compare(const struct invocation *inv, const struct bench_options *options,
		   const struct choice *choice, struct scenario_result *result, struct error *err)
{
	CLEANUP(comparison_free)
	struct comparison comparison = {
		.device = opt_value(inv, &opt_compare),
		.feature = inv->operands.at[0],
		.states = &choice->variants,
	};
	const char *to = opt_value(inv, &opt_to);
	struct traffic_choice chosen;

	result->compares = true;
	if (comparison_prepare(&comparison, err))
		return -1;
	if (inv->child_argv)
		return comparison_run_command(&comparison, options, inv->child_argv, result, err);
	if (traffic_choose(&comparison, to, endpoint_port(&options->sender.to), &chosen, err))
		return -1;
	if (chosen.off_path && inv->output.format)
		log_line("%s is not on the path to %s, so any gain is likely noise",
			 comparison.device, to);
	result->traffic = chosen.traffic;
	return remote_run_comparison(&comparison, options, result, err);
}

static int run_choice(const struct invocation *inv, const struct bench_options *options,
		      const struct choice *choice, struct scenario_result *result,
		      struct error *err)
{
	results_start(result, choice);
	if (opt_given(inv, &opt_compare))
		return compare(inv, options, choice, result, err);
	if (opt_given(inv, &opt_to))
		return remote_run_methods(options, choice, result, err);
	return bench_local(options, choice, result, err);
}

static int run_choices(const struct invocation *inv, const struct bench_options *options,
		       const struct choices *choices, struct error *err)
{
	CLEANUP(results_free) struct results results = { 0 };
	const bool remote = opt_given(inv, &opt_to) || inv->child_argv;

	if (!remote && lab_gain_privilege(err))
		return -1;
	vec_for_each(choice, choices) {
		struct scenario_result *result;

		vec_push(&results, (struct scenario_result){ 0 });
		result = vec_last(&results);
		if (run_choice(inv, options, choice, result, err))
			return -1;
		results_sum_up(result);
		if (!output_is_text(&inv->output))
			continue;
		if (results.len > 1 && !(result->skipped && result[-1].skipped))
			putchar('\n');
		tables_print_scenario(result, &inv->output);
		if (run_flush_stdout(err))
			return -1;
	}
	tables_write_results(&results, &inv->output);
	return STATUS_OK;
}

int bench_run(const struct invocation *inv, struct error *err)
{
	struct bench_options options = { .ms = DEFAULT_MS, .rounds = DEFAULT_ROUNDS };
	CLEANUP(choices_free) struct choices choices = { 0 };
	AUTO_CLOSE int stop_fd = -1;

	if (check_usage(inv, err))
		return -1;
	if (read_options(inv, &options, err))
		return -1;
	if (read_choices(inv, &choices, err))
		return -1;
	if (opt_given(inv, &opt_list)) {
		tables_write_choices(&choices, &inv->output);
		return STATUS_OK;
	}
	stop_fd = options.sender.stop_fd = process_catch_stop_signals(err);
	return stop_fd < 0 ? -1 : run_choices(inv, &options, &choices, err);
}
