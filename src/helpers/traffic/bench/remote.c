// SPDX-License-Identifier: GPL-2.0-or-later
#include "helpers/traffic/bench/remote.h"

#include <errno.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/log.h"
#include "change/safety.h"
#include "change/trial.h"
#include "helpers/traffic/wire.h"
#include "output/finding.h"
#include "session/destination.h"

enum {
	FIRST_GREETING_MS = 2000,
	/* After a card has been reset, the switch may need longer than the link. */
	GREETING_MS = 15000,
	BACKGROUND_MS = 500,
};

/*
 * The CPU seconds of the whole machine, which include the interrupts that no thread is charged for.
 * Only the difference between two readings means anything, to within some 10 ms.
 */
struct machine_cpu {
	double busy;
	double kernel; /* a part of @busy */
};

/* The columns of /proc/stat. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	COLUMNS
};

/*
 * Busy time is all that was not idle or stolen.  The kernel measures idle time exactly, but only
 * samples the rest at each tick, and an idle CPU that handles packets in between has no tick.
 */
static int machine_cpu_read(struct machine_cpu *cpu, struct error *err)
{
	const double tick = 1 / (double)sysconf(_SC_CLK_TCK);
	FILE *file = fopen("/proc/stat", "re");
	double seconds[COLUMNS] = { 0 };
	char line[512];
	int cpus = 0;

	if (!file)
		return fail_errno(err, errno, "cannot read /proc/stat");
	/* The sums come first, and then a line for each CPU. */
	while (fgets(line, sizeof(line), file) && strncmp(line, "cpu", 3) == 0) {
		char *rest = line + 3;

		if (*rest != ' ')
			cpus++;
		else
			for (int i = 0; i < COLUMNS; i++)
				seconds[i] = (double)strtoull(rest, &rest, 10) * tick;
	}
	fclose(file);
	cpu->busy = cpus * seconds_on(CLOCK_MONOTONIC) - seconds[IDLE] - seconds[IOWAIT] -
		    seconds[STEAL];
	cpu->kernel = cpu->busy - seconds[USER] - seconds[NICE];
	return 0;
}

/* Traffic to a sink */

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
int bench_methods(const struct bench_options *options, struct scenario_result *result,
		  struct error *err)
{
	CLEANUP(remote_free) struct remote_run remote = { .options = options };
	bool has_udp = false, has_tcp = false;

	result->title = xasprintf("%s to %s", result->scenario->title,
				  endpoint_address(&options->sender.to).text);
	vec_for_each(each, &result->variants) {
		vec_push(&remote.loads, (struct load){ each->variant->traffic, NULL });
		if (each->variant->traffic != TRAFFIC_UDP_OUT) {
			has_tcp = true;
			continue;
		}
		has_udp = true;
		if (greet_udp(vec_last(&remote.loads), options, each->variant->method, err))
			return -1;
		each->size = sender_size(vec_last(&remote.loads)->sender);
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
	return results_measure(options, result, measure_method, &remote, err);
}

/* Which traffic to a sink a feature acts on */

#define COMMAND_HINT "give a command that makes such traffic, after --, in place of --to"

#define ON_ANY_RECEIVED (F(RX_CSUM) | F(GRO) | F(GRO_HW) | F(LRO))
#define ON_ANY_SENT (F(SG) | F(CSUM) | F(GSO) | F(NOCACHE_COPY) | F(HIGHDMA))
#define ON_SOME_SENT                                                                             \
	(F(TSO) | F(TSO6) | F(USO) | F_IP_CSUMS | F_TUNNEL_TYPES | F(GSO_PARTIAL) | F(VLAN_TX) | \
	 F(VLAN_STAG_TX))

/* The features that have work to do when a device sends @packet. */
static known_set acting_on(const struct packet *packet)
{
	known_set features = ON_ANY_SENT | gso_needs(packet->types);

	/* Within a tunnel, the two headers can be of either family. */
	if (packet->encapsulated)
		features |= F_IP_CSUMS | F(GSO_PARTIAL);
	if (packet_is_tagged(packet))
		features |= F(VLAN_TX) | F(VLAN_STAG_TX);
	return features | (packet->ipv6 ? F(CSUM_IPV6) : F(CSUM_IPV4));
}

/* The hop at which one of @devices sends the packet or, with @receives, gets it over a veth. */
static const struct hop *find_hop(const struct path *path, const struct devices *devices,
				  bool receives)
{
	vec_for_each(hop, &path->way.hops)
		vec_for_each(dev, devices)
			if (*dev == (receives ? hop->check.dev->peer : hop->check.dev))
				return hop;
	return NULL;
}

static int refuse_packet(const struct comparison_request *comparison, known_set features,
			 const char *address, struct error *err)
{
	const char *what = "packets with a vlan tag";

	if (features & (F(TSO) | F(CSUM_IPV4)))
		what = "IPv4";
	else if (features & (F(TSO6) | F(CSUM_IPV6)))
		what = "IPv6";
	else if (features & (F_TUNNEL_TYPES | F(GSO_PARTIAL)))
		what = "packets in a tunnel of its kind";
	return fail(err, STATUS_REFUSED, "%s acts only on %s, so not on what %s sends to %s",
		    comparison->feature, what, comparison->device, address);
}

/* If there is no such traffic, it fails and says why. */
static int choose_traffic(struct session *session, const struct comparison_request *comparison,
			  uint16_t port, enum traffic *traffic, struct error *err)
{
	const char *address = comparison->sink;
	struct path_query query = { .flow.port = port };
	const struct hop *hop;
	struct destination to;
	struct feature feature;
	AUTO_DEVICES(devices);
	AUTO_PATH(path);

	if (feature_resolve(&session->world.catalog, comparison->feature, &feature, err) ||
	    destination_parse(address, &to, err))
		return -1;

	const known_set features = known_of(&session->world.catalog, feature.main);
	const bool on_receiving = features & ON_ANY_RECEIVED, on_udp = features == F(USO);
	const bool ipv6 = to.address.family == AF_INET6;

	if (!(features & (ON_ANY_RECEIVED | ON_ANY_SENT | ON_SOME_SENT)))
		return fail(err, STATUS_REFUSED,
			    "bench sends nothing that %s acts on; " COMMAND_HINT,
			    comparison->feature);
	query.types = BIT(on_udp ? GSO_UDP_L4 : ipv6 ? GSO_TCPV6 : GSO_TCPV4);
	if (session_select(session, comparison->device, 0, &devices, err) ||
	    destination_set(session, &to, &query, err) ||
	    destination_follow(session, &query, &path, err))
		return -1;
	hop = find_hop(&path, &devices, false);

	/* The far end of a veth receives what we send, and sends what we receive. */
	const bool faces_us = !hop && (hop = find_hop(&path, &devices, true));
	const bool off_path = !hop && path.verdict != VERDICT_UNKNOWN;

	*traffic = on_udp		      ? TRAFFIC_UDP_OUT
		   : on_receiving != faces_us ? TRAFFIC_TCP_IN
					      : TRAFFIC_TCP_OUT;
	/* It could still be on the way back. */
	if (on_receiving && off_path && !comparison->quiet)
		log_line("%s is not on the path to %s, so any gain is likely noise",
			 comparison->device, address);
	if (on_receiving)
		return 0;
	if (off_path)
		return fail(err, STATUS_REFUSED, "%s is not on the path to %s", comparison->device,
			    address);
	if (on_udp && faces_us)
		return fail(
			err, STATUS_REFUSED,
			"%s sends only what comes back from %s, and bench receives no UDP; " COMMAND_HINT,
			comparison->device, address);
	/* A packet that an earlier device has split no longer shows what kind it was. */
	if (hop && !hop->in_pieces && !(features & acting_on(&hop->check.packet)))
		return refuse_packet(comparison, features, address, err);
	return 0;
}

/* A feature off against on */

struct comparison {
	const struct comparison_request *request;
	struct scenario_result *result;
	struct session session;
	struct guarded change;
	struct remote_run remote; /* it has one load, unless there is a command */
	size_t runs;		  /* of the command, so far */
};

static void comparison_free(struct comparison *comparison)
{
	remote_free(&comparison->remote);
	guarded_free(&comparison->change);
	session_close(&comparison->session);
}

/* Plans the state at @index.  With @checks, it refuses what "gsoctl set" would refuse as unsafe. */
static int plan_state(struct comparison *comparison, size_t index, bool checks, struct plan *plan,
		      struct error *err)
{
	const struct comparison_request *request = comparison->request;
	const char *state = comparison->result->variants.at[index].variant->name;
	struct session *session = &comparison->session;
	CLEANUP(policy_free) struct policy policy = { 0 };

	vec_push(&policy.sections,
		 (struct section){ .selector = selector_parse(request->device, true) });
	if (goal_add(&policy.sections.at[0].goal, &session->world.catalog, request->feature, state,
		     err) ||
	    resolve_policy(session, &policy, (struct resolve_options){ 0 }, plan, err))
		return -1;
	if (!checks || !safety_check(session, &policy, (struct resolve_options){ 0 }, plan,
				     UNSAFE_REFUSE, err))
		return 0;
	finding_word_error(err, plan);
	return -1;
}

static double children_cpu_seconds(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

static int measure_command(struct comparison *comparison, struct sample *sample, struct error *err)
{
	char **argv = comparison->request->argv;
	const bool first_round = comparison->runs++ < comparison->result->variants.len;
	const struct trial_command command = {
		argv,
		.netns_fd = -1,
		.streams = first_round ? TRIAL_TO_STDERR : TRIAL_SILENT,
	};
	const double children_before = children_cpu_seconds();
	struct machine_cpu before, after;
	struct trial_result result;

	sample_start(sample);
	if (machine_cpu_read(&before, err) ||
	    trial_run(&comparison->change, &command, &result, err) || machine_cpu_read(&after, err))
		return -1;
	sample_stop(sample);
	if (result.status)
		return fail(err, STATUS_REFUSED, "%s failed with status %d", argv[0],
			    result.status);
	sample->runs = 1;
	/* The machine's counters are too coarse for a short command. */
	sample->cpu_seconds = MAX(after.busy - before.busy,
				  sample->cpu_seconds + children_cpu_seconds() - children_before);
	return 0;
}

static int measure_state(void *context, size_t index, int64_t ms, struct sample *sample,
			 struct error *err)
{
	struct comparison *comparison = context;
	const struct load *load = comparison->remote.loads.at;
	CLEANUP(plan_free) struct plan state = { 0 };

	if (plan_state(comparison, index, false, &state, err) ||
	    trial_switch(&comparison->change, &state, err)) {
		finding_word_error(err, &state);
		return -1;
	}
	if (!load)
		return measure_command(comparison, sample, err);
	if (sender_greet(load->sender, GREETING_MS, err))
		return -1;
	return run_load_on_machine(&comparison->remote, load, ms, sample, err);
}

/* Both states have one sender: a second flow could hash to another port or queue. */
static int prepare_load(struct comparison *comparison, struct error *err)
{
	static const char *const doing[] = {
		[TRAFFIC_UDP_OUT] = "sending UDP to",
		[TRAFFIC_TCP_OUT] = "sending TCP to",
		[TRAFFIC_TCP_IN] = "receiving TCP from",
	};
	const struct comparison_request *request = comparison->request;
	struct scenario_result *result = comparison->result;
	struct remote_run *remote = &comparison->remote;
	const struct bench_options *options = remote->options;

	if (choose_traffic(&comparison->session, request, endpoint_port(&options->sender.to),
			   &result->traffic, err))
		return -1;

	const bool udp = result->traffic == TRAFFIC_UDP_OUT;

	result->title =
		xasprintf("%s on %s, %s %s", request->feature, request->device,
			  doing[result->traffic], endpoint_address(&options->sender.to).text);
	vec_push(&remote->loads, (struct load){ result->traffic, NULL });
	/* Nothing is changed for a sink that is not there. */
	if (greet_udp(remote->loads.at, options, udp ? SEND_GSO : SEND_SINGLE, err) ||
	    (!udp && greet_tcp(options, err)) || measure_background(remote, err))
		return -1;
	vec_for_each(variant, &result->variants)
		variant->size = udp ? sender_size(remote->loads.at[0].sender) : 0;
	return 0;
}

int bench_comparison(const struct bench_options *options, const struct comparison_request *request,
		     struct scenario_result *result, struct error *err)
{
	CLEANUP(comparison_free)
	struct comparison comparison = { request, result, .remote.options = options };
	CLEANUP(plan_free) struct plan second = { 0 };
	struct guarded *change = &comparison.change;
	struct error failure;
	int failed;

	if (session_open(&comparison.session, (struct session_options){ 0 }, err))
		return -1;
	guarded_init(change, &comparison.session.host);
	if (plan_state(&comparison, 0, true, &change->tx.plan, err) ||
	    (result->variants.len > 1 && plan_state(&comparison, 1, true, &second, err)))
		return -1;
	if (request->argv) {
		result->traffic = TRAFFIC_COMMAND;
		result->title = xasprintf("%s on %s, running %s", request->feature, request->device,
					  request->argv[0]);
	} else if (prepare_load(&comparison, err)) {
		return -1;
	}
	if (guarded_commit(change, LIFETIME_PINNED, err)) {
		finding_word_error(err, &change->tx.plan);
		return fail_prefix(err, "%s %s", result->scenario->name,
				   result->variants.at[0].variant->name);
	}
	failed = results_measure(options, result, measure_state, &comparison, err);
	if (!trial_end(change, &failure))
		return failed;
	*err = failure;
	return -1;
}
