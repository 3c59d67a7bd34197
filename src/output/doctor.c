// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/doctor.h"

#include "base/text.h"
#include "output/device.h"
#include "output/finding.h"
#include "output/fix.h"
#include "output/metrics.h"
#include "output/path.h"
#include "output/reason.h"
#include "output/result.h"
#include "output/shell_words.h"
#include "output/sign.h"

#define FIXES_SHOWN 8
#define ALIKE_SHOWN 3
#define INDENT "         "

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
		buf_printf(out, "netns %s", netns_text(pods->first[0]->query.netns).text);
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

/* On the way in, a few senders stand for all, so it is the receiver that tells. */
static void word_tenant(struct buf *out, const struct device *dev)
{
	if (dev->kind->ops->distrusts)
		buf_puts(out, " to the guest");
	else if (dev->peer && dev->peer->netns != dev->netns && dev->peer->netns->name)
		buf_printf(out, " to netns %s", netns_text(dev->peer->netns).text);
	else
		buf_puts(out, " on the way in");
}

static void word_traffic(struct buf *out, const struct problem *problem)
{
	const struct senders *forwarded = &problem->senders[SENDER_FORWARDED];
	const bool originates = problem_senders(problem) > forwarded->count;

	buf_printf(out, "%s%s", problem->check.packet.encapsulated ? "tunnelled " : "",
		   !problem->udp  ? "TCP"
		   : problem->tcp ? "TCP and UDP"
				  : "UDP");
	if (problem->direction == TRAFFIC_IN) {
		word_tenant(out, problem->dev);
		return;
	}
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
	if (ending_is_drop(check->ending) || (check->obstacles & O(QDISC_DROPS)))
		return "lost";
	if (check->obstacles & O_FAIL)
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
	if (check->dev)
		buf_printf(out, " at %s", device_label(check->dev).text);
	buf_puts(out, ": ");
	reason_of_check(out, check, true);
	reason_of_inability(out, check);
	if (check->ending == END_TOO_LONG)
		buf_puts(out,
			 "; no ICMP tells the sender, so raise that MTU or lower the sender's");
}

static void word_unmerged(struct buf *out, const struct problem *problem)
{
	const struct device *dev = problem->dev;

	buf_printf(out, "incoming TCP is not %smerged at %s: ", problem->lowered ? "fully " : "",
		   device_label(dev).text);
	if (problem->lowered)
		buf_printf(out, "%s is %u, and the default is %u", limit_name(problem->lowered),
			   limit_get(&dev->link, problem->lowered), LEGACY_MAX_SIZE);
	else
		buf_puts(out, reason_of_ending(problem->check.ending));
}

static void problem_word(struct buf *out, const struct problem *problem, bool with_age)
{
	const struct finding *setting = &problem->setting;

	if (problem->sign) {
		sign_word(out, problem->sign, with_age);
	} else if (problem->hazard.fault) {
		hazard_word(out, &problem->hazard);
		if (problem->hazard.fault->summary)
			sign_word_workaround(out, "; if so, this is reported to help: ",
					     &problem->hazard, false);
		if (problem->sharers > 1)
			buf_printf(out, "; that goes for %u devices", problem->sharers);
	} else if (problem->code == PROBLEM_UNMERGED) {
		word_unmerged(out, problem);
	} else if (setting->detail == DETAIL_POLICY_STOPS_ABOVE) {
		buf_printf(out, "%s: the policy turns %s %s, but ", device_label(setting->dev).text,
			   setting->feature, on_off(setting->active));
		finding_word(out, setting);
		if (!path_fix_is_empty(&problem->fix))
			buf_puts(out, "; for the fix to last, put 'stack = yes' in that section");
	} else if (setting->dev) {
		buf_printf(out, "%s: %s is %s%s ", device_label(setting->dev).text,
			   setting->feature, finding_state(setting).text,
			   problem->code == PROBLEM_INEFFECTIVE ? ", but" : ":");
		finding_word(out, setting);
	} else {
		word_packets(out, problem);
	}
	if (problem->fix_kind == FIX_UNWANTED)
		buf_puts(out, "; a policy asks for that");
	if (problem->fix_kind == FIX_SUSPECT)
		buf_puts(out, "; it may be off to cure a symptom, so no fix is offered");
	if (problem->fix_kind == FIX_OF_DEFAULTS)
		buf_puts(out, "; that is the default");
	if (problem->fix_kind == FIX_SMALLER_PACKETS)
		buf_puts(out, "; that cannot be raised, so the fix has TCP build smaller packets");
	if (problem->also_at && !problem->fix.is_withheld)
		buf_printf(out, "; the fix also clears an obstacle at %s",
			   device_label(problem->also_at).text);
}

static GETTER(get_code)
{
	cell->text = problem_code_name(ROW(problem)->code);
}

static GETTER(get_severity)
{
	cell->text = severity_name(ROW(problem)->severity);
}

static GETTER(get_netns)
{
	cell->text = ROW(problem)->netns->name;
}

static GETTER(get_senders)
{
	cell->uint = problem_senders(row);
}

static GETTER(get_text)
{
	problem_word(&cell->own, row, false);
}

/* Only the user knows a test for bisect, so the caller chooses its @arguments. */
static struct strings commands_of(const struct problem *problem, const char *arguments)
{
	struct strings commands = path_fix_commands(&problem->fix);

	if (problem->sign && sign_calls_for_bisect(problem->sign))
		vec_push(&commands, sign_bisect_command(problem->sign, arguments));
	return commands;
}

/* Scripts run these as they stand. */
static GETTER(get_fix)
{
	cell->own_texts = commands_of(row, "--dry-run");
}

static GETTER(get_references)
{
	const struct fault *fault = ROW(problem)->hazard.fault;

	for (size_t i = 0; fault && i < FAULT_REFERENCES_MAX && fault->references[i]; i++)
		vec_push(&cell->own_texts, xstrdup(fault->references[i]));
}

static GETTER(get_intended)
{
	cell->flag = ROW(problem)->fix_kind == FIX_UNWANTED || ROW(problem)->fix.is_unwanted;
}

static const char *const direction_names[] = { [TRAFFIC_IN] = "in", [TRAFFIC_OUT] = "out" };

static const struct column problem_columns[] = {
	{ "code", NULL, CELL_TEXT, .get = get_code },
	{ "severity", NULL, CELL_TEXT, .get = get_severity },
	{ "name", NULL, DEVICE_NAME(problem, dev) },
	{ "netns", NULL, CELL_TEXT, .get = get_netns },
	{ "cause", NULL, CAUSE_FIELD(problem, cause) },
	{ "direction", NULL, ENUM_FIELD(problem, direction, direction_names) },
	{ "intended", NULL, CELL_BOOL, .get = get_intended },
	{ "senders", NULL, CELL_UINT, .get = get_senders },
	{ "text", NULL, CELL_TEXT, .get = get_text },
	{ "fix", NULL, CELL_TEXTS, .get = get_fix },
	{ "references", NULL, CELL_TEXTS, .get = get_references },
	{ 0 },
};

const struct column diagnosis_columns[] = {
	{ "senders", NULL, FIELD(diagnosis, senders) },
	{ "findings", NULL, LIST(diagnosis, problems, problem_columns) },
	{ 0 },
};

static void print_problem(const struct problem *problem, const struct output *output)
{
	const struct screen_margins margins = { output_width(output), .indent = strlen(INDENT) };
	CLEANUP(strings_free) struct strings commands = commands_of(problem, "-- COMMAND");
	AUTO_BUF(text);

	buf_printf(&text, "%-*s", (int)strlen(INDENT), severity_name(problem->severity));
	problem_word(&text, problem, true);
	screen_fold(buf_str(&text), margins, output->stream);
	for (size_t i = 0; i < commands.len && i < FIXES_SHOWN; i++)
		output_command(output, INDENT "fix: %s", commands.at[i]);
	if (commands.len > FIXES_SHOWN)
		output_line(output, INDENT "and %zu more commands, which -j lists",
			    commands.len - FIXES_SHOWN);
}

/* Prints the problem at @first and those like it that follow, and returns how many that is. */
static size_t print_alike(const struct diagnosis *diagnosis, size_t first,
			  const struct output *output)
{
	const struct problem *run = &diagnosis->problems.at[first];
	size_t length = 1, shown;

	while (first + length < diagnosis->problems.len && problems_are_alike(run, &run[length]))
		length++;
	shown = length > ALIKE_SHOWN + 1 ? ALIKE_SHOWN : length;
	for (size_t i = 0; i < shown; i++)
		print_problem(&run[i], output);
	if (shown < length)
		output_line(output, INDENT "and the same %s %zu more %s, which -j lists",
			    run->dev ? "at" : "in", length - shown,
			    run->dev ? "devices" : "namespaces");
	return length;
}

void diagnosis_print(const void *row, const struct output *output)
{
	const struct diagnosis *diagnosis = row;
	AUTO_BUF(grave);
	AUTO_BUF(senders);
	size_t hidden = 0;

	for (size_t next = 0; next < diagnosis->problems.len;) {
		const struct problem *problem = &diagnosis->problems.at[next];
		const bool is_shown = diagnosis->lists_all || problem->severity != SEVERITY_INFO ||
				      problem->code == PROBLEM_KNOWN_FAULT || problem->sign;

		next += is_shown ? print_alike(diagnosis, next, output) : 1;
		hidden += !is_shown;
	}
	if (hidden)
		output_line(output, "info     %zu finding%s for no action; --all lists %s", hidden,
			    hidden == 1 ? " calls" : "s call", hidden == 1 ? "it" : "them");
	for (enum severity severity = 0; severity < SEVERITY_INFO; severity++)
		if (diagnosis->counts[severity]) {
			buf_puts(&grave, grave.len ? ", " : "");
			buf_count(&grave, diagnosis->counts[severity], severity_name(severity));
		}
	buf_count(&senders, diagnosis->senders, "sender");
	buf_puts(&senders, diagnosis->senders ? " checked" : " checked, since no route leads out");
	output_line(output, "%s; %s", grave.len ? buf_str(&grave) : "no warnings",
		    diagnosis->is_pasted
			    ? "traffic is not judged, since that takes 'gsoctl snapshot'"
			    : buf_str(&senders));
}

/* Only what calls for action has a series of its own, so a healthy pod adds none. */
int diagnosis_publish(const struct diagnosis *diagnosis, const struct output *output,
		      struct error *err)
{
	AUTO_METRICS(metrics);

	metrics_family(&metrics, "doctor_findings", "Findings, by severity.");
	for (enum severity severity = 0; severity < SEVERITY_COUNT; severity++)
		metrics_add(&metrics, LABELS({ "severity", severity_name(severity) }),
			    diagnosis->counts[severity]);
	metrics_family(&metrics, "doctor_finding_senders",
		       "The senders that meet an error or a warning; 0 for a setting.");
	vec_for_each(problem, &diagnosis->problems)
		if (problem->severity != SEVERITY_INFO)
			metrics_add(&metrics,
				    LABELS({ "code", problem_code_name(problem->code) },
					   { "severity", severity_name(problem->severity) },
					   { "netns", netns_metric_label(problem->netns).text },
					   { "device", problem->dev ? problem->dev->name : NULL },
					   { "cause", verdict_cause_name(problem->cause) }),
				    problem_senders(problem));
	metrics_single(&metrics, "doctor_senders", "The senders that were checked.",
		       diagnosis->senders);
	metrics_single(&metrics, "doctor_namespaces_left_out",
		       "The namespaces that could not be entered, and so were not checked.",
		       diagnosis->left_out);
	metrics_timestamp(&metrics, "doctor_timestamp_seconds");
	return metrics_publish(&metrics, output, err);
}
