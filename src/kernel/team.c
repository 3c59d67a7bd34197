// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/team.h"

#include <linux/genetlink.h>
#include <linux/if_team.h>

#include "kernel/attr.h"

static struct nlmsghdr *start(struct nl_request *request, uint16_t family, uint8_t command)
{
	struct nlmsghdr *message = nl_start(request, family, 0, GENL_HDRLEN);
	struct genlmsghdr *header = mnl_nlmsg_get_payload(message);

	header->cmd = command;
	header->version = TEAM_GENL_VERSION;
	return message;
}

static void on_family(const struct nlmsghdr *message, void *family)
{
	const struct nlattr *attrs[CTRL_ATTR_FAMILY_ID + 1];

	parse_message(message, GENL_HDRLEN, attrs);
	*(uint16_t *)family = attr_u16(attrs[CTRL_ATTR_FAMILY_ID]);
}

static void on_options(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attrs[TEAM_ATTR_MAX + 1], *option[TEAM_ATTR_OPTION_MAX + 1];
	const struct nlattr *item = NULL;
	struct link *link = context;

	parse_message(message, GENL_HDRLEN, attrs);
	while ((item = attr_next(attrs[TEAM_ATTR_LIST_OPTION], item))) {
		const char *name;

		parse_nest(item, option);
		name = attr_string(option[TEAM_ATTR_OPTION_NAME]);
		if (name && streq(name, "activeport"))
			link->active_port = attr_u32(option[TEAM_ATTR_OPTION_DATA]);
	}
}

void team_collect(struct host *host, struct device *team)
{
	struct nl_request request;
	struct nlmsghdr *message = start(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	struct error err;
	struct nl *nl = host_socket(host, team->netns, SOCKET_ETHTOOL, &err);
	uint16_t family = 0;

	team->link.ports_unread = true;
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, TEAM_GENL_NAME);
	if (!nl || nl_talk(nl, message, on_family, &family, &err))
		return;
	message = start(&request, family, TEAM_CMD_OPTIONS_GET);
	/* The reply may have several parts. */
	message->nlmsg_flags |= NLM_F_ACK;
	mnl_attr_put_u32(message, TEAM_ATTR_TEAM_IFINDEX, team->ifindex);
	team->link.ports_unread = nl_talk(nl, message, on_options, &team->link, &err);
}
