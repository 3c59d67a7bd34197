// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/fix.h"

#include <inttypes.h>
#include <linux/pkt_sched.h>
#include <sys/param.h>

#include "base/text.h"
#include "output/shell_words.h"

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
		buf_printf(out, " loss %.6g%%", qdisc_percent(netem->loss));
	if (netem->duplicate)
		buf_printf(out, " duplicate %.6g%%", qdisc_percent(netem->duplicate));
	buf_puts(out, " corrupt 0%");
}

static void spell_qdisc(struct buf *out, const struct qdisc_fix *fix)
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

/* tc reads no escapes, so the shell has to produce the bytes that cannot be shown. */
static void quote_bytes(struct buf *out, const char *word)
{
	if (text_is_printable(word)) {
		text_shell_quote(out, word);
		return;
	}
	buf_puts(out, "\"$(printf '");
	for (; *word; word++)
		buf_printf(out, "\\%03o", (unsigned char)*word);
	buf_puts(out, "')\"");
}

static void start_command(struct buf *out, const struct device *dev)
{
	const char *netns = dev->netns->name;

	if (!netns) {
		buf_puts(out, "tc");
	} else if (strchr(netns, '/') || !netns[strspn(netns, "0123456789")]) {
		buf_puts(out, strchr(netns, '/') ? "nsenter --net=" : "nsenter --net --target ");
		quote_bytes(out, netns);
		buf_puts(out, " tc");
	} else {
		buf_puts(out, "tc -n ");
		quote_bytes(out, netns);
	}
	buf_puts(out, " qdisc change dev ");
	quote_bytes(out, dev->name);
}

struct strings path_fix_commands(const struct path_fix *fix)
{
	struct strings commands = { 0 };

	shell_words_of_steps(&fix->steps, &commands);
	vec_for_each(change, &fix->qdiscs) {
		AUTO_BUF(command);

		start_command(&command, change->dev);
		spell_qdisc(&command, change);
		vec_push(&commands, buf_take(&command));
	}
	return commands;
}
