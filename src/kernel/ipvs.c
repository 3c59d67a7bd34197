// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/ip_vs.h>
#include <unistd.h>

#include "kernel/netlink.h"
#include "kernel/translations.h"

struct table {
	struct nl *nl;
	struct genl_family family;
};

struct servers {
	struct service service;
	struct services *rows;
	bool is_odd;
};

/* Asking for the family would load the module, which makes this file in every namespace. */
static bool open_table(struct host *host, const struct netns *ns, struct table *table)
{
	struct error ignored;

	if (access("/proc/self/net/ip_vs", F_OK))
		return false;
	table->nl = host_socket(host, ns, SOCKET_ETHTOOL, &ignored);
	return table->nl && !genl_find(table->nl, IPVS_GENL_NAME, NULL, &table->family, &ignored);
}

/* @service is NULL for all of them. */
static int ask(const struct table *table, uint8_t command, uint16_t flags,
	       const struct service *service, netlink_handler *handler, void *context)
{
	struct netlink_request request;
	struct nlmsghdr *message =
		genl_start(&request, table->family.id, IPVS_GENL_VERSION, command, flags);
	struct error ignored;

	if (service) {
		struct nlattr *nest = mnl_attr_nest_start(message, IPVS_CMD_ATTR_SERVICE);

		mnl_attr_put_u16(message, IPVS_SVC_ATTR_AF, service->address.family);
		mnl_attr_put_u16(message, IPVS_SVC_ATTR_PROTOCOL, service->protocol);
		mnl_attr_put(message, IPVS_SVC_ATTR_ADDR, sizeof(service->address.bytes),
			     service->address.bytes);
		mnl_attr_put_u16(message, IPVS_SVC_ATTR_PORT, htons(service->port));
		mnl_attr_nest_end(message, nest);
	}
	return netlink_talk(table->nl, message, handler, context, &ignored);
}

/* Every address has the room of an IPv6 one. */
static struct address parse_address(const struct nlattr *attr, uint16_t family)
{
	struct in6_addr bytes;

	attr_copy(attr, &bytes, sizeof(bytes));
	return address_from_bytes(&bytes, family == AF_INET ? sizeof(in_addr_t) : sizeof(bytes));
}

static void on_service(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[IPVS_CMD_ATTR_SERVICE + 1], *own[IPVS_SVC_ATTR_FWMARK + 1];
	struct services *services = context;
	struct service service;

	attr_parse_message(message, GENL_HDRLEN, attrs);
	attr_parse_nest(attrs[IPVS_CMD_ATTR_SERVICE], own);
	service = (struct service){
		.address = parse_address(own[IPVS_SVC_ATTR_ADDR], attr_u16(own[IPVS_SVC_ATTR_AF])),
		.protocol = (uint8_t)attr_u16(own[IPVS_SVC_ATTR_PROTOCOL]),
		.port = ntohs(attr_u16(own[IPVS_SVC_ATTR_PORT])),
		.mark = attr_u32(own[IPVS_SVC_ATTR_FWMARK]),
	};
	vec_push(services, service);
}

static void on_server(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[IPVS_CMD_ATTR_DEST + 1], *own[IPVS_DEST_ATTR_INACT_CONNS + 1];
	struct servers *servers = context;
	struct service row = servers->service;

	attr_parse_message(message, GENL_HDRLEN, attrs);
	attr_parse_nest(attrs[IPVS_CMD_ATTR_DEST], own);
	/* One that is being drained keeps its connections, and gets no others. */
	if (!attr_u32(own[IPVS_DEST_ATTR_WEIGHT]) && !attr_u32(own[IPVS_DEST_ATTR_ACTIVE_CONNS]) &&
	    !attr_u32(own[IPVS_DEST_ATTR_INACT_CONNS]))
		return;
	servers->is_odd |= (attr_u32(own[IPVS_DEST_ATTR_FWD_METHOD]) & IP_VS_CONN_F_FWD_MASK) !=
			   IP_VS_CONN_F_MASQ;
	row.server = parse_address(own[IPVS_DEST_ATTR_ADDR], row.address.family);
	row.server_port = ntohs(attr_u16(own[IPVS_DEST_ATTR_PORT]));
	vec_push(servers->rows, row);
}

static void add_rows(const struct table *table, const struct service *service,
		     struct services *rows)
{
	struct servers servers = { *service, .rows = rows };
	const size_t first = rows->len;

	if (!service->port ||
	    ask(table, IPVS_CMD_GET_DEST, NLM_F_DUMP, service, on_server, &servers) ||
	    servers.is_odd || rows->len == first) {
		rows->len = first;
		vec_push(rows, *service);
	}
}

void ipvs_ask(struct host *host, const struct netns *ns, const struct flow *flow,
	      struct services *services)
{
	const struct service one = { flow->to, flow->protocol, .port = flow->port };
	struct table table;

	if (!open_table(host, ns, &table))
		return;
	if (!flow->port)
		ask(&table, IPVS_CMD_GET_SERVICE, NLM_F_DUMP, NULL, on_service, services);
	else if (!ask(&table, IPVS_CMD_GET_SERVICE, 0, &one, NULL, NULL))
		add_rows(&table, &one, services);
}

void ipvs_collect_all(struct host *host, struct netns *ns)
{
	struct services services = { 0 };
	struct table table;

	if (!open_table(host, ns, &table))
		return;
	ask(&table, IPVS_CMD_GET_SERVICE, NLM_F_DUMP, NULL, on_service, &services);
	vec_for_each(service, &services)
		add_rows(&table, service, &ns->routing.services);
	vec_free(&services);
}
