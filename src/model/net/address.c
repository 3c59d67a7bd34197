// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/address.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"

struct address address_from_bytes(const void *bytes, size_t len)
{
	struct address address = { .family = len == 4 ? AF_INET : len == 16 ? AF_INET6 : 0 };

	memcpy(address.bytes, bytes, address_len(&address));
	return address;
}

int address_parse(const char *text, struct address *address, struct error *err)
{
	*address = (struct address){ .family = strchr(text, ':') ? AF_INET6 : AF_INET };
	if (inet_pton(address->family, text, address->bytes) != 1)
		return fail(err, STATUS_USAGE, "'%s' is not an IPv4 or IPv6 address", text);
	return 0;
}

int address_parse_zoned(const char *text, struct address *address, const char **zone,
			struct error *err)
{
	const size_t len = strcspn(text, "%");
	AUTO_FREE char *bare = xstrndup(text, len);

	*zone = text[len] ? text + len + 1 : NULL;
	if (address_parse(bare, address, err))
		return -1;
	if (*zone && !address_needs_zone(address))
		return fail(err, STATUS_USAGE, "%s is not link-local, so it takes no zone", bare);
	if (*zone && !**zone)
		return fail(err, STATUS_USAGE, "'%s' lacks a device after the %%", text);
	return 0;
}

uint32_t address_zone_index(const char *zone)
{
	const size_t digits = strspn(zone, "0123456789");

	return digits < 10 && !zone[digits] ? (uint32_t)strtoul(zone, NULL, 10) : 0;
}

const char *address_format(const struct address *address, char text[INET6_ADDRSTRLEN])
{
	return inet_ntop(address->family, address->bytes, text, INET6_ADDRSTRLEN) ? text : "";
}

bool address_is_any(const struct address *address)
{
	static const uint8_t zeroes[sizeof(address->bytes)];

	return !memcmp(address->bytes, zeroes, address_len(address));
}

/* __ipv6_addr_needs_scope_id() */
bool address_needs_zone(const struct address *address)
{
	struct in6_addr in6;

	memcpy(&in6, address->bytes, sizeof(in6));
	return address->family == AF_INET6 &&
	       (IN6_IS_ADDR_LINKLOCAL(&in6) || IN6_IS_ADDR_MC_LINKLOCAL(&in6) ||
		IN6_IS_ADDR_MC_NODELOCAL(&in6));
}

struct address address_unmapped(const struct address *address)
{
	static const struct address mapped = { AF_INET6, { [10] = 0xff, 0xff } };

	return address_in_prefix(address, &mapped, 96) ? address_from_bytes(address->bytes + 12, 4)
						       : *address;
}

bool address_equal(const struct address *a, const struct address *b)
{
	return a->family == b->family && !memcmp(a->bytes, b->bytes, address_len(a));
}

bool address_is_multicast(const struct address *address)
{
	return address->family == AF_INET6 ? address->bytes[0] == 0xff
					   : address->bytes[0] >> 4 == 0xe;
}

bool address_is_group(const struct address *address)
{
	static const struct address all = { AF_INET, { 0xff, 0xff, 0xff, 0xff } };

	return address_is_multicast(address) || address_equal(address, &all);
}

bool address_in_prefix(const struct address *address, const struct address *prefix, uint8_t bits)
{
	size_t whole = bits / 8;

	if (address->family != prefix->family || bits > 8 * address_len(prefix) ||
	    memcmp(address->bytes, prefix->bytes, whole) != 0)
		return false;
	return bits % 8 == 0 || !((address->bytes[whole] ^ prefix->bytes[whole]) >> (8 - bits % 8));
}

bool hw_address_parse(const char *text, struct hw_address *address)
{
	*address = (struct hw_address){ 0 };
	do {
		size_t digits = strspn(text, "0123456789abcdefABCDEF");

		if (!digits || digits > 2 || address->len == HW_ADDRESS_MAX)
			return false;
		address->bytes[address->len++] = (uint8_t)strtoul(text, NULL, 16);
		text += digits;
	} while ((*text == ':' || *text == '-') && *++text);
	return !*text && text[-1] != ':' && text[-1] != '-';
}

const char *hw_address_format(const struct hw_address *address, char text[3 * HW_ADDRESS_MAX])
{
	static const char digits[] = "0123456789abcdef";
	char *out = text;

	for (size_t i = 0; i < address->len; i++) {
		if (i)
			*out++ = ':';
		*out++ = digits[address->bytes[i] >> 4];
		*out++ = digits[address->bytes[i] & 15];
	}
	*out = '\0';
	return text;
}

bool hw_address_is_any(const struct hw_address *address)
{
	static const uint8_t zeroes[HW_ADDRESS_MAX];

	return !memcmp(address->bytes, zeroes, address->len);
}

bool hw_address_equal(const struct hw_address *a, const struct hw_address *b)
{
	return a->len == b->len && !memcmp(a->bytes, b->bytes, a->len);
}
