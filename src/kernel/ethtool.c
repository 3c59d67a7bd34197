// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/ethtool.h"

#include <arpa/inet.h>
#include <errno.h>
#include <linux/ethtool_netlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <stdio.h>
#include <sys/ioctl.h>

#include "kernel/netlink.h"

static struct nlmsghdr *start(struct netlink_request *request, uint16_t family, uint8_t command,
			      uint16_t flags)
{
	return genl_start(request, family, ETHTOOL_GENL_VERSION, command, flags);
}

static uint8_t command_of(const struct nlmsghdr *message)
{
	const struct genlmsghdr *header = attr_message_header(message, sizeof(*header));

	return header ? header->cmd : 0;
}

static void on_names(const struct nlmsghdr *message, void *context)
{
	struct catalog *catalog = context;
	const struct nlattr *attrs[ETHTOOL_A_STRSET_MAX + 1], *set[ETHTOOL_A_STRINGSET_MAX + 1];
	const struct nlattr *string = NULL;
	uint32_t count;

	attr_parse_message(message, GENL_HDRLEN, attrs);
	attr_parse_nest(attr_next(attrs[ETHTOOL_A_STRSET_STRINGSETS], NULL), set);
	count = attr_u32(set[ETHTOOL_A_STRINGSET_COUNT]);
	if (command_of(message) != ETHTOOL_MSG_STRSET_GET_REPLY || count > FEATURES_MAX)
		return;
	catalog->count = (int)count;
	while ((string = attr_next(set[ETHTOOL_A_STRINGSET_STRINGS], string))) {
		const struct nlattr *fields[ETHTOOL_A_STRING_MAX + 1];
		uint32_t bit;

		attr_parse_nest(string, fields);
		bit = attr_u32(fields[ETHTOOL_A_STRING_INDEX]);
		if (bit < count)
			attr_copy_string(fields[ETHTOOL_A_STRING_VALUE], catalog->name[bit],
					 FEATURE_NAME_SIZE);
	}
	catalog_index(catalog);
}

static int read_names(struct nl *nl, uint16_t family, struct catalog *catalog, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = start(&request, family, ETHTOOL_MSG_STRSET_GET, 0);
	struct nlattr *sets, *set;

	mnl_attr_nest_end(message, mnl_attr_nest_start(message, ETHTOOL_A_STRSET_HEADER));
	sets = mnl_attr_nest_start(message, ETHTOOL_A_STRSET_STRINGSETS);
	set = mnl_attr_nest_start(message, ETHTOOL_A_STRINGSETS_STRINGSET);
	mnl_attr_put_u32(message, ETHTOOL_A_STRINGSET_ID, ETH_SS_FEATURES);
	mnl_attr_nest_end(message, set);
	mnl_attr_nest_end(message, sets);
	if (netlink_talk(nl, message, on_names, catalog, err))
		return fail_prefix(err, "cannot read the names of the features");
	if (!catalog->count)
		return fail(err, STATUS_SYSTEM, "this kernel names no features, or more than %d",
			    FEATURES_MAX);
	return 0;
}

static int too_old(struct error *err)
{
	return fail(
		err, STATUS_SYSTEM,
		"this kernel has no ethtool netlink; gsoctl needs Linux 5.7 or later, with CONFIG_ETHTOOL_NETLINK");
}

int ethtool_open(struct nl *nl, struct ethtool_family *family, struct catalog *catalog,
		 struct error *err)
{
	struct genl_family found;

	if (genl_find(nl, ETHTOOL_GENL_NAME, ETHTOOL_MCGRP_MONITOR_NAME, &found, err))
		return err->errnum == ENOENT ? too_old(err)
					     : fail_prefix(err, "cannot find ethtool netlink");
	family->id = found.id;
	family->monitor_group = found.group;
	if (read_names(nl, family->id, catalog, err))
		return -1;
	family->feature_count = catalog->count;
	return 0;
}

static struct featset parse_bitset(const struct nlattr *nest)
{
	const struct nlattr *attrs[ETHTOOL_A_BITSET_MAX + 1];
	struct featset set;

	attr_parse_nest(nest, attrs);
	attr_copy(attrs[ETHTOOL_A_BITSET_VALUE], &set, sizeof(set));
	return set;
}

bool ethtool_parse_features(const struct nlmsghdr *message, struct features_report *report)
{
	const struct nlattr *attrs[ETHTOOL_A_FEATURES_MAX + 1], *header[ETHTOOL_A_HEADER_MAX + 1];
	const uint8_t command = command_of(message);

	if (command != ETHTOOL_MSG_FEATURES_GET_REPLY && command != ETHTOOL_MSG_FEATURES_NTF)
		return false;
	attr_parse_message(message, GENL_HDRLEN, attrs);
	attr_parse_nest(attrs[ETHTOOL_A_FEATURES_HEADER], header);
	report->ifindex = attr_u32(header[ETHTOOL_A_HEADER_DEV_INDEX]);
	attr_copy_string(header[ETHTOOL_A_HEADER_DEV_NAME], report->name, sizeof(report->name));
	report->state.hw = featset_without(parse_bitset(attrs[ETHTOOL_A_FEATURES_HW]),
					   parse_bitset(attrs[ETHTOOL_A_FEATURES_NOCHANGE]));
	report->state.wanted = parse_bitset(attrs[ETHTOOL_A_FEATURES_WANTED]);
	report->state.active = parse_bitset(attrs[ETHTOOL_A_FEATURES_ACTIVE]);
	return report->ifindex;
}

static void put_header(struct nlmsghdr *message, uint32_t ifindex, const char *name, uint32_t flags)
{
	struct nlattr *nest = mnl_attr_nest_start(message, ETHTOOL_A_FEATURES_HEADER);

	if (ifindex)
		mnl_attr_put_u32(message, ETHTOOL_A_HEADER_DEV_INDEX, ifindex);
	if (name)
		mnl_attr_put_strz(message, ETHTOOL_A_HEADER_DEV_NAME, name);
	mnl_attr_put_u32(message, ETHTOOL_A_HEADER_FLAGS, flags);
	mnl_attr_nest_end(message, nest);
}

struct reader {
	features_handler *handler;
	void *context;
};

static void on_features(const struct nlmsghdr *message, void *context)
{
	const struct reader *reader = context;
	struct features_report report;

	if (ethtool_parse_features(message, &report))
		reader->handler(&report, reader->context);
}

struct sieve {
	uint32_t ifindex;
	const char *name;
	struct reader reader;
	bool found;
};

static void on_sought_features(const struct features_report *report, void *context)
{
	struct sieve *sieve = context;

	if (sieve->ifindex ? report->ifindex != sieve->ifindex : !streq(report->name, sieve->name))
		return;
	sieve->found = true;
	sieve->reader.handler(report, sieve->reader.context);
}

/* Before Linux 5.15, only a dump tells the features of a card that is detached. */
static int get_detached(struct nl *nl, const struct ethtool_family *family, struct sieve sieve,
			struct error *err)
{
	if (ethtool_get(nl, family, 0, NULL, on_sought_features, &sieve, err))
		return -1;
	return sieve.found ? 0 : fail_errno(err, ENODEV, "cannot read features");
}

int ethtool_get(struct nl *nl, const struct ethtool_family *family, uint32_t ifindex,
		const char *name, features_handler *handler, void *context, struct error *err)
{
	struct reader reader = { handler, context };
	struct netlink_request request;
	struct nlmsghdr *message = start(&request, family->id, ETHTOOL_MSG_FEATURES_GET,
					 ifindex || name ? 0 : NLM_F_DUMP);

	if (name && (!*name || strlen(name) >= ALT_NAME_SIZE))
		return fail_errno(err, ENODEV, "no device can have that name");
	put_header(message, ifindex, ifindex ? NULL : name, ETHTOOL_FLAG_COMPACT_BITSETS);
	if (!netlink_talk(nl, message, on_features, &reader, err))
		return 0;
	/*
	 * ethnl_ops_begin() fails on a device that is being removed, or is detached, and that ends
	 * the whole dump.  As with an interrupted one, we try again and then use what arrived.
	 */
	if (!ifindex && !name && err->errnum == ENODEV &&
	    (!netlink_talk(nl, message, on_features, &reader, err) || err->errnum == ENODEV))
		return 0;
	if (err->errnum == ENODEV && streq(err->reason, "device not present"))
		return get_detached(nl, family, (struct sieve){ ifindex, name, reader, false },
				    err);
	/* Linux 5.6 has the family, but not yet these messages. */
	return err->errnum == EOPNOTSUPP ? too_old(err) : fail_prefix(err, "cannot read features");
}

static struct nlmsghdr *build_set(struct netlink_request *request,
				  const struct ethtool_family *family, uint32_t ifindex,
				  const char *name, struct featset value, struct featset mask)
{
	const size_t size = (family->feature_count + 31) / 32 * sizeof(uint32_t);
	struct nlmsghdr *message = start(request, family->id, ETHTOOL_MSG_FEATURES_SET, NLM_F_ACK);
	struct nlattr *nest;

	value = featset_and(value, mask);
	put_header(message, ifindex, name, ETHTOOL_FLAG_OMIT_REPLY);
	nest = mnl_attr_nest_start(message, ETHTOOL_A_FEATURES_WANTED);
	mnl_attr_put_u32(message, ETHTOOL_A_BITSET_SIZE, family->feature_count);
	mnl_attr_put(message, ETHTOOL_A_BITSET_VALUE, size, &value);
	mnl_attr_put(message, ETHTOOL_A_BITSET_MASK, size, &mask);
	mnl_attr_nest_end(message, nest);
	return message;
}

int ethtool_set(struct nl *nl, const struct ethtool_family *family, uint32_t ifindex,
		const char *name, struct featset value, struct featset mask, struct error *err)
{
	struct netlink_request request;

	return netlink_talk(nl, build_set(&request, family, ifindex, name, value, mask), NULL, NULL,
			    err);
}

void ethtool_add_set(struct netlink_burst *burst, const struct ethtool_family *family,
		     uint32_t ifindex, const char *name, struct featset value, struct featset mask)
{
	struct netlink_request request;

	netlink_burst_add(burst, build_set(&request, family, ifindex, name, value, mask));
}

static void on_port_table(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[ETHTOOL_A_TUNNEL_INFO_MAX + 1], *part = NULL;
	struct port_table *table = context;

	attr_parse_message(message, GENL_HDRLEN, attrs);
	table->known = true;
	table->ports.len = 0;
	while ((part = attr_next(attrs[ETHTOOL_A_TUNNEL_INFO_UDP_PORTS], part))) {
		for (const struct nlattr *entry = NULL; (entry = attr_next(part, entry));) {
			const struct nlattr *fields[ETHTOOL_A_TUNNEL_UDP_ENTRY_MAX + 1];

			if (mnl_attr_get_type(entry) != ETHTOOL_A_TUNNEL_UDP_TABLE_ENTRY)
				continue;
			attr_parse_nest(entry, fields);
			vec_push(&table->ports,
				 (struct tunnel_port){ ntohs(
					 attr_u16(fields[ETHTOOL_A_TUNNEL_UDP_ENTRY_PORT])) });
		}
	}
}

int ethtool_port_table(struct nl *nl, const struct ethtool_family *family, struct device *dev,
		       struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message = start(&request, family->id, ETHTOOL_MSG_TUNNEL_INFO_GET, 0);

	put_header(message, dev->ifindex, NULL, ETHTOOL_FLAG_COMPACT_BITSETS);
	if (!netlink_talk(nl, message, on_port_table, &dev->port_table, err) ||
	    err->errnum == EOPNOTSUPP || err->errnum == ENODEV)
		return 0;
	return fail_prefix(err, "cannot read the tunnel ports of %s", dev->name);
}

static void copy_info(char to[DRIVER_NAME_SIZE], const char *from)
{
	snprintf(to, DRIVER_NAME_SIZE, "%.*s", DRIVER_NAME_SIZE - 1, from);
}

static int ask_driver(int fd, const char *name, struct ethtool_drvinfo *info)
{
	struct ifreq request = { .ifr_data = (char *)info };

	*info = (struct ethtool_drvinfo){ .cmd = ETHTOOL_GDRVINFO };
	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", name);
	return ioctl(fd, SIOCETHTOOL, &request) && errno != EOPNOTSUPP ? errno : 0;
}

/* The ioctl goes by name, so its answer counts only if the device has that name afterwards too. */
int ethtool_driver(int fd, struct device *dev, struct error *err)
{
	struct ifreq now = { .ifr_ifindex = (int)dev->ifindex };
	char name[DEVICE_NAME_SIZE];
	struct ethtool_drvinfo info;
	int errnum;

	snprintf(now.ifr_name, sizeof(now.ifr_name), "%s", dev->name);
	do {
		memcpy(name, now.ifr_name, sizeof(name));
		errnum = ask_driver(fd, name, &info);
		if (ioctl(fd, SIOCGIFNAME, &now))
			return errno == ENODEV ? 0 : fail_errno(err, errno, "cannot find %s", name);
	} while (!streq(name, now.ifr_name));
	if (errnum)
		return fail_errno(err, errnum, "cannot ask for the driver of %s", name);
	copy_info(dev->driver, info.driver);
	copy_info(dev->versions.driver, info.version);
	copy_info(dev->versions.firmware, info.fw_version);
	copy_info(dev->bus, info.bus_info);
	return 0;
}
