// SPDX-License-Identifier: GPL-2.0-or-later
/* Each variant gets a network of its own, which is built, configured, and kept for all rounds. */
#include "helpers/traffic/bench/local.h"

#include <errno.h>

#include "change/guarded.h"
#include "change/resolve.h"
#include "helpers/traffic/bench/pasta.h"
#include "helpers/traffic/server.h"
#include "helpers/traffic/wire.h"
#include "model/features/limit.h"
#include "output/finding.h"
#include "session/session.h"

enum {
	NEAR_SUBNET = 1,
	/* The receiver is host 2 of this one. */
	FAR_SUBNET = 2,
	/* pasta binds its port some time after it makes its tap. */
	GREETING_MS = 10000,
};

struct network {
	const struct bench_options *options;
	const struct scenario *scenario;
	const struct variant *variant;
	struct variant_result *result;
	struct lab lab;
	struct pasta pasta;
	int family;
	enum node source; /* where the sender goes */
	struct endpoint to;
	uint32_t queue; /* as in struct sender_config */
	struct server *server;
	struct sender *sender; /* NULL for TCP */
};

static void add_hop(struct network *network, const char *device)
{
	vec_push(&network->result->hops, (struct hop_count){ .device = device });
}

static int add_veth(struct network *network, const char *name, enum node node, const char *peer,
		    uint32_t mtu, struct error *err)
{
	const struct link_spec spec = {
		.name = name,
		.kind = "veth",
		.node = node,
		.mtu = mtu,
		.peer = peer,
		.peer_node = streq(peer, "rx0") ? NODE_RECEIVER : NODE_ROUTER,
	};

	add_hop(network, name);
	return lab_add_link(&network->lab, &spec, err);
}

static int add_default_route(struct network *network, const char *device, uint8_t subnet,
			     uint8_t host, struct error *err)
{
	const struct endpoint via = lab_address(network->family, subnet, host, 0);

	return lab_add_route(&network->lab, device, NULL, &via, 0, err);
}

static int build_direct(struct network *network, struct error *err)
{
	if (add_veth(network, "tx0", NODE_SENDER, "rx0", 0, err))
		return -1;
	return lab_join(&network->lab, network->family, FAR_SUBNET, "tx0", "rx0", err);
}

static int build_stacked(struct network *network, struct error *err)
{
	const struct link_spec upper = { .name = "upper0",
					 .kind = network->scenario->kind,
					 .lower = "tx0" };
	struct lab *lab = &network->lab;

	add_hop(network, upper.name);
	if (add_veth(network, "tx0", NODE_SENDER, "rx0", 0, err))
		return -1;
	if (lab_add_link(lab, &upper, err))
		return -1;
	return lab_join(lab, network->family, FAR_SUBNET, upper.name, "rx0", err);
}

static int build_routed(struct network *network, struct error *err)
{
	struct lab *lab = &network->lab;

	if (add_veth(network, "tx0", NODE_SENDER, "in0", network->variant->mtu, err))
		return -1;
	if (add_veth(network, "out0", NODE_ROUTER, "rx0", 0, err))
		return -1;
	if (lab_join(lab, network->family, NEAR_SUBNET, "tx0", "in0", err))
		return -1;
	if (lab_join(lab, network->family, FAR_SUBNET, "out0", "rx0", err))
		return -1;
	if (add_default_route(network, "tx0", NEAR_SUBNET, 2, err))
		return -1;
	if (add_default_route(network, "rx0", FAR_SUBNET, 1, err))
		return -1;
	return lab_sysctl(lab, NODE_ROUTER,
			  network->family == AF_INET ? "ipv4/ip_forward"
						     : "ipv6/conf/all/forwarding",
			  "1", err);
}

static int build_tunnel(struct network *network, struct error *err)
{
	/* Leaves room for the longest of the encapsulations, VXLAN's 50 bytes. */
	const uint32_t mtu = 1450;
	const char *kind = network->scenario->kind;
	const struct endpoint near = lab_address(AF_INET, NEAR_SUBNET, 1, 0);
	const struct endpoint far = lab_address(AF_INET, NEAR_SUBNET, 2, 0);
	const struct link_spec ends[] = {
		{ "encap0", kind, NODE_SENDER, mtu, .local = near, .remote = far },
		{ "decap0", kind, NODE_RECEIVER, mtu, .local = far, .remote = near },
	};
	struct lab *lab = &network->lab;

	add_hop(network, ends[0].name);
	if (add_veth(network, "tx0", NODE_SENDER, "rx0", 0, err))
		return -1;
	if (lab_join(lab, AF_INET, NEAR_SUBNET, "tx0", "rx0", err))
		return -1;
	if (lab_add_link(lab, &ends[0], err))
		return -1;
	if (lab_add_link(lab, &ends[1], err))
		return -1;
	return lab_join(lab, network->family, FAR_SUBNET, ends[0].name, ends[1].name, err);
}

static int default_receive_buffer(uint32_t *bytes, struct error *err)
{
	AUTO_CLOSE int fd = udp_socket(AF_INET, err);
	socklen_t len = sizeof(*bytes);

	if (fd < 0)
		return -1;
	if (getsockopt(fd, SOL_SOCKET, SO_RCVBUF, bytes, &len))
		return fail_errno(err, errno, "cannot read a socket's buffer size");
	return 0;
}

/* Both paths start at one socket of pasta's, which looks at where each datagram came from. */
static int build_pasta(struct network *network, struct error *err)
{
	const struct variant *variant = network->variant;
	struct lab *lab = &network->lab;
	int family = network->family;

	if (add_veth(network, "tx0", NODE_SENDER, "in0", variant->mtu, err))
		return -1;
	if (lab_join(lab, family, FAR_SUBNET, "tx0", "in0", err))
		return -1;
	if (add_default_route(network, "in0", FAR_SUBNET, 1, err))
		return -1;
	if (pasta_start(&network->pasta, lab, family, variant->mtu, WIRE_PORT, err))
		return -1;
	vec_push(&network->result->hops, (struct hop_count){ PASTA_TAP, .received = true });
	if (variant->loopback) {
		network->source = NODE_ROUTER;
		if (endpoint_parse(&network->to, family == AF_INET ? "127.0.0.1" : "::1", WIRE_PORT,
				   err))
			return -1;
	}
	return default_receive_buffer(&network->queue, err);
}

static int build(struct network *network, struct error *err)
{
	static int (*const builders[])(struct network * network, struct error * err) = {
		[TOPOLOGY_DIRECT] = build_direct, [TOPOLOGY_STACKED] = build_stacked,
		[TOPOLOGY_ROUTED] = build_routed, [TOPOLOGY_TUNNEL] = build_tunnel,
		[TOPOLOGY_PASTA] = build_pasta,
	};

	network->family = network->scenario->family ?: network->options->family;
	network->source = NODE_SENDER;
	network->to = lab_address(network->family, FAR_SUBNET, 2, WIRE_PORT);
	return builders[network->scenario->topology](network, err);
}

/* Enters the namespace of the device @name, and opens @session there. */
static struct device *look_up(struct network *network, struct session *session, const char *name,
			      struct error *err)
{
	if (lab_enter(&network->lab, lab_device(&network->lab, name).node, err) ||
	    session_open(session, (struct session_options){ 0 }, err))
		return NULL;
	return session_device(session, name, TOPIC_LINK, err);
}

/* The device is thrown away afterwards, and so needs no restoring. */
static int apply(struct session *session, const char *device, const char *name, const char *value,
		 struct error *err)
{
	CLEANUP(guarded_free) struct guarded change = { 0 };
	CLEANUP(policy_free) struct policy policy = { 0 };

	guarded_init(&change, &session->host);
	vec_push(&policy.sections, (struct section){ .selector = selector_parse(device, true) });
	if (goal_add(&policy.sections.at[0].goal, &session->world.catalog, name, value, err) ||
	    resolve_policy(session, &policy, (struct resolve_options){ 0 }, &change.tx.plan, err))
		return -1;
	if (!guarded_commit(&change, LIFETIME_LASTING, err))
		return 0;
	finding_word_error(err, &change.tx.plan);
	return -1;
}

static int set_feature(struct network *network, const struct setting *setting, struct error *err)
{
	AUTO_SESSION(session);
	const struct device *dev = look_up(network, &session, setting->device, err);
	const char *feature = setting->feature;
	int bit;

	if (!dev)
		return -1;
	bit = catalog_find(device_catalog(dev), feature);
	if (setting->on && bit == NO_FEATURE)
		return fail(err, STATUS_NOT_FOUND, "this kernel has no %s", feature);
	if (setting->on && !featset_has(dev->features.hw, bit) &&
	    !featset_has(dev->features.active, bit))
		return fail(err, STATUS_NOT_FOUND, "this kernel's %s has no %s", dev->kind->name,
			    feature);
	return apply(&session, setting->device, feature, on_off(setting->on), err);
}

static int set_limit(struct network *network, const char *device, enum limit limit, uint32_t value,
		     struct error *err)
{
	AUTO_SESSION(session);
	const struct device *dev = look_up(network, &session, device, err);
	AUTO_FREE char *number = xasprintf("%u", value);

	if (!dev)
		return -1;
	if (value > limit_ceiling(&dev->link, limit))
		return fail(err, STATUS_NOT_FOUND, "this kernel's %s has no BIG TCP",
			    dev->kind->name);
	if (limit_rules_judge(dev, limit, value) != LIMIT_REACHABLE)
		return fail(err, STATUS_NOT_FOUND, "this kernel has no %s; try --ipv6",
			    limit_name(limit));
	return apply(&session, device, limit_name(limit), number, err);
}

/* The change in 5.13 that gave rx-gro its effect on a veth also turned it off by default. */
static int require_veth_gro(struct network *network, const char *veth, struct error *err)
{
	AUTO_SESSION(session);
	const struct device *dev = look_up(network, &session, veth, err);

	if (!dev)
		return -1;
	if (device_active(dev) & F(GRO))
		return fail(err, STATUS_NOT_FOUND, "this kernel's veth does GRO only under XDP");
	return 0;
}

/* Applies the variant's settings.  STATUS_NOT_FOUND if this kernel cannot do what they ask. */
static int configure(struct network *network, struct error *err)
{
	const struct variant *variant = network->variant;
	const enum limit size =
		network->family == AF_INET ? LIMIT_GSO_IPV4_MAX_SIZE : LIMIT_GSO_MAX_SIZE;

	if (variant->merges_at && require_veth_gro(network, variant->merges_at, err))
		return -1;
	for (const struct setting *each = variant->settings; each && each->device; each++)
		if (set_feature(network, each, err))
			return -1;
	vec_for_each(hop, &network->result->hops)
		if (variant->gso_max_size &&
		    set_limit(network, hop->device, size, variant->gso_max_size, err))
			return -1;
	if (!variant->upper_gso_max_segs)
		return 0;
	return set_limit(network, "upper0", LIMIT_GSO_MAX_SEGS, variant->upper_gso_max_segs, err);
}

static int open_ends(struct network *network, struct error *err)
{
	const struct variant *variant = network->variant;
	struct sender_config sender = network->options->sender;

	if (lab_enter(&network->lab, NODE_RECEIVER, err))
		return -1;
	network->server =
		server_open(&(struct server_config){ .port = WIRE_PORT, .gro = variant->gro }, err);
	if (!network->server)
		return -1;
	if (variant->traffic == TRAFFIC_TCP_OUT)
		return 0;
	if (lab_enter(&network->lab, network->source, err))
		return -1;
	sender.to = network->to;
	sender.queue = network->queue;
	sender.method = variant->method;
	sender.mtu = variant->mtu;
	network->sender = sender_open(&sender, err);
	if (!network->sender)
		return -1;
	network->result->size = sender_size(network->sender);
	return 0;
}

static void network_free(struct network *network)
{
	sender_close(network->sender);
	server_close(network->server);
	pasta_stop(&network->pasta);
	lab_free(&network->lab);
}

/* Adds the devices' counters to the result, or takes them away: a round leaves its own. */
static int count_hops(struct network *network, int sign, struct error *err)
{
	vec_for_each(hop, &network->result->hops) {
		uint64_t packets;

		if (lab_count_packets(&network->lab, hop->device, hop->received, &packets, err))
			return -1;
		hop->packets += sign * packets;
	}
	return 0;
}

static int send_tcp(struct network *network, int64_t ms, struct sample *sample, struct error *err)
{
	const struct stream_job job = {
		network->to,
		.bytes_out = STREAM_ENDLESS,
		.ms = ms,
		.periods = network->variant->write_periods,
		.stop_fd = network->options->sender.stop_fd,
	};

	if (lab_enter(&network->lab, network->source, err))
		return -1;
	return stream_run(&job, sample, err);
}

static int send_udp(struct network *network, int64_t ms, struct sample *sample, struct error *err)
{
	const struct pasta *pasta = &network->pasta;
	double before = 0, after = 0;
	int failed = sender_greet(network->sender, GREETING_MS, err) ||
		     (pasta->keeper && pasta_cpu_seconds(pasta, &before, err)) ||
		     sender_run(network->sender, ms, sample, err);

	/* If pasta has ended, that is the better explanation of a failure. */
	if ((pasta->keeper && pasta_cpu_seconds(pasta, &after, err)) || failed)
		return -1;
	sample->cpu_seconds += after - before;
	return 0;
}

static int measure(void *networks, size_t index, int64_t ms, struct sample *sample,
		   struct error *err)
{
	struct network *network = (struct network *)networks + index;
	struct server_totals totals;
	bool failed;

	if (server_start(network->server, err))
		return -1;
	failed = count_hops(network, -1, err) ||
		 (network->sender ? send_udp : send_tcp)(network, ms, sample, err) ||
		 count_hops(network, 1, err);
	/* If the server gave up, that is the better explanation of a failure. */
	if (server_stop(network->server, &totals, err) || failed)
		return -1;
	sample->receiver_cpu_seconds = totals.cpu_seconds;
	return 0;
}

/* Returns 1 once the variant at @index is ready, or 0 if @result now says why it cannot run. */
static int set_up(struct network *network, struct scenario_result *result, size_t index,
		  struct error *err)
{
	const bool built = !build(network, err);

	if (built && !configure(network, err))
		return open_ends(network, err) ? -1 : 1;
	if (built && err->code == STATUS_NOT_FOUND)
		results_skip_variant(result, index, err->message);
	else if (err->code == STATUS_NOT_FOUND || err->code == STATUS_DENIED)
		results_skip_scenario(result, err->message);
	else
		return -1;
	return 0;
}

int bench_local(const struct bench_options *options, struct scenario_result *result,
		struct error *err)
{
	AUTO_FREE struct network *networks = xcalloc(result->variants.len, sizeof(*networks));
	size_t ready = 0;
	int failed = 0;

	result->title = xstrdup(result->scenario->title);
	while (ready < result->variants.len && !failed) {
		struct variant_result *variant = &result->variants.at[ready];
		struct network *network = &networks[ready];
		int state;

		*network = (struct network){ options, result->scenario, variant->variant,
					     .result = variant };
		state = set_up(network, result, ready, err);
		if (state < 0)
			failed = fail_prefix(err, "%s %s", result->scenario->name,
					     network->variant->name);
		if (state > 0)
			ready++;
		else
			network_free(network);
	}
	if (!failed && !result->skipped)
		failed = results_measure(options, result, measure, networks, err);
	for (size_t i = 0; i < ready; i++)
		network_free(&networks[i]);
	return failed;
}
