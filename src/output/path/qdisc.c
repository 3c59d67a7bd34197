// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/path/qdisc.h"

#include <inttypes.h>
#include <linux/pkt_sched.h>
#include <sys/param.h>

static double percent(uint32_t chance)
{
	return 100.0 * chance / UINT32_MAX;
}

static void word_tbf(struct buf *out, const struct xmit_check *check, const struct qdisc *tbf)
{
	const struct length_range burst = qdisc_burst(tbf);
	const uint64_t length = qdisc_wire_length(check->dev, &check->packet).least;
	const uint64_t segment = qdisc_segment_length(check->dev, &check->packet);
	const uint32_t segs = check->packet.segs;

	if (check->obstacles & OBSTACLE_QDISC) {
		buf_printf(out,
			   "may not pass it whole: %" PRIu64
			   " bytes on the wire meet a burst of about %" PRIu64 " and a limit of %u",
			   length, burst.most, tbf->limit);
	} else if (segment > burst.most) {
		buf_printf(out, "drops it: one segment exceeds its burst of about %" PRIu64,
			   burst.most);
	} else if (length <= burst.most ||
		   (check->obstacles & OBSTACLES_QDISC) == OBSTACLE_QDISC_DROPS) {
		buf_printf(out, "drops it: %" PRIu64 " bytes exceed its limit of %u", length,
			   tbf->limit);
	} else {
		buf_printf(out,
			   "splits it: %" PRIu64
			   " bytes on the wire exceed its burst of about %" PRIu64,
			   length, burst.most);
		if (check->obstacles & OBSTACLE_QDISC_DROPS)
			buf_printf(out,
				   ", and it drops %" PRIu64
				   " of the %u segments, which overflow its limit of %u",
				   segs - tbf->limit / segment, segs, tbf->limit);
		else if (segment > burst.least)
			buf_puts(out, ", which has barely room for one segment, if that");
	}
}

void qdisc_word(struct buf *out, const struct xmit_check *check)
{
	const struct qdisc_ruling ruling = qdisc_rule_on(check->dev, &check->packet, false, NULL);
	const struct qdisc *qdisc = ruling.culprit;

	buf_printf(out, "its %s qdisc ", qdisc ? qdisc->kind : check->dev->link.qdisc);
	if (qdisc && qdisc->bucket.rate)
		word_tbf(out, check, qdisc);
	else if (!qdisc || ruling.obstacle == OBSTACLE_QDISC)
		buf_puts(out, "may split packets");
	else if (qdisc->netem.corrupt)
		buf_printf(out, "splits the %.3g%% of packets that it picks to corrupt",
			   percent(qdisc->netem.corrupt));
	else if (qdisc->in_software && device_has_quirk(check->dev, QUIRK_TAPRIO_SPLITS_ALL))
		buf_puts(out, "splits every packet on this kernel, whatever its max-sdu");
	else if (qdisc->max_sdu)
		buf_printf(out,
			   "%s what exceeds %u bytes: its max-sdu, or what fits its longest gate",
			   ruling.obstacle == OBSTACLE_QDISC_DROPS ? "drops" : "splits",
			   qdisc->max_sdu);
	else
		buf_puts(out, "splits every packet (split-gso)");
	if (qdisc && qdisc->parent != TC_H_ROOT && ruling.obstacle == OBSTACLE_QDISC_SOMETIMES &&
	    !qdisc->netem.corrupt)
		buf_puts(out, ", if the packet takes that class or queue");
}

/* tc resets whatever of these it is not given. */
static void spell_tbf(struct buf *out, const struct qdisc *tbf, uint32_t length)
{
	const uint64_t burst = MAX(length, qdisc_burst(tbf).most);

	buf_printf(out, " rate %" PRIu64 "bps burst %" PRIu64 " limit %" PRIu64, tbf->bucket.rate,
		   burst, MAX(tbf->limit, burst));
	if (tbf->peak.rate)
		buf_printf(out, " peakrate %" PRIu64 "bps mtu %u", tbf->peak.rate, length);
	if (tbf->bucket.overhead)
		buf_printf(out, " overhead %u", tbf->bucket.overhead);
}

static void spell_netem(struct buf *out, const struct qdisc *qdisc)
{
	const struct netem *netem = &qdisc->netem;

	buf_printf(out, " limit %u", qdisc->limit);
	if (netem->delay)
		buf_printf(out, " delay %" PRIu64 "us", netem->delay / 1000);
	if (netem->delay && netem->jitter)
		buf_printf(out, " %" PRIu64 "us", netem->jitter / 1000);
	if (netem->loss)
		buf_printf(out, " loss %.6g%%", percent(netem->loss));
	if (netem->duplicate)
		buf_printf(out, " duplicate %.6g%%", percent(netem->duplicate));
	buf_puts(out, " corrupt 0%");
}

void qdisc_spell_fix(struct buf *out, const struct qdisc_fix *fix)
{
	const struct qdisc *qdisc = fix->qdisc;

	if (qdisc->parent == TC_H_ROOT)
		buf_puts(out, " root");
	else
		buf_printf(out, " parent %x:%x", TC_H_MAJ(qdisc->parent) >> 16,
			   TC_H_MIN(qdisc->parent));
	buf_printf(out, " handle %x: %s", qdisc->handle >> 16, qdisc->kind);
	if (streq(qdisc->kind, "tbf"))
		spell_tbf(out, qdisc, fix->length);
	else if (streq(qdisc->kind, "netem"))
		spell_netem(out, qdisc);
	else
		buf_puts(out, streq(qdisc->kind, "dualpi2") ? " no_split_gso" : " no-split-gso");
}
