// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/export.h"

#include "base/log.h"

static const char *const code_names[] = {
	[OMISSION_NETNS] = "netns",
	[OMISSION_SELECTOR] = "selector",
	[OMISSION_EXCLUSION] = "exclusion",
	[OMISSION_STACK] = "stack",
	[OMISSION_OVERLAP] = "overlap",
	[OMISSION_SETTING] = "setting",
	[OMISSION_VALUE] = "value",
	[OMISSION_MINOR_MEMBERS] = "minor-members",
	[OMISSION_TWIN] = "twin",
	[OMISSION_EARLIER_FILE] = "earlier-file",
	[OMISSION_LATER_FILE] = "later-file",
	[OMISSION_NO_DEFINITION] = "no-definition",
	[OMISSION_OUTDATED] = "outdated",
	[OMISSION_NAMED_BY_FILE] = "named-by-file",
};

static void word_term(struct buf *out, const struct term *term)
{
	static const char *const prefixes[TERM_MALFORMED + 1] = {
		[TERM_KIND] = "kind:",
		[TERM_DRIVER] = "driver:",
		[TERM_MAC] = "mac:",
	};

	if (term->type == TERM_ALL || term->type == TERM_DEFAULT_ROUTE)
		buf_puts(out, term->type == TERM_ALL ? "all" : "route:default");
	else
		buf_printf(out, "%s%s", prefixes[term->type] ?: "", term->value);
}

/* What would be needed, after "left out: ". */
static void word_lack(struct buf *out, const struct omission *omission, const char *otherwise)
{
	if (omission->newer_key)
		buf_printf(out, "it takes %s=, which only a newer systemd has",
			   omission->newer_key);
	else
		buf_puts(out, otherwise);
	if (omission->group)
		buf_printf(out, "; '%s = %s' can be exported, and covers it", omission->group,
			   on_off(omission->on));
}

static void word(struct buf *out, const struct omission *omission)
{
	const struct section *section = omission->section;
	const char *setting = omission->setting;

	if (section)
		buf_printf(out, "%s:%u: ", section->file, section->line);
	if (omission->term)
		word_term(out, omission->term);
	else if (section)
		buf_puts(out, section->selector.text);
	buf_puts(out, ": ");
	switch (omission->code) {
	case OMISSION_NETNS:
		buf_puts(out, "left out: the manager does not work in another namespace");
		break;
	case OMISSION_SELECTOR:
		buf_puts(out, "left out: ");
		word_lack(out, omission, "the manager cannot select devices by that");
		break;
	case OMISSION_NAMED_BY_FILE:
		buf_puts(
			out,
			"left out: udev applies only the .link file that gives this name; put the settings there");
		break;
	case OMISSION_EARLIER_FILE:
		buf_printf(out, "left out where %s matches, since udev applies only that file; %s",
			   omission->file->path,
			   omission->file->netplan_id ? "'export netplan' can add to it"
						      : "put the settings there");
		break;
	case OMISSION_LATER_FILE:
		buf_printf(
			out,
			"left out: it could take a device from %s; give that file a number below 98",
			omission->file->path);
		break;
	case OMISSION_NO_DEFINITION:
		buf_puts(
			out,
			"left out: netplan has generated no .link file for this Ethernet card alone, and to add one would change more than offloads; use 'export link'");
		break;
	case OMISSION_OUTDATED:
		buf_printf(
			out,
			"left out: netplan's files have changed since it generated %s; run 'netplan generate' first",
			omission->file->path);
		break;
	case OMISSION_EXCLUSION:
		buf_puts(out,
			 "left out: exclusions are not exported; name the devices that are meant");
		break;
	case OMISSION_STACK:
		buf_puts(out, "stack is left out: the manager sets only the device itself");
		break;
	case OMISSION_OVERLAP:
		buf_puts(out, "a device that also matches ");
		word_term(out, omission->other);
		buf_puts(out, " does not get the settings for that, since udev applies one file");
		break;
	case OMISSION_SETTING:
		buf_printf(out, "%s is left out: ", setting);
		word_lack(out, omission, "the manager has no such setting");
		break;
	case OMISSION_VALUE:
		buf_printf(
			out,
			"%s is left out: the manager takes only a number from 1 to the kernel's default",
			setting);
		break;
	case OMISSION_MINOR_MEMBERS:
		buf_printf(
			out,
			"%s is set without the variants that the manager does not know, which 'gsoctl check' may list",
			setting);
		break;
	case OMISSION_TWIN:
		buf_printf(out, "the kernel will give %s the same value as gso_max_size", setting);
		break;
	}
}

void export_log_omissions(const struct export_answer *answer)
{
	vec_for_each(omission, &answer->export.omissions) {
		AUTO_BUF(text);

		word(&text, omission);
		log_line("%s%s", export_omission_is_minor(omission) ? "note: " : "",
			 buf_str(&text));
	}
}

static GETTER(get_code)
{
	cell->text = code_names[ROW(omission)->code];
}

static GETTER(get_minor)
{
	cell->flag = export_omission_is_minor(row);
}

static GETTER(get_text)
{
	word(&cell->own, row);
}

static const struct column omission_columns[] = {
	{ "code", NULL, CELL_TEXT, .get = get_code },
	{ "setting", NULL, FIELD(omission, setting) },
	{ "minor", NULL, CELL_BOOL, .get = get_minor },
	{ "text", NULL, CELL_TEXT, .get = get_text },
	{ 0 },
};

static const struct column file_columns[] = {
	{ "name", NULL, FIELD(manager_file, name) },
	{ "text", NULL, FIELD(manager_file, text) },
	{ 0 },
};

const struct column export_columns[] = {
	{ "files", NULL, LIST(export_answer, files, file_columns) },
	{ "removed", NULL, FIELD(export_answer, removed) },
	{ "omissions", NULL, LIST(export_answer, export.omissions, omission_columns) },
	{ 0 },
};

void export_print(const void *row, const struct output *output)
{
	const struct export_answer *answer = row;

	vec_for_each(file, &answer->files) {
		if (answer->directory)
			output_line(output, "%s/%s", answer->directory, file->name);
		else
			fprintf(output->stream, "%s%s", file == answer->files.at ? "" : "\n",
				file->text);
	}
	if (answer->directory && export_is_refused(answer))
		log_line("nothing is exported, so %s is as it was", answer->directory);
	vec_for_each(name, &answer->removed)
		log_line("removed %s/%s, which an earlier export wrote", answer->directory, *name);
	if (!answer->directory && answer->files.len > 1)
		log_line(
			"warning: these are %zu files, which do not work as one; --directory writes each",
			answer->files.len);
}
