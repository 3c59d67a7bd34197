/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Requests and replies on a netlink socket.  Nothing here allocates, but opening the socket.
 *
 * Every function that reads an attribute takes NULL for an absent one and checks lengths, so that
 * a parser can be a plain list of assignments.
 */
#pragma once

#include <libmnl/libmnl.h>
#include <linux/genetlink.h>

#include "base/error.h"
#include "model/net/address.h"

void attr_parse(const void *start, size_t len, const struct nlattr **table, size_t count);
void attr_parse_after(const struct nlmsghdr *message, size_t offset, const struct nlattr **table,
		      size_t count);

/* These fill the array @table, by attribute type. */
#define attr_parse_message(message, offset, table) \
	attr_parse_after(message, offset, table, ARRAY_SIZE(table))
#define attr_parse_nest(nest, table) \
	attr_parse(attr_data(nest), attr_len(nest), table, ARRAY_SIZE(table))

/* The family's header, or NULL if the message is too short for it. */
const void *attr_message_header(const struct nlmsghdr *message, size_t size);

static inline const void *attr_data(const struct nlattr *attr)
{
	return attr ? (const char *)attr + MNL_ATTR_HDRLEN : "";
}

static inline size_t attr_len(const struct nlattr *attr)
{
	return attr ? attr->nla_len - MNL_ATTR_HDRLEN : 0;
}

/* Copies what fits, and zeroes the rest. */
void attr_copy(const struct nlattr *attr, void *out, size_t size);
uint8_t attr_u8(const struct nlattr *attr);
uint16_t attr_u16(const struct nlattr *attr);
uint32_t attr_u32(const struct nlattr *attr);
uint64_t attr_u64(const struct nlattr *attr);
/* The family follows from the length. */
struct address attr_address(const struct nlattr *attr);
struct hw_address attr_hw_address(const struct nlattr *attr);
/* NULL unless it is terminated. */
const char *attr_string(const struct nlattr *attr);
void attr_copy_string(const struct nlattr *attr, char *out, size_t size);
/* Steps through a nest: start with @previous NULL; NULL marks the end. */
const struct nlattr *attr_next(const struct nlattr *nest, const struct nlattr *previous);

/* Room for any request of ours. */
struct netlink_request {
	_Alignas(struct nlmsghdr) char bytes[1024];
};

struct nl {
	struct mnl_socket *socket;
	uint32_t seq;
	int protocol;
};

/* Gets each message in turn.  It may not talk on the same socket. */
typedef void netlink_handler(const struct nlmsghdr *message, void *context);

/* Opens a socket in the calling thread's namespace. */
int netlink_open(struct nl *nl, int protocol, struct error *err);
void netlink_close(struct nl *nl);
/* Whether the kernel heeds the filters of a dump, as it does on a new route socket. */
void netlink_filter_dumps(struct nl *nl, bool on);

/* Starts a message; its family's header, zeroed, is the payload. */
struct nlmsghdr *netlink_start(struct netlink_request *request, uint16_t type, uint16_t flags,
			       size_t header_size);
/*
 * Sends @message, and handles its reply, its dump or, with NLM_F_ACK, all up to the ack.
 * An interrupted dump is repeated a few times, so @handler may see an object again; under
 * churn none ever completes, and we use what arrived.  On failure, err->errnum is the cause.
 */
int netlink_talk(struct nl *nl, struct nlmsghdr *message, netlink_handler *handler, void *context,
		 struct error *err);

#define NETLINK_BURST_MAX 32

/* Requests that have no reply, to be sent with one system call.  A zeroed one is empty. */
struct netlink_burst {
	_Alignas(struct nlmsghdr) char bytes[NETLINK_BURST_MAX * 160];
	size_t len, count;
};

/* Copies @message, which must fit. */
void netlink_burst_add(struct netlink_burst *burst, const struct nlmsghdr *message);
/*
 * The kernel carries out each request, whatever became of those before it.  Sets each one's entry
 * in @errnums to 0, to the kernel's error, or to ours if we could not learn the outcome.
 */
void netlink_burst_send(struct nl *nl, struct netlink_burst *burst, int *errnums);

/* Joins a multicast group, with a buffer for a large burst. */
int netlink_subscribe(struct nl *nl, uint32_t group, struct error *err);
/* Handles the notifications that are waiting.  Sets @overrun if the kernel dropped some. */
int netlink_drain(struct nl *nl, netlink_handler *handler, void *context, bool *overrun,
		  struct error *err);

struct genl_family {
	uint16_t id;
	uint32_t group;
};

/* Finds the generic family @name and, unless that is NULL, its multicast @group; or ENOENT. */
int genl_find(struct nl *nl, const char *name, const char *group, struct genl_family *family,
	      struct error *err);
struct nlmsghdr *genl_start(struct netlink_request *request, uint16_t family, uint8_t version,
			    uint8_t command, uint16_t flags);
