// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/netlink.h"

#include <errno.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/rtnetlink.h>
#include <linux/xfrm.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/log.h"

static const struct nlattr *attr_at(const void *start, size_t len, size_t offset)
{
	const struct nlattr *attr;

	if (offset + sizeof(*attr) > len)
		return NULL;
	attr = (const void *)((const char *)start + offset);
	return attr->nla_len >= sizeof(*attr) && attr->nla_len <= len - offset ? attr : NULL;
}

void attr_parse(const void *start, size_t len, const struct nlattr **table, size_t count)
{
	const struct nlattr *attr;

	memset(table, 0, count * sizeof(*table));
	for (size_t offset = 0; (attr = attr_at(start, len, offset));
	     offset += MNL_ALIGN(attr->nla_len)) {
		size_t type = attr->nla_type & NLA_TYPE_MASK;

		if (type < count)
			table[type] = attr;
	}
}

void attr_parse_after(const struct nlmsghdr *message, size_t offset, const struct nlattr **table,
		      size_t count)
{
	offset = MIN(MNL_NLMSG_HDRLEN + MNL_ALIGN(offset), message->nlmsg_len);
	attr_parse((const char *)message + offset, message->nlmsg_len - offset, table, count);
}

const void *attr_message_header(const struct nlmsghdr *message, size_t size)
{
	return message->nlmsg_len >= MNL_NLMSG_HDRLEN + size ? mnl_nlmsg_get_payload(message)
							     : NULL;
}

const struct nlattr *attr_next(const struct nlattr *nest, const struct nlattr *previous)
{
	const char *start = attr_data(nest);
	size_t offset =
		previous ? (const char *)previous - start + MNL_ALIGN(previous->nla_len) : 0;

	return attr_at(start, attr_len(nest), offset);
}

void attr_copy(const struct nlattr *attr, void *out, size_t size)
{
	memset(out, 0, size);
	memcpy(out, attr_data(attr), MIN(size, attr_len(attr)));
}

uint8_t attr_u8(const struct nlattr *attr)
{
	return attr_len(attr) >= sizeof(uint8_t) ? mnl_attr_get_u8(attr) : 0;
}

uint16_t attr_u16(const struct nlattr *attr)
{
	return attr_len(attr) >= sizeof(uint16_t) ? mnl_attr_get_u16(attr) : 0;
}

uint32_t attr_u32(const struct nlattr *attr)
{
	return attr_len(attr) >= sizeof(uint32_t) ? mnl_attr_get_u32(attr) : 0;
}

uint64_t attr_u64(const struct nlattr *attr)
{
	return attr_len(attr) >= sizeof(uint64_t) ? mnl_attr_get_u64(attr) : 0;
}

struct address attr_address(const struct nlattr *attr)
{
	return address_from_bytes(attr_data(attr), attr_len(attr));
}

struct hw_address attr_hw_address(const struct nlattr *attr)
{
	struct hw_address address = { .len = (uint8_t)MIN(attr_len(attr), HW_ADDRESS_MAX) };

	attr_copy(attr, address.bytes, sizeof(address.bytes));
	return address;
}

const char *attr_string(const struct nlattr *attr)
{
	return memchr(attr_data(attr), '\0', attr_len(attr)) ? attr_data(attr) : NULL;
}

void attr_copy_string(const struct nlattr *attr, char *out, size_t size)
{
	attr_copy(attr, out, size - 1);
	out[size - 1] = '\0';
}

/* A link with the most alternative names that the kernel allows takes just over 64 KiB. */
#define REPLY_MAX (96 * 1024)
/* Notifications, a request by their handler, and a rollback from within that make three. */
#define NESTING_MAX 8
#define DUMP_TRIES 3
#define BURST_BUFFER (16 << 20)
/* So that a flood of notifications cannot keep the reader from its other work. */
#define DRAIN_MAX 65536

struct reply {
	_Alignas(struct nlmsghdr) char bytes[REPLY_MAX];
};

/*
 * A rollback may not allocate, and on the stack every page of a buffer would be faulted in by
 * -fstack-clash-protection.  A handler may make requests of its own, so there are several.
 */
static struct reply replies[NESTING_MAX];
static size_t replies_lent;

static struct reply *borrow_reply(void)
{
	if (replies_lent == NESTING_MAX)
		abort();
	return &replies[replies_lent++];
}

static void return_reply(UNUSED struct reply **reply)
{
	replies_lent--;
}

#define AUTO_REPLY(name) CLEANUP(return_reply) struct reply *(name) = borrow_reply()

int netlink_open(struct nl *nl, int protocol, struct error *err)
{
	int on = 1;

	*nl = (struct nl){ mnl_socket_open2(protocol, SOCK_CLOEXEC), .protocol = protocol };
	if (!nl->socket)
		return fail_errno(err, errno, "cannot open a netlink socket");
	/* Kernels that lack these only give poorer messages and unfiltered dumps. */
	mnl_socket_setsockopt(nl->socket, NETLINK_EXT_ACK, &on, sizeof(on));
	if (protocol == NETLINK_ROUTE)
		netlink_filter_dumps(nl, true);
	return 0;
}

void netlink_filter_dumps(struct nl *nl, bool on)
{
	int value = on;

	mnl_socket_setsockopt(nl->socket, NETLINK_GET_STRICT_CHK, &value, sizeof(value));
}

void netlink_close(struct nl *nl)
{
	if (nl->socket)
		mnl_socket_close(nl->socket);
	nl->socket = NULL;
}

struct nlmsghdr *netlink_start(struct netlink_request *request, uint16_t type, uint16_t flags,
			       size_t header_size)
{
	struct nlmsghdr *message;

	/* libmnl leaves the padding of attributes as it finds it. */
	memset(request, 0, sizeof(*request));
	message = mnl_nlmsg_put_header(request->bytes);
	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	mnl_nlmsg_put_extra_header(message, header_size);
	return message;
}

static const char *extended_ack(const struct nlmsghdr *message)
{
	const struct nlmsgerr *ack = attr_message_header(message, sizeof(*ack));
	const struct nlattr *attrs[NLMSGERR_ATTR_MSG + 1];
	size_t offset = sizeof(int);

	if (!(message->nlmsg_flags & NLM_F_ACK_TLVS))
		return NULL;
	if (message->nlmsg_type == NLMSG_ERROR && ack)
		offset +=
			message->nlmsg_flags & NLM_F_CAPPED ? sizeof(ack->msg) : ack->msg.nlmsg_len;
	attr_parse_message(message, offset, attrs);
	return attr_string(attrs[NLMSGERR_ATTR_MSG]);
}

/* NLMSG_ERROR and NLMSG_DONE both start with an error number. */
static int closing_status(const struct nlmsghdr *message, struct error *err)
{
	const int *code = attr_message_header(message, sizeof(*code));
	const char *text;

	if (!code || *code >= 0)
		return 0;
	text = extended_ack(message);
	return fail_errno(err, -*code, "%s", text ? text : "the kernel refused");
}

/* Returns the length, or -1 with errno set.  Other processes can write to us too; skip them. */
static int receive(struct nl *nl, struct reply *reply, int flags)
{
	for (;;) {
		struct sockaddr_nl sender = { 0 };
		socklen_t size = sizeof(sender);
		ssize_t len = recvfrom(mnl_socket_get_fd(nl->socket), reply, sizeof(*reply),
				       flags | MSG_TRUNC, (struct sockaddr *)&sender, &size);

		if (len < 0 && errno == EINTR)
			continue;
		if (len > (ssize_t)sizeof(*reply)) {
			errno = EMSGSIZE;
			return -1;
		}
		if (len < 0 || !sender.nl_pid)
			return (int)len;
	}
}

/*
 * Steps through a datagram: start with @previous NULL; NULL marks the end.  mnl_nlmsg_ok() will
 * not do, because it compares lengths as signed numbers and so passes a huge one.
 */
static const struct nlmsghdr *next_message(const struct reply *reply, int len,
					   const struct nlmsghdr *previous)
{
	const ptrdiff_t offset =
		previous ? (const char *)previous - reply->bytes + MNL_ALIGN(previous->nlmsg_len)
			 : 0;
	const struct nlmsghdr *message = (const void *)(reply->bytes + offset);
	const ptrdiff_t left = len - offset;

	if (left < (ptrdiff_t)sizeof(*message) || message->nlmsg_len < sizeof(*message))
		return NULL;
	return message->nlmsg_len <= (size_t)left ? message : NULL;
}

#define BYTES_SHOWN 96
#define NAMED(protocol, number)           \
	{                                 \
		protocol, number, #number \
	}

/* Generic netlink's go by command.  The one that we send to a team is left unnamed. */
static const struct {
	int protocol;
	uint16_t number;
	const char *name;
} names[] = {
	NAMED(NETLINK_ROUTE, RTM_GETLINK),
	NAMED(NETLINK_ROUTE, RTM_GETROUTE),
	NAMED(NETLINK_ROUTE, RTM_GETRULE),
	NAMED(NETLINK_ROUTE, RTM_GETQDISC),
	NAMED(NETLINK_ROUTE, RTM_GETNSID),
	NAMED(NETLINK_ROUTE, RTM_GETNEXTHOP),
	NAMED(NETLINK_ROUTE, RTM_GETNEIGH),
	NAMED(NETLINK_ROUTE, RTM_GETADDR),
	NAMED(NETLINK_ROUTE, RTM_GETNETCONF),
	NAMED(NETLINK_ROUTE, RTM_GETTFILTER),
	NAMED(NETLINK_XFRM, XFRM_MSG_GETSA),
	NAMED(NETLINK_XFRM, XFRM_MSG_GETPOLICY),
	NAMED(NETLINK_GENERIC, CTRL_CMD_GETFAMILY),
	NAMED(NETLINK_GENERIC, ETHTOOL_MSG_STRSET_GET),
	NAMED(NETLINK_GENERIC, ETHTOOL_MSG_FEATURES_GET),
	NAMED(NETLINK_GENERIC, ETHTOOL_MSG_FEATURES_SET),
};

static bool is_dump(const struct nlmsghdr *request)
{
	return (request->nlmsg_flags & NLM_F_DUMP) == NLM_F_DUMP;
}

/* What GSOCTL_DEBUG shows of a request. */
static void log_request(int protocol, const struct nlmsghdr *request, const char *outcome)
{
	const uint8_t *payload = NLMSG_DATA(request);
	const size_t len = request->nlmsg_len - NLMSG_HDRLEN;
	const uint16_t number = protocol == NETLINK_GENERIC ? payload[0] : request->nlmsg_type;
	char hex[2 * BYTES_SHOWN + 1] = "";
	const char *name = "request";

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (names[i].protocol == protocol && names[i].number == number)
			name = names[i].name;
	for (size_t i = 0; i < len && i < BYTES_SHOWN; i++)
		snprintf(hex + 2 * i, 3, "%02x", payload[i]);
	log_topic(DEBUG_NETLINK, "%s%s [%s]: %s", name, is_dump(request) ? " dump" : "", hex,
		  outcome);
}

static int exchange(struct nl *nl, struct nlmsghdr *request, netlink_handler *handler,
		    void *context, bool *interrupted, struct error *err)
{
	const bool one_reply = !is_dump(request) && !(request->nlmsg_flags & NLM_F_ACK);
	AUTO_REPLY(reply);

	request->nlmsg_seq = ++nl->seq;
	if (mnl_socket_sendto(nl->socket, request, request->nlmsg_len) < 0)
		return fail_errno(err, errno, "cannot send to the kernel");
	for (;;) {
		const struct nlmsghdr *message = NULL;
		int len = receive(nl, reply, 0);

		if (len < 0) {
			error_set_errno(err, errno, "cannot read the kernel's reply");
			/* A dump that is left half read would block the next one. */
			while (receive(nl, reply, MSG_DONTWAIT) > 0)
				;
			return -1;
		}
		while ((message = next_message(reply, len, message))) {
			if (message->nlmsg_seq != nl->seq)
				continue;
			*interrupted |= message->nlmsg_flags & NLM_F_DUMP_INTR;
			if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
				return closing_status(message, err);
			if (handler)
				handler(message, context);
			if (one_reply)
				return 0;
		}
	}
}

int netlink_talk(struct nl *nl, struct nlmsghdr *message, netlink_handler *handler, void *context,
		 struct error *err)
{
	bool interrupted = true;

	for (int tries = 0; interrupted && tries < DUMP_TRIES; tries++) {
		int result;

		interrupted = false;
		result = exchange(nl, message, handler, context, &interrupted, err);
		if (log_is_debugging(DEBUG_NETLINK))
			log_request(nl->protocol, message, result ? err->message : "done");
		if (result)
			return -1;
	}
	return 0;
}

void netlink_burst_add(struct netlink_burst *burst, const struct nlmsghdr *message)
{
	if (message->nlmsg_len > sizeof(burst->bytes) - burst->len)
		abort();
	memcpy(burst->bytes + burst->len, message, message->nlmsg_len);
	burst->len += message->nlmsg_len;
	burst->count++;
}

/* Errors come unasked and in order, so the last request's ack vouches for all that had none. */
static int exchange_burst(struct nl *nl, struct netlink_burst *burst, int *errnums)
{
	const uint32_t first = nl->seq + 1;
	struct nlmsghdr *request = (void *)burst->bytes;
	AUTO_REPLY(reply);

	for (size_t i = 0; i < burst->count; i++) {
		errnums[i] = 0;
		request->nlmsg_seq = ++nl->seq;
		request->nlmsg_flags = NLM_F_REQUEST | (i + 1 == burst->count ? NLM_F_ACK : 0);
		request = mnl_nlmsg_get_payload_tail(request);
	}
	if (mnl_socket_sendto(nl->socket, burst->bytes, burst->len) < 0)
		return -1;
	for (int len; (len = receive(nl, reply, 0)) >= 0;) {
		const struct nlmsghdr *ack = next_message(reply, len, NULL);
		const int *code = ack ? attr_message_header(ack, sizeof(*code)) : NULL;

		if (!code || ack->nlmsg_type != NLMSG_ERROR ||
		    ack->nlmsg_seq - first >= burst->count)
			continue;
		errnums[ack->nlmsg_seq - first] = -*code;
		if (ack->nlmsg_seq == nl->seq)
			return 0;
	}
	return -1;
}

void netlink_burst_send(struct nl *nl, struct netlink_burst *burst, int *errnums)
{
	const int errnum = exchange_burst(nl, burst, errnums) ? errno : 0;
	const struct nlmsghdr *request = (const void *)burst->bytes;

	for (size_t i = 0; i < burst->count; i++) {
		errnums[i] = errnums[i] ?: errnum;
		if (log_is_debugging(DEBUG_NETLINK))
			log_request(nl->protocol, request,
				    errnums[i] ? strerror(errnums[i]) : "done");
		request = mnl_nlmsg_get_payload_tail(request);
	}
}

int netlink_subscribe(struct nl *nl, uint32_t group, struct error *err)
{
	const int fd = mnl_socket_get_fd(nl->socket), size = BURST_BUFFER;

	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &size, sizeof(size)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &size, sizeof(size));
	/* An unbound socket shares port 0 with the kernel, which does not notify itself. */
	if ((!mnl_socket_get_portid(nl->socket) &&
	     mnl_socket_bind(nl->socket, 0, MNL_SOCKET_AUTOPID)) ||
	    mnl_socket_setsockopt(nl->socket, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group)))
		return fail_errno(err, errno, "cannot listen for changes");
	return 0;
}

int netlink_drain(struct nl *nl, netlink_handler *handler, void *context, bool *overrun,
		  struct error *err)
{
	AUTO_REPLY(reply);

	for (int i = 0; i < DRAIN_MAX; i++) {
		const struct nlmsghdr *message = NULL;
		int len = receive(nl, reply, MSG_DONTWAIT);

		if (len < 0 && errno == EAGAIN)
			break;
		if (len < 0 && errno != ENOBUFS)
			return fail_errno(err, errno, "cannot read notifications");
		*overrun |= len < 0;
		while ((message = next_message(reply, len, message)))
			handler(message, context);
	}
	return 0;
}

struct nlmsghdr *genl_start(struct netlink_request *request, uint16_t family, uint8_t version,
			    uint8_t command, uint16_t flags)
{
	struct nlmsghdr *message = netlink_start(request, family, flags, GENL_HDRLEN);
	struct genlmsghdr *header = mnl_nlmsg_get_payload(message);

	header->cmd = command;
	header->version = version;
	return message;
}

struct search {
	const char *group;
	struct genl_family *found;
};

static void on_family(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[CTRL_ATTR_MAX + 1], *group = NULL;
	const struct search *search = context;

	attr_parse_message(message, GENL_HDRLEN, attrs);
	search->found->id = attr_u16(attrs[CTRL_ATTR_FAMILY_ID]);
	while (search->group && (group = attr_next(attrs[CTRL_ATTR_MCAST_GROUPS], group))) {
		const struct nlattr *fields[CTRL_ATTR_MCAST_GRP_MAX + 1];
		const char *name;

		attr_parse_nest(group, fields);
		name = attr_string(fields[CTRL_ATTR_MCAST_GRP_NAME]);
		if (name && streq(name, search->group))
			search->found->group = attr_u32(fields[CTRL_ATTR_MCAST_GRP_ID]);
	}
}

int genl_find(struct nl *nl, const char *name, const char *group, struct genl_family *family,
	      struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = genl_start(&request, GENL_ID_CTRL, 1, CTRL_CMD_GETFAMILY, 0);

	*family = (struct genl_family){ 0 };
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, name);
	return netlink_talk(nl, message, on_family, &(struct search){ group, family }, err);
}
