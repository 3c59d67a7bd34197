/* SPDX-License-Identifier: GPL-2.0-or-later */
#pragma once

#include <netinet/in.h>

#include "base/error.h"

struct address {
	uint8_t family; /* AF_INET, AF_INET6, or 0 for none */
	uint8_t bytes[16];
};

static inline size_t address_len(const struct address *address)
{
	return address->family == AF_INET ? 4 : address->family == AF_INET6 ? 16 : 0;
}

/* The family follows from @len; any other length gives no address. */
struct address address_from_bytes(const void *bytes, size_t len);
int address_parse(const char *text, struct address *address, struct error *err);
/* ADDR or ADDR%ZONE.  @zone then points into @text, or is NULL. */
int address_parse_zoned(const char *text, struct address *address, const char **zone,
			struct error *err);
/* As for getaddrinfo(), a zone that names no device may be an index; 0 if it is no number. */
uint32_t address_zone_index(const char *zone);
const char *address_format(const struct address *address, char text[INET6_ADDRSTRLEN]);
/* Absent, or all zeroes. */
bool address_is_any(const struct address *address);
/* An IPv6 address that means something only on a given device. */
bool address_needs_zone(const struct address *address);
/* The IPv4 address in ::ffff:a.b.c.d, as a socket would send to it; any other as it is. */
struct address address_unmapped(const struct address *address);
bool address_equal(const struct address *a, const struct address *b);
bool address_is_multicast(const struct address *address);
/* Multicast, or the IPv4 address of all. */
bool address_is_group(const struct address *address);
bool address_in_prefix(const struct address *address, const struct address *prefix, uint8_t bits);

#define HW_ADDRESS_MAX 32

struct hw_address {
	uint8_t len;
	uint8_t bytes[HW_ADDRESS_MAX];
};

/* Hexadecimal bytes with ':' or '-' between them. */
bool hw_address_parse(const char *text, struct hw_address *address);
const char *hw_address_format(const struct hw_address *address, char text[3 * HW_ADDRESS_MAX]);
/* Absent, or all zeroes. */
bool hw_address_is_any(const struct hw_address *address);
bool hw_address_equal(const struct hw_address *a, const struct hw_address *b);
