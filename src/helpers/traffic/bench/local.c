// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/local.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "helpers/traffic/bench/topology.h"
#include "helpers/traffic/stream.h"
#include "helpers/traffic/stream_server.h"
#include "helpers/traffic/wire.h"

/* pasta binds its port some time after it makes its tap. */
#define GREETING_MS 10000

/* One variant, set up. */
struct trial {
	const struct variant *variant;
	struct variant_result *result;
	struct network network;
	struct sender *sender;
	struct receiver *receiver;
	int listener; /* in place of those two, for TCP */
	int stop_fd;
};

struct far_end {
	struct trial *trial;
	int stop_fd;
	bool failed;
	struct error err;
	double cpu_seconds;
};

static int open_ends(struct trial *trial, const struct bench_options *options, struct error *err)
{
	const struct receiver_config receiver = {
		.listen = receiver_wildcard(WIRE_PORT),
		.gro = trial->variant->gro,
	};
	struct sender_config sender = options->sender;
	struct network *network = &trial->network;

	vec_for_each(hop, &network->hops)
		vec_push(&trial->result->hops, (struct hop_count){ hop->device, 0 });
	if (lab_enter(&network->lab, NODE_RECEIVER, err))
		return -1;
	if (trial->variant->traffic == TRAFFIC_TCP_OUT) {
		trial->listener = stream_listen(&receiver, err);
		return trial->listener < 0 ? -1 : 0;
	}
	trial->receiver = receiver_open(&receiver, err);
	if (!trial->receiver || lab_enter(&network->lab, network->source, err))
		return -1;
	sender.to = network->to;
	sender.queue = network->queue;
	sender.method = trial->variant->method;
	sender.mtu = trial->variant->mtu;
	trial->sender = sender_open(&sender, err);
	if (!trial->sender)
		return -1;
	trial->result->size = sender_size(trial->sender);
	return 0;
}

static void *serve(void *context)
{
	struct far_end *end = context;
	struct trial *trial = end->trial;

	if (trial->receiver)
		end->failed = receiver_serve(trial->receiver, end->stop_fd, INT64_MAX, &end->err);
	else
		stream_serve(trial->listener, end->stop_fd, &(struct stream_totals){ 0 });
	end->cpu_seconds = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
	return NULL;
}

/* Adds the devices' counters to the result, or takes them away: a round leaves its own. */
static int count_hops(struct trial *trial, int sign, struct error *err)
{
	for (size_t i = 0; i < trial->network.hops.len; i++) {
		const struct counted_device *hop = &trial->network.hops.at[i];
		uint64_t packets;

		if (lab_count_packets(&trial->network.lab, hop->device, hop->received, &packets,
				      err))
			return -1;
		trial->result->hops.at[i].packets += sign * packets;
	}
	return 0;
}

static int send_tcp(struct trial *trial, int64_t ms, struct sample *sample, struct error *err)
{
	const struct stream_job job = {
		trial->network.to,
		.bytes_out = STREAM_ENDLESS,
		.ms = ms,
		.periods = trial->variant->write_periods,
		.stop_fd = trial->stop_fd,
	};

	if (lab_enter(&trial->network.lab, trial->network.source, err))
		return -1;
	return stream_run(&job, sample, err);
}

static int send_udp(struct trial *trial, int64_t ms, struct sample *sample, struct error *err)
{
	const struct pasta *pasta = &trial->network.pasta;
	double before = 0, after = 0;
	int failed = sender_greet(trial->sender, GREETING_MS, err) ||
		     (pasta->keeper && pasta_cpu_seconds(pasta, &before, err)) ||
		     sender_run(trial->sender, ms, sample, err);

	/* If pasta has ended, that is the better explanation of a failure. */
	if ((pasta->keeper && pasta_cpu_seconds(pasta, &after, err)) || failed)
		return -1;
	sample->cpu_seconds += after - before;
	return 0;
}

static int measure(void *trials, size_t index, int64_t ms, struct sample *sample, struct error *err)
{
	struct trial *trial = (struct trial *)trials + index;
	AUTO_CLOSE int stop_fd = eventfd(0, EFD_CLOEXEC);
	struct far_end end = { .trial = trial, .stop_fd = stop_fd };
	pthread_t thread;
	int errnum, failed;

	if (stop_fd < 0)
		return fail_errno(err, errno, "cannot start the receiver");
	errnum = pthread_create(&thread, NULL, serve, &end);
	if (errnum)
		return fail_errno(err, errnum, "cannot start the receiver");
	failed = count_hops(trial, -1, err) ||
		 (trial->sender ? send_udp : send_tcp)(trial, ms, sample, err) ||
		 count_hops(trial, 1, err);
	eventfd_write(stop_fd, 1);
	pthread_join(thread, NULL);
	/* The receiver knows why it gave up. */
	if (end.failed) {
		*err = end.err;
		return -1;
	}
	sample->receiver_cpu_seconds = end.cpu_seconds;
	return failed ? -1 : 0;
}

static void trial_free(struct trial *trial)
{
	sender_close(trial->sender);
	receiver_close(trial->receiver);
	descriptors_close(&trial->listener);
	network_free(&trial->network);
}

/* Ties @trial to the variant at @index of @result, or notes there why it cannot run. */
static int set_up(struct trial *trial, size_t index, const struct bench_options *options,
		  const struct scenario *scenario, struct scenario_result *result,
		  struct error *err)
{
	if (network_build(&trial->network, scenario, trial->variant, options->family, err)) {
		if (err->code != STATUS_NOT_FOUND && err->code != STATUS_DENIED)
			return -1;
		results_skip_scenario(result, err->message);
		return 0;
	}
	if (network_configure(&trial->network, trial->variant, err)) {
		if (err->code == STATUS_NOT_FOUND)
			results_skip_variant(result, index, err->message);
		else if (err->code == STATUS_DENIED)
			results_skip_scenario(result, err->message);
		else
			return -1;
		return 0;
	}
	trial->result = &result->variants.at[index];
	return open_ends(trial, options, err);
}

int bench_local(const struct bench_options *options, const struct choice *choice,
		struct scenario_result *result, struct error *err)
{
	const struct variants *variants = &choice->variants;
	AUTO_FREE struct trial *trials = xcalloc(variants->len, sizeof(*trials));
	size_t ready = 0;
	int failed = 0;

	result->title = xstrdup(choice->scenario->title);
	for (size_t i = 0; i < variants->len && !failed && !result->skipped; i++) {
		struct trial *trial = &trials[ready];

		*trial = (struct trial){
			.variant = variants->at[i],
			.listener = -1,
			.stop_fd = options->sender.stop_fd,
		};
		if (set_up(trial, ready, options, choice->scenario, result, err))
			failed = fail_prefix(err, "%s %s", result->name, trial->variant->name);
		if (trial->result)
			ready++;
		else
			trial_free(trial);
	}
	if (!failed && !result->skipped)
		failed = rounds_run(options, result, measure, trials, err);
	for (size_t i = 0; i < ready; i++)
		trial_free(&trials[i]);
	return failed;
}
