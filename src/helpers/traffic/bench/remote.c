// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/remote.h"

#include <errno.h>
#include <sys/param.h>

#include "helpers/traffic/bench/machine_cpu.h"
#include "helpers/traffic/stream.h"
#include "helpers/traffic/wire.h"

enum {
	FIRST_GREETING_MS = 2000,
	/* After a card has been reset, the switch may need longer than the link. */
	GREETING_MS = 15000,
	BACKGROUND_MS = 500,
};

static const struct variant methods[] = {
	{ "sendto", .method = SEND_SINGLE },
	{ "sendmmsg", .method = SEND_BATCHED },
	{ "gso", .method = SEND_GSO },
	{ "gso-zerocopy", .method = SEND_ZEROCOPY },
	{ "tcp-out", .traffic = TRAFFIC_TCP_OUT },
	{ "tcp-in", .traffic = TRAFFIC_TCP_IN },
	{ 0 },
};

const struct scenario remote_methods[] = {
	{ "send", "Ways of sending", .variants = methods },
	{ 0 },
};

struct load {
	enum traffic traffic;
	struct sender *sender; /* for UDP, and in a comparison also to wait for the way with */
};

struct remote_run {
	const struct bench_options *options;
	struct VEC(struct load) loads;
	double background; /* the kernel's CPU seconds in each second, without our traffic */
};

static void remote_free(struct remote_run *remote)
{
	vec_for_each(load, &remote->loads)
		sender_close(load->sender);
	vec_free(&remote->loads);
}

static int measure_background(struct remote_run *remote, struct error *err)
{
	struct pollfd stop = { remote->options->sender.stop_fd, POLLIN, 0 };
	struct machine_cpu before, after;
	struct sample pause;

	sample_start(&pause);
	if (machine_cpu_read(&before, err))
		return -1;
	if (descriptors_poll(&stop, 1, (int)MIN(remote->options->ms, BACKGROUND_MS)))
		return fail_interrupted(err);
	if (machine_cpu_read(&after, err))
		return -1;
	sample_stop(&pause);
	remote->background = MAX(0, after.kernel - before.kernel) / pause.seconds;
	return 0;
}

static int run_load(const struct remote_run *remote, const struct load *load, int64_t ms,
		    struct sample *sample, struct error *err)
{
	const struct sender_config *config = &remote->options->sender;
	const struct stream_job job = {
		config->to,
		.bytes_out = load->traffic == TRAFFIC_TCP_OUT ? STREAM_ENDLESS : 0,
		.bytes_in = load->traffic == TRAFFIC_TCP_IN ? STREAM_ENDLESS : 0,
		.ms = ms,
		.stop_fd = config->stop_fd,
	};

	if (load->traffic == TRAFFIC_UDP_OUT)
		return sender_run(load->sender, ms, sample, err);
	return stream_run(&job, sample, err);
}

/*
 * TCP transmits when an ACK arrives, a busy queue is emptied when the card interrupts, and all
 * receiving starts there.  Our thread is charged for none of that, so its time is a lower bound.
 */
static int run_load_on_machine(const struct remote_run *remote, const struct load *load, int64_t ms,
			       struct sample *sample, struct error *err)
{
	struct machine_cpu before, after;

	if (machine_cpu_read(&before, err) || run_load(remote, load, ms, sample, err) ||
	    machine_cpu_read(&after, err))
		return -1;
	sample->cpu_seconds =
		MAX(sample->cpu_seconds,
		    after.kernel - before.kernel - remote->background * sample->seconds);
	return 0;
}

static int measure_method(void *context, size_t index, int64_t ms, struct sample *sample,
			  struct error *err)
{
	const struct remote_run *remote = context;
	const struct load *load = &remote->loads.at[index];

	if (!load->sender)
		return run_load_on_machine(remote, load, ms, sample, err);
	if (sender_greet(load->sender, GREETING_MS, err))
		return -1;
	return run_load(remote, load, ms, sample, err);
}

/* Both states have one sender: a second flow could hash to another port or queue. */
static int measure_state(void *context, UNUSED size_t index, int64_t ms, struct sample *sample,
			 struct error *err)
{
	const struct remote_run *remote = context;

	if (sender_greet(remote->loads.at[0].sender, GREETING_MS, err))
		return -1;
	return run_load_on_machine(remote, &remote->loads.at[0], ms, sample, err);
}

static int suggest_sink(struct error *err)
{
	const struct error silence = *err;

	if (silence.errnum == ETIMEDOUT || silence.errnum == ECONNREFUSED)
		error_set(err, silence.code, "%s; " WIRE_SINK_HINT, silence.message);
	return -1;
}

static int greet_udp(struct load *load, const struct bench_options *options,
		     enum send_method method, struct error *err)
{
	struct sender_config config = options->sender;

	config.method = method;
	load->sender = sender_open(&config, err);
	if (!load->sender)
		return -1;
	return sender_greet(load->sender, FIRST_GREETING_MS, err) ? suggest_sink(err) : 0;
}

static int greet_tcp(const struct bench_options *options, struct error *err)
{
	const struct stream_job job = {
		options->sender.to,
		.connect_ms = FIRST_GREETING_MS,
		.stop_fd = options->sender.stop_fd,
	};

	return stream_run(&job, &(struct sample){ 0 }, err) ? suggest_sink(err) : 0;
}

/* A firewall may let only UDP through, so TCP is skipped if it fails and is not all that is asked.
 */
int remote_run_methods(const struct bench_options *options, const struct choice *choice,
		       struct scenario_result *result, struct error *err)
{
	CLEANUP(remote_free) struct remote_run remote = { .options = options };
	bool has_udp = false, has_tcp = false;

	result->title = xasprintf("%s to %s", choice->scenario->title,
				  endpoint_address(&options->sender.to).text);
	vec_for_each(variant, &choice->variants) {
		vec_push(&remote.loads, (struct load){ (*variant)->traffic, NULL });
		if ((*variant)->traffic != TRAFFIC_UDP_OUT) {
			has_tcp = true;
			continue;
		}
		has_udp = true;
		if (greet_udp(vec_last(&remote.loads), options, (*variant)->method, err))
			return -1;
		result->variants.at[remote.loads.len - 1].size =
			sender_size(vec_last(&remote.loads)->sender);
	}
	if (has_tcp && greet_tcp(options, err)) {
		if (!has_udp)
			return -1;
		for (size_t i = 0; i < result->variants.len;)
			if (result->variants.at[i].size)
				i++;
			else
				results_skip_variant(result, i, err->message);
	} else if (has_tcp && measure_background(&remote, err)) {
		return -1;
	}
	return rounds_run(options, result, measure_method, &remote, err);
}

int remote_run_comparison(struct comparison *comparison, const struct bench_options *options,
			  struct scenario_result *result, struct error *err)
{
	static const char *const doing[] = {
		[TRAFFIC_UDP_OUT] = "sending UDP to",
		[TRAFFIC_TCP_OUT] = "sending TCP to",
		[TRAFFIC_TCP_IN] = "receiving TCP from",
	};
	CLEANUP(remote_free) struct remote_run remote = { .options = options };
	const bool udp = result->traffic == TRAFFIC_UDP_OUT;

	result->title =
		xasprintf("%s on %s, %s %s", comparison->feature, comparison->device,
			  doing[result->traffic], endpoint_address(&options->sender.to).text);
	vec_push(&remote.loads, (struct load){ result->traffic, NULL });
	/* Nothing is changed for a sink that is not there. */
	if (greet_udp(remote.loads.at, options, udp ? SEND_GSO : SEND_SINGLE, err) ||
	    (!udp && greet_tcp(options, err)) || measure_background(&remote, err))
		return -1;
	vec_for_each(variant, &result->variants)
		variant->size = udp ? sender_size(remote.loads.at[0].sender) : 0;
	return comparison_run(comparison, options, result, measure_state, &remote, err);
}
