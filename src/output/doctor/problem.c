// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/doctor/problem.h"

#include "model/path/standby.h"
#include "output/device.h"
#include "output/finding.h"
#include "output/hazard.h"
#include "output/path/ending.h"
#include "output/path/reason.h"

/* What goes before item @index of @count. */
static const char *separator(uint32_t index, uint32_t count)
{
	return !index ? "" : index + 1 == count ? " and " : ", ";
}

static void word_originators(struct buf *out, const struct problem *problem)
{
	const struct senders *pods = &problem->senders[SENDER_NETNS];
	const struct senders *guests = &problem->senders[SENDER_GUEST];
	const uint32_t own = problem->senders[SENDER_OWN].count;
	const uint32_t kinds = own + !!pods->count + !!guests->count;

	if (own)
		buf_puts(out, "this namespace");
	if (pods->count)
		buf_puts(out, separator(own, kinds));
	if (pods->count == 1)
		buf_printf(out, "netns %s", pods->first[0]->query.netns->name);
	else if (pods->count)
		buf_printf(out, "%u %snamespaces", pods->count, own ? "other " : "");
	if (guests->count)
		buf_puts(out, separator(kinds - 1, kinds));
	if (guests->count == 1)
		buf_printf(out, "the guest on %s",
			   device_label(guests->first[0]->query.ingress).text);
	else if (guests->count)
		buf_printf(out, "%u guests", guests->count);
}

static void word_ingresses(struct buf *out, const struct senders *forwarded)
{
	const uint32_t count = forwarded->count;
	const uint32_t named = count > SENDERS_NAMED ? SENDERS_NAMED - 1 : count;

	for (uint32_t i = 0; i < named; i++)
		buf_printf(out, "%s%s", separator(i, count),
			   device_label(forwarded->first[i]->query.ingress).text);
	if (named < count)
		buf_printf(out, " and %u more devices", count - named);
}

static void word_traffic(struct buf *out, const struct problem *problem)
{
	const struct senders *forwarded = &problem->senders[SENDER_FORWARDED];
	const bool originates = problem_senders(problem) > forwarded->count;

	buf_printf(out, "%s%s", problem->check.packet.encapsulated ? "tunnelled " : "",
		   !problem->udp  ? "TCP"
		   : problem->tcp ? "TCP and UDP"
				  : "UDP");
	if (originates) {
		buf_puts(out, " from ");
		word_originators(out, problem);
	}
	if (forwarded->count) {
		buf_printf(out, "%s forwarded from ", originates ? " or" : "");
		word_ingresses(out, forwarded);
	}
}

static const char *fate_of(const struct xmit_check *check)
{
	if (check->obstacles & (OBSTACLE_DROPPED | OBSTACLE_QDISC_DROPS))
		return "lost";
	if (check->obstacles & OBSTACLES_FAIL)
		return "refused";
	return xmit_check_verdict(check) == VERDICT_MIXED ? "sometimes split" : "split";
}

static void word_packets(struct buf *out, const struct problem *problem)
{
	const struct xmit_check *check = &problem->check;

	if (problem->code == PROBLEM_STANDBY_DIFFERS)
		buf_printf(out, "after a failover of %s, ", standby_master(check->dev)->name);
	word_traffic(out, problem);
	if (problem->code == PROBLEM_UNKNOWN)
		buf_puts(out, " cannot be judged");
	else if (problem->code == PROBLEM_STANDBY_DIFFERS)
		buf_printf(out, " would be %s", fate_of(check));
	else
		buf_printf(out, " %s %s", problem->tcp && problem->udp ? "are" : "is",
			   fate_of(check));
	if (!check->dev) {
		buf_puts(out, ": ");
		ending_word(out, check);
		return;
	}
	buf_printf(out, " at %s: ", device_label(check->dev).text);
	reason_of_check(out, check, true);
	reason_of_inability(out, check);
	if (check->ending == END_TOO_LONG)
		buf_puts(out,
			 "; no ICMP tells the sender, so raise that MTU or lower the sender's");
}

void problem_word(struct buf *out, const struct problem *problem)
{
	const struct finding *setting = &problem->setting;

	if (problem->hazard.fault) {
		hazard_word(out, &problem->hazard);
		if (problem->sharers > 1)
			buf_printf(out, "; that goes for %u devices", problem->sharers);
	} else if (setting->dev) {
		buf_printf(out, "%s: %s is %s%s ", device_label(setting->dev).text,
			   setting->feature, finding_state(setting).text,
			   problem->code == PROBLEM_INEFFECTIVE ? ", but" : ":");
		finding_word(out, setting);
	} else {
		word_packets(out, problem);
	}
	if (problem->remedy == REMEDY_UNWANTED)
		buf_puts(out, "; a policy asks for that");
	if (problem->remedy == REMEDY_SMALLER_PACKETS)
		buf_puts(out, "; that cannot be raised, so the fix has TCP build smaller packets");
	if (problem->also_at)
		buf_printf(out, "; the fix also clears an obstacle at %s",
			   device_label(problem->also_at).text);
}
