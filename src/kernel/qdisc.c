// SPDX-License-Identifier: GPL-2.0-or-later
#include "kernel/qdisc.h"

#include <errno.h>
#include <linux/pkt_sched.h>
#include <linux/rtnetlink.h>

#include "kernel/compat.h"
#include "kernel/netlink.h"
#include "model/packet/qdisc.h"

#define OPTION_COUNT 20

struct reading {
	struct netns *ns;
	uint32_t ifindex;
	bool of_all;
};

static struct bucket bucket_of(const struct tc_ratespec *rate, const struct nlattr *wide,
			       uint32_t ticks)
{
	return (struct bucket){ attr_u64(wide) ?: rate->rate, ticks, rate->overhead };
}

static void parse_tbf(const struct nlattr *options, struct qdisc *tbf)
{
	const struct nlattr *attrs[OPTION_COUNT];
	struct tc_tbf_qopt parameters;

	attr_parse_nest(options, attrs);
	attr_copy(attrs[TCA_TBF_PARMS], &parameters, sizeof(parameters));
	tbf->bucket = bucket_of(&parameters.rate, attrs[TCA_TBF_RATE64], parameters.buffer);
	tbf->peak = bucket_of(&parameters.peakrate, attrs[TCA_TBF_PRATE64], parameters.mtu);
	tbf->limit = parameters.limit;
	tbf->intricate |= parameters.rate.mpu || parameters.rate.linklayer == TC_LINKLAYER_ATM;
}

static void parse_cake(const struct nlattr *options, struct qdisc *cake)
{
	const struct nlattr *attrs[OPTION_COUNT];

	attr_parse_nest(options, attrs);
	cake->splits = attr_u32(attrs[TCA_CAKE_SPLIT_GSO]);
	cake->intricate = false;
}

static void parse_dualpi2(const struct nlattr *options, struct qdisc *dualpi2)
{
	const struct nlattr *attrs[OPTION_COUNT];

	attr_parse_nest(options, attrs);
	dualpi2->splits = attr_u8(attrs[DUALPI2_ATTR_SPLIT_GSO]);
}

/* Its options are a structure, and then attributes. */
static void parse_netem(const struct nlattr *options, struct qdisc *netem)
{
	const struct nlattr *attrs[OPTION_COUNT];
	struct tc_netem_corrupt corrupt;
	struct tc_netem_qopt basic;

	if (attr_len(options) < sizeof(basic))
		return;
	attr_copy(options, &basic, sizeof(basic));
	attr_parse((const char *)attr_data(options) + sizeof(basic),
		   attr_len(options) - sizeof(basic), attrs, ARRAY_SIZE(attrs));
	attr_copy(attrs[TCA_NETEM_CORRUPT], &corrupt, sizeof(corrupt));
	netem->netem = (struct netem){ corrupt.probability, basic.loss, basic.duplicate,
				       attr_u64(attrs[TCA_NETEM_LATENCY64]),
				       attr_u64(attrs[TCA_NETEM_JITTER64]) };
	netem->limit = basic.limit;
	netem->intricate |= basic.gap || attr_len(attrs[TCA_NETEM_LOSS]);
}

static void parse_taprio(const struct nlattr *options, struct qdisc *taprio)
{
	const struct nlattr *attrs[OPTION_COUNT], *entry[TAPRIO_ENTRY_MAX_SDU + 1], *each = NULL;
	struct tc_mqprio_qopt classes;

	attr_parse_nest(options, attrs);
	attr_copy(attrs[TCA_TAPRIO_ATTR_PRIOMAP], &classes, sizeof(classes));
	taprio->in_software = !(attr_u32(attrs[TCA_TAPRIO_ATTR_FLAGS]) & TAPRIO_FULL_OFFLOAD);
	while ((each = attr_next(options, each))) {
		if (mnl_attr_get_type(each) != TAPRIO_ATTR_TC_ENTRY)
			continue;
		attr_parse_nest(each, entry);
		if (attr_u32(entry[TAPRIO_ENTRY_INDEX]) == classes.prio_tc_map[0])
			taprio->max_sdu = attr_u32(entry[TAPRIO_ENTRY_MAX_SDU]);
	}
}

static void parse_htb(const struct nlattr *options, struct qdisc *htb)
{
	const struct nlattr *attrs[OPTION_COUNT];
	struct tc_htb_glob settings;

	attr_parse_nest(options, attrs);
	attr_copy(attrs[TCA_HTB_INIT], &settings, sizeof(settings));
	htb->usual_class = TC_H_MAKE(htb->handle, settings.defcls);
}

static void parse_prio(const struct nlattr *options, struct qdisc *prio)
{
	struct tc_prio_qopt settings;

	attr_copy(options, &settings, sizeof(settings));
	prio->usual_class = TC_H_MAKE(prio->handle, settings.priomap[0] + 1U);
}

static void parse_hfsc(const struct nlattr *options, struct qdisc *hfsc)
{
	hfsc->usual_class = TC_H_MAKE(hfsc->handle, attr_u16(options));
}

static void parse_options(const struct nlattr *options, struct qdisc *qdisc)
{
	static const struct {
		const char *kind;
		void (*parse)(const struct nlattr *options, struct qdisc *qdisc);
	} parsers[] = {
		{ "tbf", parse_tbf },	      { "cake", parse_cake },	{ "cake_mq", parse_cake },
		{ "dualpi2", parse_dualpi2 }, { "netem", parse_netem }, { "taprio", parse_taprio },
		{ "htb", parse_htb },	      { "prio", parse_prio },	{ "hfsc", parse_hfsc },
	};

	for (size_t i = 0; i < ARRAY_SIZE(parsers); i++)
		if (streq(parsers[i].kind, qdisc->kind))
			parsers[i].parse(options, qdisc);
}

static void add_filter_parents(struct device *dev, const struct qdisc *qdisc)
{
	const uint32_t ingress = TC_H_MAKE(qdisc->handle, TC_H_MIN_INGRESS);
	const uint32_t egress = TC_H_MAKE(qdisc->handle, TC_H_MIN_EGRESS);

	if (streq(qdisc->kind, "clsact"))
		vec_push(&dev->filter_parents, (struct filter_parent){ egress, .egress = true });
	if (qdisc->parent == TC_H_INGRESS)
		vec_push(&dev->filter_parents, (struct filter_parent){ .handle = ingress });
	/* tc cannot name a qdisc that the kernel made by default, and tbf takes no filters. */
	else if (qdisc->handle && !streq(qdisc->kind, "tbf"))
		vec_push(&dev->filter_parents,
			 (struct filter_parent){ qdisc->handle, true, qdisc->parent != TC_H_ROOT });
}

static void on_qdisc(const struct nlmsghdr *message, void *context)
{
	const struct tcmsg *header = attr_message_header(message, sizeof(*header));
	const struct nlattr *attrs[TCA_STAB + 1];
	struct reading *reading = context;
	struct qdisc qdisc = { 0 };
	struct device *dev;

	if (!header || message->nlmsg_type != RTM_NEWQDISC)
		return;
	/* Older kernels ignore the filter. */
	reading->of_all |= (uint32_t)header->tcm_ifindex != reading->ifindex;
	dev = netns_find_ifindex(reading->ns, header->tcm_ifindex);
	if (!dev || dev->has_qdiscs)
		return;
	attr_parse_message(message, sizeof(*header), attrs);
	attr_copy_string(attrs[TCA_KIND], qdisc.kind, sizeof(qdisc.kind));
	qdisc.handle = header->tcm_handle;
	qdisc.parent = header->tcm_parent;
	add_filter_parents(dev, &qdisc);
	if (qdisc.parent == TC_H_INGRESS || streq(qdisc.kind, "noqueue"))
		return;
	qdisc.intricate = attrs[TCA_STAB];
	parse_options(attrs[TCA_OPTIONS], &qdisc);
	vec_push(&dev->qdiscs, qdisc);
}

static struct nlmsghdr *start_dump(struct netlink_request *request, uint32_t ifindex)
{
	struct nlmsghdr *message =
		netlink_start(request, RTM_GETQDISC, NLM_F_DUMP, sizeof(struct tcmsg));

	((struct tcmsg *)mnl_nlmsg_get_payload(message))->tcm_ifindex = (int)ifindex;
	return message;
}

static void finish(struct device *dev)
{
	bool may_split = false;

	dev->has_qdiscs = true;
	vec_for_each(qdisc, &dev->qdiscs)
		may_split |= qdisc_may_split(qdisc->kind);
	if (!may_split)
		vec_free(&dev->qdiscs);
}

/*
 * Older kernels answer any dump with the qdiscs of all devices, and most devices have none.  A
 * request that succeeds is announced to every listener, so this one has a handle that no ingress
 * qdisc has, and the error tells whether there is one.
 */
static bool has_none(struct nl *nl, const struct device *dev)
{
	struct netlink_request request;
	struct nlmsghdr *message =
		netlink_start(&request, RTM_GETQDISC, NLM_F_ACK, sizeof(struct tcmsg));
	struct error err;

	if (!streq(dev->link.qdisc, "noqueue") && !streq(dev->link.qdisc, "noop"))
		return false;
	*(struct tcmsg *)mnl_nlmsg_get_payload(message) = (struct tcmsg){
		.tcm_ifindex = (int)dev->ifindex,
		.tcm_handle = TC_H_MAKE(1U << 16, 0),
		.tcm_parent = TC_H_INGRESS,
	};
	return netlink_talk(nl, message, NULL, NULL, &err) && err.errnum == ENOENT;
}

int qdisc_collect(struct host *host, struct device *dev, struct error *err)
{
	struct reading reading = { dev->netns, .ifindex = dev->ifindex };
	struct netlink_request request;
	struct nl *nl;

	if (dev->has_qdiscs)
		return 0;
	reading.of_all =
		dev->netns->complete || host_takes_all(&host_side(host, dev->netns)->qdisc_dumps);
	nl = host_socket(host, dev->netns, SOCKET_ROUTE, err);
	if (nl && !reading.of_all && has_none(nl, dev)) {
		dev->has_qdiscs = true;
		return 0;
	}
	if (!nl || netlink_talk(nl, start_dump(&request, reading.of_all ? 0 : dev->ifindex),
				on_qdisc, &reading, err))
		return fail_prefix(err, "cannot read qdiscs");
	finish(dev);
	if (!reading.of_all)
		return 0;
	vec_for_each(other, &dev->netns->devices)
		if (!(*other)->has_qdiscs)
			finish(*other);
	return 0;
}
