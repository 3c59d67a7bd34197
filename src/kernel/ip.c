// SPDX-License-Identifier: GPL-2.0-or-later
/* Policy rules, addresses, settings, and IPsec. */
#include "kernel/ip.h"

#include <errno.h>
#include <linux/fib_rules.h>
#include <linux/netconf.h>
#include <linux/rtnetlink.h>
#include <linux/xfrm.h>

#include "kernel/compat.h"
#include "kernel/netlink.h"
#include "kernel/procfs.h"

static uint32_t rule_keys(const struct fib_rule_hdr *header, const struct nlattr *const *attrs)
{
	static const struct {
		uint16_t attr;
		enum flow_key key;
	} selectors[] = {
		{ FRA_SRC, FLOW_SOURCE },
		{ FRA_IIFNAME, FLOW_INGRESS },
		{ FRA_L3MDEV, FLOW_INGRESS },
		{ FRA_FWMARK, FLOW_MARK },
		{ FRA_FWMASK, FLOW_MARK },
		{ FRA_IP_PROTO, FLOW_PROTOCOL },
		{ FRA_SPORT_RANGE, FLOW_SOURCE_PORT },
		{ FRA_DPORT_RANGE, FLOW_PORT },
		{ RULE_ATTR_DSCP, FLOW_TOS },
		{ RULE_ATTR_FLOWLABEL, FLOW_LABEL },
		{ FRA_UID_RANGE, FLOW_USER },
		{ FRA_TUN_ID, FLOW_TUNNEL_ID },
	};
	uint32_t keys = header->tos ? BIT(FLOW_TOS) : 0;

	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
		if (attrs[selectors[i].attr])
			keys |= BIT(selectors[i].key);
	return keys;
}

/* Under a mask, the range does not tell which ports match. */
static struct port_range parse_ports(const struct nlattr *range, const struct nlattr *mask,
				     struct policy_rule *rule)
{
	struct fib_rule_port_range ports;

	if (mask && attr_u16(mask) != UINT16_MAX) {
		rule->opaque = true;
		return (struct port_range){ 0 };
	}
	attr_copy(range, &ports, sizeof(ports));
	return (struct port_range){ ports.start, ports.end };
}

static bool is_special(const struct fib_rule_hdr *header, const struct nlattr *const *attrs)
{
	struct fib_rule_uid_range users;

	attr_copy(attrs[FRA_UID_RANGE], &users, sizeof(users));
	return header->tos || attr_u8(attrs[RULE_ATTR_DSCP]) ||
	       attr_u32(attrs[RULE_ATTR_FLOWLABEL]) || attr_u64(attrs[FRA_TUN_ID]) ||
	       (attrs[FRA_UID_RANGE] && (getuid() < users.start || getuid() > users.end));
}

static bool is_usual(const struct policy_rule *rule)
{
	return !rule->keys && !rule->prefix_len && !*rule->oif && !rule->inverted &&
	       !rule->shortest_prefix && rule->action == FR_ACT_TO_TBL &&
	       ((rule->priority == 0 && rule->target == RT_TABLE_LOCAL) ||
		(rule->priority == 32766 && rule->target == RT_TABLE_MAIN) ||
		(rule->priority == 32767 && rule->target == RT_TABLE_DEFAULT));
}

static void on_rule(const struct nlmsghdr *message, void *context)
{
	const struct fib_rule_hdr *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[RULE_ATTR_COUNT];
	struct routing *routing = context;
	struct policy_rule rule;

	if (!header || (header->family != AF_INET && header->family != AF_INET6))
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	rule = (struct policy_rule){
		.priority = attr_u32(attrs[FRA_PRIORITY]),
		.prefix.family = header->family,
		.prefix_len = header->dst_len,
		.source = attr_address(attrs[FRA_SRC]),
		.source_len = header->src_len,
		.protocol = attr_u8(attrs[FRA_IP_PROTO]),
		.mark = attr_u32(attrs[FRA_FWMARK]),
		.mark_mask = attr_u32(attrs[FRA_FWMASK]),
		.vrf = attr_u8(attrs[FRA_L3MDEV]),
		.special = is_special(header, attrs),
		.opaque = attrs[FRA_SUPPRESS_IFGROUP],
		.inverted = header->flags & FIB_RULE_INVERT,
		.keys = rule_keys(header, attrs),
		.action = header->action,
		.target = attr_u32(attrs[header->action == FR_ACT_GOTO ? FRA_GOTO : FRA_TABLE]),
	};
	/* The kernel sends -1 for none. */
	if (attrs[FRA_SUPPRESS_PREFIXLEN])
		rule.shortest_prefix = (uint8_t)(attr_u32(attrs[FRA_SUPPRESS_PREFIXLEN]) + 1);
	attr_copy(attrs[FRA_DST], rule.prefix.bytes, address_len(&rule.prefix));
	attr_copy_string(attrs[FRA_IIFNAME], rule.iif, sizeof(rule.iif));
	attr_copy_string(attrs[FRA_OIFNAME], rule.oif, sizeof(rule.oif));
	rule.ports = parse_ports(attrs[FRA_DPORT_RANGE], attrs[RULE_ATTR_DPORT_MASK], &rule);
	rule.source_ports = parse_ports(attrs[FRA_SPORT_RANGE], attrs[RULE_ATTR_SPORT_MASK], &rule);
	vec_push(&routing->rules, rule);
	routing->custom_rules |= !is_usual(&rule);
}

/* A kernel may lack rules, or IPv6. */
static int talk(struct host *host, struct netns *ns, struct nlmsghdr *message,
		netlink_handler *handler, struct error *err)
{
	if (host_ask(host, ns, message, handler, &ns->routing, err) && err->errnum != EOPNOTSUPP)
		return fail_prefix(err, "cannot read the routing setup");
	return 0;
}

int ip_collect_rules(struct host *host, struct netns *ns, struct error *err)
{
	struct routing *routing = &ns->routing;
	struct netlink_request request;

	routing->rules.len = 0;
	if (talk(host, ns, netlink_start(&request, RTM_GETRULE, NLM_F_DUMP, sizeof(struct rtmsg)),
		 on_rule, err))
		return -1;
	if (!routing->custom_rules)
		vec_free(&routing->rules);
	return 0;
}

static void on_address(const struct nlmsghdr *message, void *context)
{
	const struct ifaddrmsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[IFA_LOCAL + 1];
	struct routing *routing = context;
	struct address address;

	if (!header || message->nlmsg_type != RTM_NEWADDR || (header->ifa_flags & IFA_F_DADFAILED))
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	address = attr_address(attrs[IFA_LOCAL] ?: attrs[IFA_ADDRESS]);
	if (address.family)
		vec_push(&routing->addresses,
			 (struct own_address){ address, header->ifa_prefixlen, header->ifa_scope,
					       header->ifa_index,
					       header->ifa_flags &
						       (IFA_F_DEPRECATED | IFA_F_TENTATIVE) });
}

int ip_collect_addresses(struct host *host, struct netns *ns, uint8_t family, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, RTM_GETADDR, NLM_F_DUMP, sizeof(struct ifaddrmsg));
	struct ifaddrmsg *header = mnl_nlmsg_get_payload(message);

	header->ifa_family = family;
	return talk(host, ns, message, on_address, err);
}

static void on_settings(const struct nlmsghdr *message, void *context)
{
	const struct netconfmsg *header = attr_message_header(message, sizeof(*header));
	struct ip_settings *all = &((struct routing *)context)->all;
	const struct nlattr *attrs[NETCONFA_PROXY_NEIGH + 1];

	if (!header || message->nlmsg_type != RTM_NEWNETCONF)
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	if (header->ncm_family == AF_INET6) {
		all->proxies_ndp = attr_u32(attrs[NETCONFA_PROXY_NEIGH]);
		all->forwards_ipv6 = attr_u32(attrs[NETCONFA_FORWARDING]);
		return;
	}
	all->forwards_ipv4 = attr_u32(attrs[NETCONFA_FORWARDING]);
	all->proxies_arp = attr_u32(attrs[NETCONFA_PROXY_NEIGH]);
	all->rp_filter = (uint8_t)attr_u32(attrs[NETCONFA_RP_FILTER]);
}

static void on_proxied(const struct nlmsghdr *message, void *context)
{
	const struct ndmsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[NDA_DST + 1];
	struct routing *routing = context;

	if (!header || message->nlmsg_type != RTM_NEWNEIGH)
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	if (attr_address(attrs[NDA_DST]).family)
		vec_push(&routing->proxied, (struct own_address){ attr_address(attrs[NDA_DST]),
								  .ifindex = header->ndm_ifindex });
}

static int collect_proxied(struct host *host, struct netns *ns, struct error *err)
{
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, RTM_GETNEIGH, NLM_F_DUMP, sizeof(struct ndmsg));
	struct ndmsg *header = mnl_nlmsg_get_payload(message);

	header->ndm_flags = NTF_PROXY;
	ns->routing.proxied.len = 0;
	return talk(host, ns, message, on_proxied, err);
}

int ip_collect_settings(struct host *host, struct netns *ns, struct error *err)
{
	static const uint8_t families[] = { AF_INET, AF_INET6 };
	struct ip_settings *all = &ns->routing.all;

	for (size_t i = 0; i < ARRAY_SIZE(families); i++) {
		struct netlink_request request;
		struct nlmsghdr *message =
			netlink_start(&request, RTM_GETNETCONF, 0, sizeof(struct netconfmsg));
		struct netconfmsg *header = mnl_nlmsg_get_payload(message);

		header->ncm_family = families[i];
		mnl_attr_put_u32(message, NETCONFA_IFINDEX, NETCONFA_IFINDEX_ALL);
		if (talk(host, ns, message, on_settings, err))
			return -1;
	}
	all->accepts_own_sources = procfs_sysctl(host, ns, "ipv4/conf/all/accept_local");
	all->arp_ignore = (uint8_t)procfs_sysctl(host, ns, "ipv4/conf/all/arp_ignore");
	all->skips_ipsec[0] = procfs_sysctl(host, ns, "ipv4/conf/all/disable_policy");
	all->skips_ipsec[1] = procfs_sysctl(host, ns, "ipv6/conf/all/disable_policy");
	all->filters_bridged[0] = procfs_sysctl(host, ns, "bridge/bridge-nf-call-iptables");
	all->filters_bridged[1] = procfs_sysctl(host, ns, "bridge/bridge-nf-call-ip6tables");
	return collect_proxied(host, ns, err);
}

static struct address address_of(const xfrm_address_t *address, uint16_t family)
{
	return address_from_bytes(address, family == AF_INET ? 4 : 16);
}

static void parse_selector(const struct xfrm_selector *selector, struct ipsec_policy *policy)
{
	policy->prefix = address_of(&selector->daddr, selector->family);
	policy->prefix_len = selector->prefixlen_d;
	policy->source = address_of(&selector->saddr, selector->family);
	policy->source_len = selector->prefixlen_s;
	policy->protocol = selector->proto;
	policy->port = selector->dport_mask == UINT16_MAX ? ntohs(selector->dport) : 0;
	policy->source_port = selector->sport_mask == UINT16_MAX ? ntohs(selector->sport) : 0;
	policy->opaque = selector->ifindex || (selector->dport_mask && !policy->port) ||
			 (selector->sport_mask && !policy->source_port);
}

/* The last template is the outermost. */
static void parse_templates(const struct nlattr *attr, struct ipsec_policy *policy)
{
	struct xfrm_user_tmpl template;

	for (size_t at = 0; at + sizeof(template) <= attr_len(attr); at += sizeof(template)) {
		memcpy(&template, (const char *)attr_data(attr) + at, sizeof(template));
		if (template.optional)
			continue;
		policy->effect = IPSEC_TRANSFORMS;
		policy->reqid = template.reqid;
		if (template.mode == XFRM_MODE_TRANSPORT)
			continue;
		policy->remote = address_of(&template.id.daddr, template.family);
		policy->local = address_of(&template.saddr, template.family);
	}
}

static void on_policy(const struct nlmsghdr *message, void *context)
{
	static const uint8_t directions[] = { [XFRM_POLICY_IN] = IPSEC_IN,
					      [XFRM_POLICY_OUT] = IPSEC_OUT,
					      [XFRM_POLICY_FWD] = IPSEC_FORWARD };
	const void *header = attr_message_header(message, sizeof(struct xfrm_userpolicy_info));
	struct ipsec_policy policy = { .effect = IPSEC_PASSES };
	const struct nlattr *attrs[XFRMA_MAX + 1];
	struct xfrm_userpolicy_info info;
	struct ipsec *ipsec = context;
	struct xfrm_mark mark;

	if (message->nlmsg_type != XFRM_MSG_NEWPOLICY || !header)
		return;
	/* Netlink aligns to four bytes, and this header has wider members. */
	memcpy(&info, header, sizeof(info));
	/* The rest belong to single sockets. */
	if (info.dir >= ARRAY_SIZE(directions))
		return;
	attr_parse_message(message, sizeof(info), attrs);
	attr_copy(attrs[XFRMA_MARK], &mark, sizeof(mark));
	parse_selector(&info.sel, &policy);
	parse_templates(attrs[XFRMA_TMPL], &policy);
	if (info.action == XFRM_POLICY_BLOCK)
		policy.effect = IPSEC_BLOCKS;
	policy.direction = directions[info.dir];
	policy.priority = info.priority;
	policy.mark = mark.v;
	policy.mark_mask = mark.m;
	policy.if_id = attr_u32(attrs[XFRMA_IF_ID]);
	vec_push(&ipsec->policies, policy);
}

/* The message holds keys too, which we pass over. */
static void on_state(const struct nlmsghdr *message, void *context)
{
	const void *header = attr_message_header(message, sizeof(struct xfrm_usersa_info));
	const struct nlattr *attrs[XFRMA_MAX + 1];
	struct xfrm_usersa_info info;
	struct ipsec *ipsec = context;

	if (message->nlmsg_type != XFRM_MSG_NEWSA || !header)
		return;
	memcpy(&info, header, sizeof(info));
	attr_parse_message(message, sizeof(info), attrs);
	/* One without an SPI only stands for a negotiation. */
	if (info.id.spi)
		vec_push(&ipsec->states,
			 (struct ipsec_state){ address_of(&info.id.daddr, info.family), info.reqid,
					       attr_u32(attrs[XFRMA_IF_ID]),
					       attrs[XFRMA_OFFLOAD_DEV] != NULL });
}

/* What no policy covers may be blocked, which is as if there were one more. */
static void on_default(const struct nlmsghdr *message, void *context)
{
	static const uint8_t directions[] = { IPSEC_IN, IPSEC_FORWARD, IPSEC_OUT };
	const uint8_t *actions = attr_message_header(message, sizeof(directions));
	struct ipsec *ipsec = context;

	for (size_t i = 0; actions && i < 2 * ARRAY_SIZE(directions); i++)
		if (actions[i / 2] == XFRM_DEFAULT_BLOCKS)
			vec_push(&ipsec->policies,
				 (struct ipsec_policy){ .prefix.family = i % 2 ? AF_INET6 : AF_INET,
							.direction = directions[i / 2],
							.effect = IPSEC_BLOCKS,
							.priority = UINT32_MAX });
}

static int dump_ipsec(struct nl *nl, uint16_t type, netlink_handler *handler, struct ipsec *ipsec)
{
	struct netlink_request request;
	struct error ignored;

	return netlink_talk(nl, netlink_start(&request, type, NLM_F_DUMP, 0), handler, ipsec,
			    &ignored);
}

void ip_collect_ipsec(struct host *host, struct netns *ns)
{
	struct ipsec *ipsec = &ns->routing.ipsec;
	struct netlink_request request;
	struct error err;
	struct nl *nl;

	/* Without xfrm_user, a policy can have come only through PF_KEY. */
	if (procfs_protocols(host) && !(host->protocols & BIT(NETLINK_XFRM))) {
		ipsec->unread = !access("/proc/thread-self/net/pfkey", F_OK);
		return;
	}
	nl = host_socket(host, ns, SOCKET_XFRM, &err);
	if (!nl)
		ipsec->unread = err.errnum != EPROTONOSUPPORT;
	else
		ipsec->unread =
			dump_ipsec(nl, XFRM_MSG_GETPOLICY, on_policy, ipsec) ||
			(ipsec->policies.len && dump_ipsec(nl, XFRM_MSG_GETSA, on_state, ipsec));
	/* Kernels before 5.15 refuse this, and have no default. */
	if (nl && !ipsec->unread)
		netlink_talk(nl, netlink_start(&request, XFRM_GET_DEFAULT, 0, sizeof(uint32_t)),
			     on_default, ipsec, &err);
}
