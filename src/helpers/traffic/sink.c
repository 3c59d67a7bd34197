// SPDX-License-Identifier: GPL-2.0-or-later
/* gsoctl sink: serves until it is told to stop, and reports what arrived. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/log.h"
#include "commands/measure.h"
#include "helpers/traffic/main.h"
#include "helpers/traffic/server.h"
#include "helpers/traffic/wire.h"
#include "output/table.h"

struct origin {
	const char *name;
	struct udp_totals totals;
};

struct answer {
	uint16_t port;
	struct origin origins[2];
	uint32_t dropped;
	struct tcp_totals tcp;
};

static const struct column origin_columns[] = {
	{ NULL, "FROM", FIELD(origin, name) },
	{ "datagrams", "DATAGRAMS", FIELD(origin, totals.datagrams) },
	{ "bytes", "BYTES", FIELD(origin, totals.bytes) },
	{ "reads", "READS", FIELD(origin, totals.reads) },
	{ "damaged", "DAMAGED", FIELD(origin, totals.damaged) },
	{ "junk", "JUNK", FIELD(origin, totals.junk) },
	{ "queries", "QUERIES", FIELD(origin, totals.queries) },
	{ 0 },
};

static const struct column tcp_columns[] = {
	{ "connections", NULL, FIELD(tcp_totals, connections) },
	{ "received_bytes", NULL, FIELD(tcp_totals, received_bytes) },
	{ "sent_bytes", NULL, FIELD(tcp_totals, sent_bytes) },
	{ "damaged", NULL, FIELD(tcp_totals, damaged) },
	{ 0 },
};

static const struct column columns[] = {
	{ "port", NULL, FIELD(answer, port) },
	{ "local", NULL, OBJECT(answer, origins[0], origin_columns) },
	{ "network", NULL, OBJECT(answer, origins[1], origin_columns) },
	{ "dropped", NULL, FIELD(answer, dropped) },
	{ "tcp", NULL, OBJECT(answer, tcp, tcp_columns) },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;

	table_print(&(struct sheet){ origin_columns, answer->origins, ARRAY_SIZE(answer->origins),
				     .size = sizeof(struct origin) },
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

static int serve(struct server *server, int stop_fd, int64_t ms, const struct output *output,
		 struct error *err)
{
	struct server_totals totals;

	if (server_start(server, err))
		return -1;
	server_wait(server, stop_fd, ms ? now_ms() + ms : INT64_MAX);
	if (server_stop(server, &totals, err))
		return -1;

	const struct answer answer = {
		.port = server_port(server),
		.origins = { { "local", totals.local }, { "network", totals.network } },
		.dropped = totals.dropped,
		.tcp = totals.tcp,
	};

	output_write(output, &(struct result){ columns, &answer, .print = print });
	return STATUS_OK;
}

int sink_run(const struct invocation *inv, struct error *err)
{
	AUTO_CLOSE int stop_fd = process_catch_stop_signals(err);
	const char *address = opt_value(inv, &opt_listen);
	uint32_t port = WIRE_PORT;
	struct server *server;
	int64_t ms = 0;
	int status;

	if (stop_fd < 0 || opt_seconds(inv, &opt_seconds_long, &ms, err) ||
	    opt_number(inv, &opt_port, 0, UINT16_MAX, &port, err) ||
	    process_enter_netns(opt_value(inv, &opt_netns), err))
		return -1;
	server = server_open(&(struct server_config){ address, (uint16_t)port,
						      .loopback_only = !address,
						      .gro = !opt_given(inv, &opt_no_gro) },
			     err);
	if (!server)
		return -1;
	if (inv->output.format)
		log_line("listening on %s port %u", address ?: "loopback", server_port(server));
	status = serve(server, stop_fd, ms, &inv->output, err);
	server_close(server);
	return status;
}
