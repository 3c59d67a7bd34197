// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bare-netlink STEP...
 *
 * A yardstick for the commands that are about all devices.  It makes the requests of each step and
 * does nothing else, so that its time is the kernel's.
 *
 * links     dump the links, without their statistics
 * features  dump the features, and note the devices whose names start with "veth"
 * on, off   ask each of those for that state of rx-gro-list, and wait for the acknowledgement
 */
#include <err.h>
#include <libmnl/libmnl.h>
#include <linux/ethtool_netlink.h>
#include <linux/genetlink.h>
#include <linux/rtnetlink.h>
#include <stdlib.h>

#include "base/util.h"

#define PREFIX "veth"
#define FEATURE "rx-gro-list"
#define DEVICES_MAX (1 << 20)

static struct mnl_socket *generic;
static uint16_t family;
static _Alignas(struct nlmsghdr) char buffer[32768];
static uint32_t devices[DEVICES_MAX];
static size_t count;

static struct nlmsghdr *start(uint16_t type, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(message, sizeof(*header));

	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	*header = (struct genlmsghdr){ .cmd = command, .version = 1 };
	return message;
}

static void talk(struct mnl_socket *netlink, const struct nlmsghdr *message, mnl_cb_t handler)
{
	ssize_t result = netlink ? mnl_socket_sendto(netlink, message, message->nlmsg_len) : -1;

	while (result > 0 && (result = mnl_socket_recvfrom(netlink, buffer, sizeof(buffer))) > 0)
		result = mnl_cb_run(buffer, (size_t)result, 0, 0, handler, NULL);
	if (result < 0)
		err(EXIT_FAILURE, "netlink");
}

static int on_family_attr(const struct nlattr *attr, UNUSED void *context)
{
	if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
		family = mnl_attr_get_u16(attr);
	return MNL_CB_OK;
}

static int on_family(const struct nlmsghdr *message, UNUSED void *context)
{
	mnl_attr_parse(message, GENL_HDRLEN, on_family_attr, NULL);
	return MNL_CB_STOP;
}

/* The header comes first, and has the index before the name. */
static int on_device(const struct nlmsghdr *message, UNUSED void *context)
{
	const struct nlattr *header = mnl_nlmsg_get_payload_offset(message, GENL_HDRLEN);
	const struct nlattr *index = mnl_attr_get_payload(header);

	if (!skip_prefix(mnl_attr_get_str(mnl_attr_next(index)), PREFIX))
		return MNL_CB_OK;
	if (count == DEVICES_MAX)
		errx(EXIT_FAILURE, "too many devices");
	devices[count++] = mnl_attr_get_u32(index);
	return MNL_CB_OK;
}

static void put_header(struct nlmsghdr *message, uint32_t ifindex, uint32_t flags)
{
	struct nlattr *nest = mnl_attr_nest_start(message, ETHTOOL_A_FEATURES_HEADER);

	if (ifindex)
		mnl_attr_put_u32(message, ETHTOOL_A_HEADER_DEV_INDEX, ifindex);
	mnl_attr_put_u32(message, ETHTOOL_A_HEADER_FLAGS, flags);
	mnl_attr_nest_end(message, nest);
}

static void set(uint32_t ifindex, bool on)
{
	struct nlmsghdr *message = start(family, ETHTOOL_MSG_FEATURES_SET, NLM_F_ACK);
	struct nlattr *wanted, *bits, *bit;

	put_header(message, ifindex, ETHTOOL_FLAG_OMIT_REPLY);
	wanted = mnl_attr_nest_start(message, ETHTOOL_A_FEATURES_WANTED);
	bits = mnl_attr_nest_start(message, ETHTOOL_A_BITSET_BITS);
	bit = mnl_attr_nest_start(message, ETHTOOL_A_BITSET_BITS_BIT);
	mnl_attr_put_strz(message, ETHTOOL_A_BITSET_BIT_NAME, FEATURE);
	if (on)
		mnl_attr_put(message, ETHTOOL_A_BITSET_BIT_VALUE, 0, "");
	mnl_attr_nest_end(message, bit);
	mnl_attr_nest_end(message, bits);
	mnl_attr_nest_end(message, wanted);
	talk(generic, message, NULL);
}

static void dump_features(void)
{
	struct nlmsghdr *message = start(family, ETHTOOL_MSG_FEATURES_GET, NLM_F_DUMP);

	count = 0;
	put_header(message, 0, ETHTOOL_FLAG_COMPACT_BITSETS);
	talk(generic, message, on_device);
}

static void dump_links(void)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(buffer);

	message->nlmsg_type = RTM_GETLINK;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	mnl_nlmsg_put_extra_header(message, sizeof(struct ifinfomsg));
	mnl_attr_put_u32(message, IFLA_EXT_MASK, RTEXT_FILTER_SKIP_STATS);
	talk(mnl_socket_open(NETLINK_ROUTE), message, NULL);
}

int main(UNUSED int argc, char **argv)
{
	struct nlmsghdr *message = start(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);

	generic = mnl_socket_open(NETLINK_GENERIC);
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, ETHTOOL_GENL_NAME);
	talk(generic, message, on_family);
	while (*++argv) {
		if (streq(*argv, "links"))
			dump_links();
		else if (streq(*argv, "features"))
			dump_features();
		else if (count && (streq(*argv, "on") || streq(*argv, "off")))
			for (size_t i = 0; i < count; i++)
				set(devices[i], streq(*argv, "on"));
		else
			errx(EXIT_FAILURE, "'%s' is no step, or has no devices to act on", *argv);
	}
	return EXIT_SUCCESS;
}
