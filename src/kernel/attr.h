/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Reading netlink attributes.  Every function takes NULL for an absent attribute and checks
 * lengths, so that a parser can be a plain list of assignments.
 */
#pragma once

#include <libmnl/libmnl.h>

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
