// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/sign.h"

#include <inttypes.h>

#include "base/clock.h"
#include "output/device.h"
#include "output/reason.h"
#include "output/shell_words.h"

static void word_checksums(struct buf *out, const struct netns *ns)
{
	const bool tcp = checksums_are_many(&ns->tcp), udp = checksums_are_many(&ns->udp);

	if (tcp)
		buf_printf(out, "%" PRIu64 " of %" PRIu64 " TCP segments", ns->tcp.bad,
			   ns->tcp.received);
	if (udp)
		buf_printf(out, "%s%" PRIu64 " of %" PRIu64 " UDP datagrams", tcp ? " and " : "",
			   ns->udp.bad, ns->udp.received);
}

/* It is all that tells whether a workaround has helped, since the kernel does not date those. */
static void word_age(struct buf *out, const struct sign *sign)
{
	const struct world *world = sign->netns->world;
	const int minutes = (int)((now_ms() - (int64_t)(sign->logged->uptime_us / 1000)) / 60000);

	if (world->log_source != LOG_OWN || !world->provider->answer || !sign->logged->uptime_us)
		return;
	buf_puts(out, sign->logged->count > 1 ? ", the last " : ", ");
	if (minutes < 1)
		buf_puts(out, "less than a minute");
	else if (minutes < 120)
		buf_count(out, minutes, "minute");
	else
		buf_count(out, minutes / 60, "hour");
	buf_puts(out, " ago");
}

static void word_evidence(struct buf *out, const struct sign *sign, bool with_age)
{
	const bool has_timeouts = sign->dev && (sign->symptoms & BIT(SYMPTOM_TX_TIMEOUTS));

	if (sign->logged) {
		buf_printf(out, "the log has \"%s\"", sign->logged->line);
		if (sign->logged->count > 1)
			buf_printf(out, " %u times", sign->logged->count);
		if (with_age)
			word_age(out, sign);
	}
	if (has_timeouts) {
		buf_puts(out, sign->logged ? ", and it has had " : "it has had ");
		buf_count(out, sign->dev->tx_timeouts, "transmit timeout");
	}
	if (sign->symptom == SYMPTOM_CHECKSUM_ERRORS)
		word_checksums(out, sign->netns);
}

/* A fault that takes hours to show cannot be bisected, so the usual cures are named too. */
static void word_untried(struct buf *out, const struct sign *sign)
{
	const struct symptom_row *row = &symptom_rows[sign->symptom];
	const known_set untried = sign_untried(sign);
	bool any = false;

	for (size_t i = 0; i < WORKAROUNDS_MAX; i++) {
		if (!(row->workarounds[i].features & untried))
			continue;
		buf_printf(out, "%s'%s off'", any ? ", then " : "; try ",
			   row->workarounds[i].setting);
		any = true;
	}
	if (any && row->place != WORKAROUND_AT_DEVICE)
		buf_puts(out, row->place == WORKAROUND_AT_CARDS ? " on its cards"
								: " on the receiving device");
}

void sign_word_workaround(struct buf *out, const char *lead, const struct hazard *hazard,
			  bool wider)
{
	CLEANUP(fix_steps_free) struct fix_steps steps = hazard_workaround(hazard, wider);
	AUTO_STRINGS(commands);

	shell_words_of_steps(&steps, &commands);
	if (commands.len)
		buf_puts(out, lead);
	buf_list(out, &commands, " && ");
}

char *sign_bisect_command(const struct sign *sign, const char *arguments)
{
	AUTO_BUF(command);

	if (sign->dev && symptom_rows[sign->symptom].place != WORKAROUND_AT_RECEIVER)
		shell_words_start(&command, "bisect", sign->dev);
	else
		shell_words_start_in(&command, "bisect", sign->netns);
	buf_printf(&command, " %s", arguments);
	return buf_take(&command);
}

void sign_word(struct buf *out, const struct sign *sign, bool with_age)
{
	const struct symptom_row *row = &symptom_rows[sign->symptom];

	if (sign->dev)
		buf_printf(out, "%s: ", device_label(sign->dev).text);
	else if (sign->netns->name)
		buf_printf(out, "netns %s: ", netns_text(sign->netns).text);
	buf_printf(out, "%s (", row->meaning);
	word_evidence(out, sign, with_age);
	buf_puts(out, ")");
	if (sign->is_treated) {
		buf_puts(out, "; the offload that usually does that is off, and should stay so");
		if (row->other_causes)
			buf_printf(out, "; if it goes on: %s", row->other_causes);
		if (sign->hazard.fault)
			sign_word_workaround(
				out, "; this is reported to help then: ", &sign->hazard, true);
		else
			word_untried(out, sign);
		return;
	}
	if (sign->hazard.fault) {
		buf_puts(out, "; ");
		hazard_word(out, &sign->hazard);
		if (sign_is_of_senders(sign))
			buf_puts(out, "; senders that are built like this host need the same fix");
	} else if (sign_is_unexplained(sign)) {
		if (row->other_causes)
			buf_printf(out, "; %s", row->other_causes);
		word_untried(out, sign);
		if (sign->logged && sign->netns->world->log_source == LOG_OWN)
			buf_puts(out, "; once it is mended, 'dmesg -C' clears the log");
	}
	if (sign_calls_for_bisect(sign))
		buf_puts(out, "; bisect finds the offload, given a COMMAND that fails");
	if (sign_is_of_senders(sign))
		buf_puts(out, "; run it on the sender too");
}
