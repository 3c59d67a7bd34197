// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/warnings.h"

#include "base/log.h"
#include "model/features/finding.h"
#include "output/device.h"
#include "output/finding.h"
#include "output/reason.h"

static const char *const code_names[] = {
	[WARNING_LEFT_OUT] = "left-out",
	[WARNING_UNKNOWN_KIND] = "unknown-kind",
	[WARNING_PARTLY_OFF] = "partly-off",
	[WARNING_INEFFECTIVE] = "ineffective",
	[WARNING_UNDERLAY_UNKNOWN] = "underlay-unknown",
	[WARNING_PASTED] = "pasted",
	[WARNING_EXCERPT] = "excerpt",
	[WARNING_GUESSED] = "guessed",
	[WARNING_EMPTY_POLICY] = "empty-policy",
	[WARNING_NETNS_GONE] = "netns-gone",
	[WARNING_NETNS_UNVERIFIED] = "netns-unverified",
	[WARNING_DEVICE_MISSING] = "device-missing",
	[WARNING_DEVICE_RENAMED] = "device-renamed",
	[WARNING_PAIRED] = "paired",
	[WARNING_TEMPORARY] = "temporary",
	[WARNING_NOT_COMPARED] = "not-compared",
	[WARNING_POLICY_UNREAD] = "policy-unread",
	[WARNING_AGAINST_POLICY] = "against-policy",
	[WARNING_RESETS_LINK] = "resets-link",
	[WARNING_DELETES_FILTERS] = "deletes-filters",
	[WARNING_LOG_UNREAD] = "log-unread",
	[WARNING_LOG_STRAY] = "log-stray",
	[WARNING_FIX_UNWANTED] = "intended",
	[WARNING_FIX_UNDOES] = "intended",
	[WARNING_FIX_UNSAFE] = "unsafe-fix",
	[WARNING_FIX_GUARDED] = "guarded-fix",
	[WARNING_MAY_BE_WORKAROUND] = "may-be-workaround",
};

static const char *const barrier_names[] = {
	[BARRIER_HIDDEN] = "hidden",
	[BARRIER_CLOSED] = "closed",
	[BARRIER_UNFOUND] = "unfound",
	[BARRIER_UNRECORDED] = "unrecorded",
};

static void word_not_compared(struct buf *out, const struct warning *warning)
{
	if (warning->subject)
		buf_printf(out, "netns %s", warning->subject);
	else
		buf_puts(out, "the host's own namespace");
	if (warning->number > 1)
		buf_printf(out, " and %d more", warning->number - 1);
	buf_printf(out, " cannot be compared: %s has no record of %s", warning->detail,
		   warning->number > 1 ? "them" : "it");
}

static void word(struct buf *out, const struct warning *warning)
{
	const char *subject = warning->subject, *detail = warning->detail;
	const struct fix_step *step = &warning->step;
	struct finding finding;

	switch (warning->code) {
	case WARNING_LEFT_OUT:
		buf_printf(out, "the network namespace %s '%s' is left out: %s",
			   barrier_names_device(warning->number) ? "behind" : "of", subject,
			   warnings_barrier_text(warning->number));
		break;
	case WARNING_UNKNOWN_KIND:
		buf_printf(out, "'%.80s' is not a known kind, and no device has it", subject);
		if (detail)
			buf_printf(out, "; did you mean '%s'?", detail);
		break;
	case WARNING_PARTLY_OFF:
		finding = leftover_describe(warning->dev, warning->number);
		finding_word_sentence(out, &finding);
		break;
	case WARNING_INEFFECTIVE:
		buf_printf(out, "%s%s", subject,
			   warning->number ? "; --stack asks the devices that decide" : "");
		break;
	case WARNING_UNDERLAY_UNKNOWN:
		buf_printf(out, "%s: " UNDERLAY_UNKNOWN_TEXT, device_label(warning->dev).text);
		break;
	case WARNING_PASTED:
		buf_printf(
			out,
			"%s is the output of ethtool -k: its devices' kinds, limits and stacking are unknown",
			subject);
		break;
	case WARNING_EXCERPT:
		buf_printf(out, "%s lists only some features; nothing is known of the others",
			   subject);
		break;
	case WARNING_GUESSED:
		buf_printf(out,
			   "%s has a group that is on, but not the member that is; %s stands in",
			   subject, detail);
		break;
	case WARNING_EMPTY_POLICY:
		buf_printf(out, "%s is empty: it sets no feature", subject);
		break;
	case WARNING_NETNS_GONE:
		buf_printf(out, "%s, so its sections are left out", detail);
		break;
	case WARNING_NETNS_UNVERIFIED:
		buf_printf(
			out,
			"%s has no netns-id for process %s, which may not be the one that was saved",
			detail, subject);
		break;
	case WARNING_DEVICE_MISSING:
		buf_printf(out, "no device is called %s any more, so its section is left out",
			   subject);
		break;
	case WARNING_DEVICE_RENAMED:
		buf_printf(out, "the device that was saved as %s is now called %s", subject,
			   warning->dev->name);
		break;
	case WARNING_PAIRED:
		buf_printf(out, "each side has one device, so %s is compared with %s", subject,
			   detail);
		break;
	case WARNING_TEMPORARY:
		if (warning->dev)
			buf_printf(
				out,
				"%s: %s is under a temporary change, so the request from before that is saved",
				device_label(warning->dev).text, warning->subject);
		else
			buf_puts(
				out,
				"a temporary change is in force, and some of the saved values may be its own");
		break;
	case WARNING_NOT_COMPARED:
		word_not_compared(out, warning);
		break;
	case WARNING_POLICY_UNREAD:
		buf_printf(
			out,
			"the installed policy cannot be read, so no fix turns on what is off: %s",
			detail);
		break;
	case WARNING_AGAINST_POLICY:
		buf_printf(out, "%s: the installed policy asks for another value of %s",
			   device_label(step->dev).text, fix_step_setting(step));
		break;
	case WARNING_RESETS_LINK:
		buf_printf(out, "%s: %s resets the link when %s changes, which interrupts traffic",
			   device_label(step->dev).text, step->dev->driver, fix_step_setting(step));
		break;
	case WARNING_DELETES_FILTERS:
		buf_printf(
			out,
			"%s: %s deletes its filters when %s goes off, and no rollback brings them back",
			device_label(step->dev).text, step->dev->driver, fix_step_setting(step));
		break;
	case WARNING_LOG_UNREAD:
		buf_puts(
			out,
			"the kernel's log could not be read, so hangs and crashes go unseen; reading it takes CAP_SYSLOG");
		break;
	case WARNING_LOG_STRAY:
		buf_printf(out, "this symptom in the log is about no device here: %s", detail);
		break;
	case WARNING_FIX_UNWANTED:
		buf_printf(out, "no fix is offered that changes %s on %s, which a policy sets",
			   fix_step_setting(step), device_label(step->dev).text);
		break;
	case WARNING_FIX_UNDOES:
		buf_puts(out, "no fix undoes the workaround that is in place for this: ");
		hazard_word(out, &warning->hazard);
		break;
	case WARNING_FIX_UNSAFE:
		buf_puts(out, "no fix is offered, because it would be unsafe: ");
		hazard_word(out, &warning->hazard);
		break;
	case WARNING_FIX_GUARDED:
		buf_printf(out, "the fix first changes %s on %s, because otherwise ",
			   fix_step_setting(step), device_label(step->dev).text);
		hazard_word(out, &warning->hazard);
		break;
	case WARNING_MAY_BE_WORKAROUND:
		buf_printf(
			out,
			"%s may be off as a workaround; if so, leave it off, and put '%s = off' under [",
			fix_step_setting(step), fix_step_setting(step));
		selector_spell_name(out, step->dev->name);
		buf_puts(out, "] in a policy");
		break;
	}
}

void warnings_print(const struct warning *warning, size_t earlier)
{
	AUTO_BUF(text);

	if (earlier == COMPLAINTS_SHOWN)
		log_line("there are more warnings; -j lists them all");
	if (earlier >= COMPLAINTS_SHOWN)
		return;
	word(&text, warning);
	log_line("warning: %s", buf_str(&text));
}

void warnings_print_about_fixes(const struct session *session, const struct output *output)
{
	vec_for_each(warning, &session->warnings.list) {
		AUTO_BUF(text);

		if (!warning_is_about_fix(warning->code))
			continue;
		word(&text, warning);
		output_line(output, "note: %s", buf_str(&text));
	}
}

static GETTER(get_text)
{
	word(&cell->own, row);
}

static GETTER(get_barrier)
{
	cell->text = warnings_barrier_text(ROW(left_out)->barrier);
}

const struct column warnings_left_out_columns[] = {
	{ "netns", NULL, FIELD(left_out, name) },
	{ "reason", NULL, ENUM_FIELD(left_out, barrier, barrier_names) },
	{ "detail", NULL, CELL_TEXT, .get = get_barrier },
	{ 0 },
};

static GETTER(get_warnings)
{
	static const struct column columns[] = {
		{ "code", NULL, ENUM_FIELD(warning, code, code_names) },
		{ "text", NULL, CELL_TEXT, .get = get_text },
		{ 0 },
	};

	cell->sheet = SHEET_OF(columns, &ROW(session)->warnings.list);
	cell->absent = !cell->sheet.count;
}

static GETTER(get_left_out)
{
	cell->sheet = SHEET_OF(warnings_left_out_columns, &ROW(session)->world.left_out);
	cell->absent = !session_is_partial(row);
}

const struct column warnings_columns[] = {
	{ "warnings", NULL, CELL_LIST, .get = get_warnings },
	{ "left_out", NULL, CELL_LIST, .get = get_left_out },
	{ 0 },
};
