// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/filters.h"

#include <errno.h>
#include <linux/bpf.h>
#include <linux/pkt_cls.h>
#include <linux/rtnetlink.h>
#include <linux/tc_act/tc_connmark.h>
#include <linux/tc_act/tc_csum.h>
#include <linux/tc_act/tc_ctinfo.h>
#include <linux/tc_act/tc_gact.h>
#include <linux/tc_act/tc_mirred.h>
#include <linux/tc_act/tc_skbedit.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "kernel/compat.h"
#include "kernel/netlink.h"

#define OPTION_COUNT 16
#define KIND_SIZE 16
/* u32 numbers the table at which each priority starts from here on. */
#define U32_FIRST_ROOT 0x800

struct reading {
	struct device *dev;
	struct filter_parent parent;
};

/* The actions that leave a packet's addresses and device alone, unless their options say more. */
static const struct action_kind {
	const char *name;
	uint16_t parameters; /* the option that starts with tc_gen, or 0 */
	uint16_t marking;    /* one that has it set the mark, or 0 */
	uint16_t steering;   /* one that has it change the way, or 0 */
} action_kinds[] = {
	{ "mirred", .parameters = TCA_MIRRED_PARMS },
	{ "gact", .parameters = TCA_GACT_PARMS },
	{ "csum", .parameters = TCA_CSUM_PARMS },
	{ "skbedit", TCA_SKBEDIT_PARMS, TCA_SKBEDIT_MARK, .steering = TCA_SKBEDIT_PTYPE },
	{ "connmark", TCA_CONNMARK_PARMS, .marking = TCA_CONNMARK_PARMS },
	{ "ctinfo", TCA_CTINFO_ACT, .marking = TCA_CTINFO_PARMS_CPMARK_MASK },
	{ .name = "police" },
	{ .name = "sample" },
	{ .name = NULL },
};

/* Adds @action to @filter, and returns whether every packet goes on to the next action. */
static bool parse_action(const struct nlattr *action, bool gets_all, struct tc_filter *filter)
{
	const struct nlattr *attrs[TCA_ACT_OPTIONS + 1], *options[OPTION_COUNT];
	const struct action_kind *kind = action_kinds;
	struct tc_mirred parameters;
	char name[KIND_SIZE];

	attr_parse_nest(action, attrs);
	attr_parse_nest(attrs[TCA_ACT_OPTIONS], options);
	options[0] = NULL;
	attr_copy_string(attrs[TCA_ACT_KIND], name, sizeof(name));
	while (kind->name && !streq(kind->name, name))
		kind++;
	attr_copy(options[kind->parameters], &parameters, sizeof(parameters));
	filter->marks |= options[kind->marking] != NULL;
	if (!kind->name || options[kind->steering]) {
		filter->effect = FILTER_MAY_STEER;
		return false;
	}
	if (streq(name, "mirred")) {
		const bool steals = parameters.action == TC_ACT_STOLEN;

		if (gets_all && steals && parameters.eaction == TCA_EGRESS_REDIR) {
			filter->effect = FILTER_REDIRECTS;
			filter->target = parameters.ifindex;
		} else if (steals || parameters.action == TC_ACT_SHOT ||
			   parameters.eaction == TCA_EGRESS_REDIR ||
			   parameters.eaction == TCA_INGRESS_REDIR) {
			filter->effect = FILTER_MAY_STEER;
		}
	}
	return parameters.action == TC_ACT_PIPE;
}

static bool u32_matches_all(uint32_t handle, const struct nlattr *const *options)
{
	const struct nlattr *attr = options[TCA_U32_SEL];
	struct tc_u32_sel selector;
	struct tc_u32_key key;

	attr_copy(attr, &selector, sizeof(selector));
	for (size_t at = sizeof(selector); at + sizeof(key) <= attr_len(attr); at += sizeof(key)) {
		memcpy(&key, (const char *)attr_data(attr) + at, sizeof(key));
		if (key.mask || key.off)
			return false;
	}
	return (selector.flags & TC_U32_TERMINAL) && TC_U32_USERHTID(handle) >= U32_FIRST_ROOT &&
	       !TC_U32_HASH(handle) && !options[TCA_U32_LINK] && !options[TCA_U32_INDEV] &&
	       !options[TCA_U32_MARK] &&
	       !(attr_u32(options[TCA_U32_FLAGS]) & TCA_CLS_FLAGS_SKIP_SW);
}

static bool matches_all(const char *kind, uint32_t handle, const struct nlattr *const *options)
{
	if (streq(kind, "matchall"))
		return !(attr_u32(options[TCA_MATCHALL_FLAGS]) & TCA_CLS_FLAGS_SKIP_SW);
	return streq(kind, "u32") && u32_matches_all(handle, options);
}

/* The option that lists a classifier's actions; 0 if it may do anything by itself. */
static uint16_t actions_option(const char *kind, const struct nlattr *const *options)
{
	static const struct {
		const char *kind;
		uint16_t option;
	} classifiers[] = {
		{ "u32", TCA_U32_ACT },	      { "matchall", TCA_MATCHALL_ACT },
		{ "flower", TCA_FLOWER_ACT }, { "basic", TCA_BASIC_ACT },
		{ "fw", TCA_FW_ACT },	      { "route", TCA_ROUTE4_ACT },
		{ "flow", TCA_FLOW_ACT },     { "cgroup", TCA_CGROUP_ACT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(classifiers); i++)
		if (streq(classifiers[i].kind, kind))
			return classifiers[i].option;
	/* Classic BPF can only choose a class. */
	return streq(kind, "bpf") && options[TCA_BPF_OPS] ? TCA_BPF_ACT : 0;
}

static void add_filter(struct tc_filters *filters, struct tc_filter filter)
{
	const struct tc_filter *last = filters->len ? vec_last(filters) : NULL;

	/* A shaper may have thousands that are all the same to us. */
	if (!last || last->effect != filter.effect || last->protocol != filter.protocol ||
	    last->egress != filter.egress || last->marks != filter.marks)
		vec_push(filters, filter);
}

static void on_filter(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[TCA_CHAIN + 1], *options[OPTION_COUNT], *action = NULL;
	const struct reading *reading = context;
	struct tc_filter filter = { .egress = reading->parent.egress };
	char kind[KIND_SIZE];
	uint16_t actions;
	bool gets_all;

	if (!header || message->nlmsg_type != RTM_NEWTFILTER)
		return;
	vec_for_each(qdisc, &reading->dev->qdiscs)
		qdisc->has_filters |= qdisc->handle == reading->parent.handle;
	attr_parse_message(message, sizeof(*header), attrs);
	attr_parse_nest(attrs[TCA_OPTIONS], options);
	attr_copy_string(attrs[TCA_KIND], kind, sizeof(kind));
	/* Each priority has a heading, and so has each table of u32. */
	if (!attrs[TCA_OPTIONS] || (streq(kind, "u32") && !options[TCA_U32_SEL]))
		return;
	filter.protocol = ntohs((uint16_t)TC_H_MIN(header->tcm_info));
	gets_all = !reading->parent.is_nested && !attr_u32(attrs[TCA_CHAIN]) &&
		   matches_all(kind, header->tcm_handle, options);
	actions = actions_option(kind, options);
	if (!actions)
		filter.effect = FILTER_MAY_STEER;
	while (actions && filter.effect != FILTER_REDIRECTS &&
	       (action = attr_next(options[actions], action)))
		gets_all &= parse_action(action, gets_all, &filter) && !filter.effect;
	add_filter(&reading->dev->filters, filter);
}

int filters_collect(struct host *host, struct device *dev, struct error *err)
{
	/* The kernel lists a device's own qdiscs first, but its hooks run before those. */
	while (dev->filter_parents.len) {
		struct reading reading = { dev, *vec_last(&dev->filter_parents) };
		struct netlink_request request;
		struct nlmsghdr *message =
			netlink_start(&request, RTM_GETTFILTER, NLM_F_DUMP, sizeof(struct tcmsg));

		*(struct tcmsg *)mnl_nlmsg_get_payload(message) = (struct tcmsg){
			.tcm_ifindex = (int)dev->ifindex,
			.tcm_parent = reading.parent.handle,
		};
		if (host_ask(host, dev->netns, message, on_filter, &reading, err))
			return fail_prefix(err, "cannot read tc filters");
		dev->filter_parents.len--;
	}
	return 0;
}

/* A kernel that lacks the hook says EINVAL. */
static enum programs query_hook(uint32_t ifindex, uint32_t hook)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.query.target_fd = ifindex;
	attr.query.attach_type = hook;
	if (syscall(SYS_bpf, BPF_PROG_QUERY, &attr, sizeof(attr)))
		return errno == EPERM || errno == EACCES ? PROGRAMS_UNREAD : PROGRAMS_NONE;
	return attr.query.prog_cnt ? PROGRAMS_SOME : PROGRAMS_NONE;
}

static int query_hooks(void *context, UNUSED struct error *err)
{
	static const uint32_t types[HOOK_COUNT] = {
		[HOOK_INGRESS] = ATTACH_TCX_INGRESS,
		[HOOK_EGRESS] = ATTACH_TCX_EGRESS,
		[HOOK_PRIMARY] = ATTACH_NETKIT_PRIMARY,
		[HOOK_PEER] = ATTACH_NETKIT_PEER,
	};
	struct device *dev = context;
	struct link_details *details = &dev->link.details;
	const unsigned int count = dev->link.is_primary ? HOOK_COUNT : HOOK_PRIMARY;
	uint8_t used = 0;

	for (unsigned int hook = 0; hook < count; hook++) {
		const enum programs programs = query_hook(dev->ifindex, types[hook]);

		if (programs == PROGRAMS_UNREAD)
			return 0;
		used |= programs == PROGRAMS_SOME ? BIT(hook) : 0;
	}
	details->programs = used ? PROGRAMS_SOME : PROGRAMS_NONE;
	details->idle_hooks = used ? (BIT(HOOK_COUNT) - 1) & ~used : 0;
	return 0;
}

void filters_collect_programs(struct host *host, struct device *dev)
{
	struct error ignored;

	host_visit(host, dev->netns, query_hooks, dev, &ignored);
}
