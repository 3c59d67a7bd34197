// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/finding.h"

#include <stdio.h>

#include "output/device.h"
#include "output/reason.h"
#include "output/shell_words.h"

static const char *article(const char *kind)
{
	return strchr("aeio", kind[0]) ? "an" : "a";
}

static void word_features(struct buf *out, const char *verb, const struct finding *finding, bool on)
{
	AUTO_BUF(names);

	featset_for_each(bit, finding->features)
		buf_join(&names, " or ", device_catalog(finding->dev)->name[bit]);
	buf_printf(out, "%s %s, which is %s", verb, buf_str(&names), on_off(on));
}

static void word_gro_below(struct buf *out, const struct finding *finding)
{
	const char *kind = finding->dev->link.kind;
	const size_t count = finding->gro.count;

	if (finding->detail == DETAIL_AS_REQUESTED_YET_BELOW)
		buf_puts(out, "that is what was requested, but ");
	buf_printf(out, "%s %s does no GRO itself", article(kind), kind);
	for (size_t i = 0; i < count && i < FINDING_GRO_NAMED; i++)
		buf_printf(out, "%s%s", i ? ", " : "; ", finding->gro.first[i]->name);
	if (count > FINDING_GRO_NAMED)
		buf_printf(out, " and %zu more", count - FINDING_GRO_NAMED);
	if (count)
		buf_puts(out, count == 1 ? " does" : " do");
	if (!count || finding->detail == DETAIL_GRO_IS_BELOW)
		return;
	if (finding->having && finding->having < count)
		buf_printf(out, ", and it is on at %zu of them", finding->having);
	else
		buf_printf(out, ", and it is %s there", on_off(finding->having));
}

static void word_ports(struct buf *out, const struct finding *finding)
{
	const char *kind = finding->dev->link.kind;

	if (!finding->ports)
		buf_printf(out, "it follows the ports, and the %s has none", kind);
	else if (!finding->having)
		buf_printf(out, "no port of the %s has it on", kind);
	else if (finding->having == finding->ports)
		buf_printf(out, "every port of the %s has it on", kind);
	else
		buf_printf(out, "it needs every port, and only %zu of %zu have it on",
			   finding->having, finding->ports);
}

struct finding_state finding_state(const struct finding *finding)
{
	struct finding_state state;

	if (finding->limit && finding->active)
		snprintf(state.text, sizeof(state.text), "%u", finding->value);
	else
		snprintf(state.text, sizeof(state.text), "%s",
			 finding->limit ? "missing" : on_off(finding->active));
	return state;
}

static void put_other_limit(struct buf *out, const struct finding *finding, const char *side)
{
	buf_printf(out, "%s, %s it, has ", device_label(finding->other).text, side);
	if (finding->other_limit != finding->limit)
		buf_printf(out, "%s ", limit_name(finding->other_limit));
	buf_printf(out, "%u", finding->bound);
}

/* What no rule accounts for is the driver's doing only if the device's kind and stack are known. */
static bool is_untold(const struct finding *finding)
{
	return finding->detail == DETAIL_DRIVER && device_catalog(finding->dev)->pasted;
}

void finding_word(struct buf *out, const struct finding *finding)
{
	static const char *const plain[DETAIL_COUNT] = {
		[DETAIL_AS_REQUESTED] = "that is what was requested",
		[DETAIL_LOWER_UNSEEN] = "it depends on the lower device, which is out of sight",
		[DETAIL_OWNER] =
			"the program that owns the device has not enabled it (TUNSETOFFLOAD)",
		[DETAIL_DRIVER] =
			"the driver does not follow the request; the kernel log may say why",
		[DETAIL_REMOVED_FROM_KERNEL] = "the kernel no longer has it",
		[DETAIL_NOT_IN_KERNEL] = "this kernel does not have it",
		[DETAIL_STORES_NO_REQUEST] = "it is fixed, and a fixed feature stores no request",
		[DETAIL_REQUEST_NOT_KEPT] =
			"the kernel acknowledged the request but did not keep it",
		[DETAIL_REFUSED_TOGETHER] =
			"the driver took no part of the change, and may object to another feature only",
		[DETAIL_DETACHED] = "the card stays detached, as it is while it resets or sleeps",
		[DETAIL_SENDS_REFUSED] =
			"without it, this kernel refuses a UDP_SEGMENT send with EIO",
		[DETAIL_GRO_OFF] = "it does nothing while rx-gro is off",
		[DETAIL_LIST_TAKES_ALL] =
			"rx-gro-list is on, and takes every packet that it would merge",
		[DETAIL_NO_CHECKSUM] = "it does nothing without checksum offload",
		[DETAIL_ONLY_IPV4] = "so TSO works for IPv4 only",
		[DETAIL_ONLY_IPV6] = "so TSO works for IPv6 only",
		[DETAIL_NIC_MERGES] = "so the device still merges packets",
		[DETAIL_GENERIC_COVERS] = "and covers both IPv4 and IPv6",
		[DETAIL_READ_ONLY] =
			"it is read-only, and comes from the driver or the devices below",
	};
	const char *kind = finding->dev->link.kind;

	switch (finding->detail) {
	case DETAIL_FIXED:
		buf_printf(out, "it is fixed %s for this %s device", on_off(finding->active), kind);
		if (finding->other)
			buf_printf(out, "; %s decides", finding->other->name);
		break;
	case DETAIL_NEEDS:
		word_features(out, "it needs", finding, false);
		break;
	case DETAIL_APPEARS_TO_NEED:
		word_features(out, "the driver appears to need", finding, false);
		break;
	case DETAIL_CONFLICTS:
		word_features(out, "it conflicts with", finding, true);
		break;
	case DETAIL_FOLLOWS_LOWER:
		buf_printf(out, "it follows %s, where it is %s", finding->other->name,
			   on_off(finding->active));
		break;
	case DETAIL_NOT_INHERITED:
		buf_printf(out, "%s %s does not inherit it from %s", article(kind), kind,
			   finding->other->name);
		break;
	case DETAIL_PORTS:
		word_ports(out, finding);
		break;
	case DETAIL_UPPER:
		buf_printf(out, "%s, above it, does not request it", finding->other->name);
		break;
	case DETAIL_DECIDED_BELOW:
		buf_printf(out, "its own flag does nothing; %s, below it, has it %s",
			   device_label(finding->other).text, on_off(!finding->active));
		break;
	case DETAIL_AS_REQUESTED_YET_BELOW:
	case DETAIL_GRO_IS_BELOW:
	case DETAIL_ON_BELOW:
	case DETAIL_POLICY_STOPS_ABOVE:
		word_gro_below(out, finding);
		break;
	case DETAIL_ONLY_IPV4:
	case DETAIL_ONLY_IPV6:
	case DETAIL_NIC_MERGES:
	case DETAIL_GENERIC_COVERS:
		buf_printf(out, "%s is on, %s",
			   device_catalog(finding->dev)->name[featset_next(finding->features, 0)],
			   plain[finding->detail]);
		break;
	case DETAIL_CEILING:
		buf_printf(out, "it can go up to %u, the %s of %s%s", finding->bound,
			   limit_name(limit_bounded_by(finding->limit)),
			   device_label(finding->other).text,
			   finding->other == finding->dev ? "" : ", below it");
		break;
	case DETAIL_KERNEL_CEILING:
		buf_printf(out, "it can go up to %u on this kernel", finding->bound);
		break;
	case DETAIL_UNDER_FLOOR:
		buf_printf(out, "it must be at least %u, to leave TCP room for its headers",
			   TCP_RESERVE_MAX);
		break;
	case DETAIL_HAZARD:
		buf_puts(out, "that is unsafe: ");
		hazard_word(out, &finding->hazard);
		break;
	case DETAIL_LOWER_LIMIT:
		put_other_limit(out, finding, "below");
		buf_puts(out, BIT(finding->limit) & LIMITS_GRO ? " and does the GRO"
							       : " and splits what is larger");
		break;
	case DETAIL_UPPER_LIMIT:
		put_other_limit(out, finding, "above");
		buf_puts(out, ", so larger packets come and are split here");
		break;
	case DETAIL_IPV4_APART:
		buf_printf(out, "that is for IPv6 alone; IPv4 goes by %s, which is %u",
			   limit_name(limit_for_ipv4(&finding->dev->link, finding->limit)),
			   finding->bound);
		break;
	default:
		buf_puts(
			out,
			is_untold(finding)
				? "the output of ethtool -k does not tell why; a bridge or a bond follows its ports, a vlan its lower device, and a card its driver"
				: plain[finding->detail]);
		break;
	}
}

void finding_word_sentence(struct buf *out, const struct finding *finding)
{
	buf_printf(out, "%s: %s is %s%s ", device_label(finding->dev).text, finding->feature,
		   finding_state(finding).text,
		   finding->reason == REASON_INEFFECTIVE ? ", but" : ":");
	finding_word(out, finding);
}

void finding_word_refusal(struct buf *out, const struct record *record, size_t index)
{
	const struct finding *finding = &record->unmet.at[index];
	const struct miss *miss;

	if (finding->hazard.fault) {
		buf_printf(out, "it is unsafe to change %s: ", finding->feature);
		hazard_word(out, &finding->hazard);
		return;
	}
	miss = &record->misses.at[index];
	buf_printf(out, "%s cannot ", finding->feature);
	if (miss->limit && !finding->active)
		buf_puts(out, "be set: ");
	else if (miss->limit)
		buf_printf(out, "be %u: ", miss->value);
	else
		buf_printf(out, "%s %s: ", miss->wish_only ? "be requested" : "turn",
			   on_off(miss->on));
	finding_word(out, finding);
}

void finding_word_error(struct error *err, const struct plan *plan)
{
	AUTO_BUF(text);

	if (err->code != STATUS_REFUSED)
		return;
	vec_for_each(dev, &plan->devices) {
		const struct record *record = plan_record(plan, *dev);

		if (!record->unmet.len)
			continue;
		finding_word_refusal(&text, record, 0);
		error_set(err, STATUS_REFUSED, "%s: %s", (*dev)->name, buf_str(&text));
		return;
	}
}

static GETTER(get_reason)
{
	cell->text = is_untold(row) ? "unknown" : reason_name(ROW(finding)->reason);
}

static GETTER(get_value)
{
	cell->absent = !ROW(finding)->limit;
	cell->null = !ROW(finding)->active;
	cell->uint = ROW(finding)->value;
}

static GETTER(get_detail)
{
	finding_word(&cell->own, row);
}

static GETTER(get_fix)
{
	shell_words_of_steps(&ROW(finding)->fix, &cell->own_texts);
}

static GETTER(get_also)
{
	static const struct column columns[] = {
		{ DEVICE_KEYS(finding_echo, dev) },
		{ "feature", NULL, FIELD(finding_echo, feature) },
		{ 0 },
	};

	cell->sheet = SHEET_OF(columns, &ROW(finding)->also);
	cell->absent = !cell->sheet.count;
}

static GETTER(get_able)
{
	cell->absent = !ROW(finding)->able;
	if (!cell->absent)
		cell->text = ROW(finding)->able->name;
}

const struct column finding_columns[] = {
	{ "feature", NULL, FIELD(finding, feature) },
	{ "active", NULL, FIELD(finding, active) },
	{ "value", NULL, CELL_UINT, .get = get_value },
	{ "reason", NULL, CELL_TEXT, .get = get_reason },
	{ "detail", NULL, CELL_TEXT, .get = get_detail },
	{ "fix", NULL, CELL_TEXTS, .get = get_fix },
	{ "also", NULL, CELL_LIST, .get = get_also },
	{ "able_port", NULL, CELL_TEXT, .get = get_able },
	{ 0 },
};
