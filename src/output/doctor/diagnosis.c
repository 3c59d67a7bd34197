// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/doctor/diagnosis.h"

#include "base/screen.h"
#include "output/doctor/problem.h"
#include "output/metrics.h"
#include "output/path/fix.h"
#include "output/path/path.h"
#include "output/text.h"

#define FIXES_SHOWN 8
#define ALIKE_SHOWN 3
#define INDENT "         "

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
	problem_word(&cell->own, row);
}

static GETTER(get_fix)
{
	cell->own_texts = path_fix_commands(&ROW(problem)->fix);
}

static const struct column problem_columns[] = {
	{ "code", NULL, CELL_TEXT, .get = get_code },
	{ "severity", NULL, CELL_TEXT, .get = get_severity },
	{ "name", NULL, DEVICE_NAME(problem, dev) },
	{ "netns", NULL, CELL_TEXT, .get = get_netns },
	{ "cause", NULL, CAUSE_FIELD(problem, cause) },
	{ "senders", NULL, CELL_UINT, .get = get_senders },
	{ "text", NULL, CELL_TEXT, .get = get_text },
	{ "fix", NULL, CELL_TEXTS, .get = get_fix },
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
	CLEANUP(strings_free) struct strings commands = path_fix_commands(&problem->fix);
	AUTO_BUF(text);

	buf_printf(&text, "%-*s", (int)strlen(INDENT), severity_name(problem->severity));
	problem_word(&text, problem);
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
		output_line(output, INDENT "and the same at %zu more devices, which -j lists",
			    length - shown);
	return length;
}

static void count(struct buf *out, uint32_t number, const char *noun)
{
	buf_printf(out, "%s%u %s%s", out->len ? ", " : "", number, noun, number == 1 ? "" : "s");
}

void diagnosis_print(const void *row, const struct output *output)
{
	const struct diagnosis *diagnosis = row;
	AUTO_BUF(grave);
	AUTO_BUF(senders);

	for (size_t next = 0; next < diagnosis->problems.len;)
		next += print_alike(diagnosis, next, output);
	for (enum severity severity = 0; severity < SEVERITY_INFO; severity++)
		if (diagnosis->counts[severity])
			count(&grave, diagnosis->counts[severity], severity_name(severity));
	count(&senders, diagnosis->senders, "sender");
	output_line(output, "%s; %s checked%s", grave.len ? buf_str(&grave) : "no warnings",
		    buf_str(&senders), diagnosis->senders ? "" : ", since no route leads out");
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
					   { "netns", problem->netns->name },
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
