// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/log.h"
#include "cli/run.h"
#include "commands/measure.h"
#include "helpers/traffic/commands.h"
#include "helpers/traffic/process.h"
#include "helpers/traffic/stream_server.h"
#include "helpers/traffic/wire.h"
#include "output/table.h"

/* With --port 0, the port that is free for UDP may be taken for TCP. */
#define PORT_ATTEMPTS 16

struct sink {
	struct receiver *receiver;
	int listener;
	int tcp_stop_fd;
	struct stream_totals tcp;
};

struct origin_row {
	const char *name;
	struct receiver_totals totals;
};

struct answer {
	uint16_t port;
	struct origin_row origins[ORIGINS];
	uint32_t dropped;
	struct stream_totals tcp;
};

static const struct column origin_columns[] = {
	{ NULL, "FROM", FIELD(origin_row, name) },
	{ "datagrams", "DATAGRAMS", FIELD(origin_row, totals.datagrams) },
	{ "bytes", "BYTES", FIELD(origin_row, totals.bytes) },
	{ "reads", "READS", FIELD(origin_row, totals.reads) },
	{ "damaged", "DAMAGED", FIELD(origin_row, totals.damaged) },
	{ "junk", "JUNK", FIELD(origin_row, totals.junk) },
	{ "queries", "QUERIES", FIELD(origin_row, totals.queries) },
	{ 0 },
};

static const struct column tcp_columns[] = {
	{ "connections", NULL, FIELD(stream_totals, connections) },
	{ "received_bytes", NULL, FIELD(stream_totals, received_bytes) },
	{ "sent_bytes", NULL, FIELD(stream_totals, sent_bytes) },
	{ "damaged", NULL, FIELD(stream_totals, damaged) },
	{ 0 },
};

static const struct column columns[] = {
	{ "port", NULL, FIELD(answer, port) },
	{ "local", NULL, OBJECT(answer, origins[ORIGIN_LOCAL], origin_columns) },
	{ "network", NULL, OBJECT(answer, origins[ORIGIN_NETWORK], origin_columns) },
	{ "dropped", NULL, FIELD(answer, dropped) },
	{ "tcp", NULL, OBJECT(answer, tcp, tcp_columns) },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;

	table_print(&(struct sheet){ origin_columns, answer->origins, ORIGINS,
				     .size = sizeof(struct origin_row) },
		    output);
	if (answer->dropped)
		output_line(output, "The kernel dropped %u more at the socket.", answer->dropped);
	if (answer->tcp.connections)
		output_line(output,
			    "TCP connections: %" PRIu64 ", of which %" PRIu64 " damaged; %" PRIu64
			    " bytes in, %" PRIu64 " out.",
			    answer->tcp.connections, answer->tcp.damaged,
			    answer->tcp.received_bytes, answer->tcp.sent_bytes);
}

static void report(const struct sink *sink, const struct output *output)
{
	const struct receiver *receiver = sink->receiver;
	const struct answer answer = {
		.port = receiver_port(receiver),
		.origins[ORIGIN_LOCAL] = { "local", receiver_totals(receiver, ORIGIN_LOCAL) },
		.origins[ORIGIN_NETWORK] = { "network", receiver_totals(receiver, ORIGIN_NETWORK) },
		.dropped = receiver_drops(receiver),
		.tcp = sink->tcp,
	};

	output_write(output, &(struct result){ columns, &answer, .print = print });
}

static void sink_close(struct sink *sink)
{
	receiver_close(sink->receiver);
	sink->receiver = NULL;
	descriptors_close(&sink->listener);
}

static int open_sockets(struct sink *sink, struct receiver_config config, struct error *err)
{
	sink_close(sink);
	sink->receiver = receiver_open(&config, err);
	if (!sink->receiver)
		return -1;
	endpoint_set_port(&config.listen, receiver_port(sink->receiver));
	sink->listener = stream_listen(&config, err);
	return sink->listener < 0 ? fail_prefix(err, "TCP") : 0;
}

static int sink_open(struct sink *sink, const struct invocation *inv, struct error *err)
{
	const char *address = opt_value(inv, &opt_listen);
	struct receiver_config config = {
		.loopback_only = !address,
		.gro = !opt_given(inv, &opt_no_gro),
	};
	uint32_t port = WIRE_PORT;

	if (opt_number(inv, &opt_port, 0, UINT16_MAX, &port, err) ||
	    process_enter_netns(opt_value(inv, &opt_netns), err))
		return -1;
	if (!address)
		config.listen = receiver_wildcard((uint16_t)port);
	else if (endpoint_parse(&config.listen, address, (uint16_t)port, err))
		return -1;
	for (int attempt = 1; open_sockets(sink, config, err); attempt++)
		if (port || err->errnum != EADDRINUSE || attempt == PORT_ATTEMPTS)
			return -1;
	if (inv->output.format)
		log_line("listening on %s port %u", address ? address : "loopback",
			 receiver_port(sink->receiver));
	return 0;
}

static void *serve_tcp(void *context)
{
	struct sink *sink = context;

	stream_serve(sink->listener, sink->tcp_stop_fd, &sink->tcp);
	return NULL;
}

int sink_run(const struct invocation *inv, struct error *err)
{
	AUTO_CLOSE int stop_fd = process_catch_stop_signals(err);
	AUTO_CLOSE int tcp_stop_fd = eventfd(0, EFD_CLOEXEC);
	CLEANUP(sink_close) struct sink sink = { .listener = -1, .tcp_stop_fd = tcp_stop_fd };
	pthread_t thread;
	int64_t ms = 0;
	int errnum, failed;

	if (stop_fd < 0 || opt_seconds(inv, &opt_seconds_long, &ms, err) ||
	    sink_open(&sink, inv, err))
		return -1;
	errnum = tcp_stop_fd < 0 ? EMFILE : pthread_create(&thread, NULL, serve_tcp, &sink);
	if (errnum)
		return fail_errno(err, errnum, "cannot start serving TCP");
	failed = receiver_serve(sink.receiver, stop_fd, ms ? now_ms() + ms : INT64_MAX, err);
	eventfd_write(tcp_stop_fd, 1);
	pthread_join(thread, NULL);
	if (!failed)
		report(&sink, &inv->output);
	return failed;
}
