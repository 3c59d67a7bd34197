// SPDX-License-Identifier: GPL-2.0-or-later
#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"
#include "base/signals.h"
#include "change/safety.h"
#include "cli/source.h"
#include "formats/manager_files.h"
#include "formats/policy.h"
#include "formats/site.h"
#include "output/finding.h"
#include "session/sections.h"

static command_fn run;

static const char *const forms[MANAGER_COUNT + 1] = {
	[MANAGER_LINK] = "link",
	[MANAGER_NMCLI] = "nmcli",
	[MANAGER_NETPLAN] = "netplan",
};

static const struct cli_option opt_directory = {
	.name = "directory",
	.value = "DIR",
	.kind = WORD_FILE,
	.help = "write all the files there or none, in place of an earlier export's",
};

const struct command cmd_export = {
	.run = run,
	.name = "export",
	.usage = "link|nmcli|netplan [FILE...]",
	.summary = "Print a policy for systemd, NetworkManager or netplan",
	.details =
		"With no FILE, it reads " POLICY_DIRECTORY
		"/*.conf; '-' is stdin. With no policy it exits 2. An export changes nothing but offloads, so it is made to fit the files of udev and netplan on this machine, or in the image that DIR is part of. What the manager cannot do safely is left out and listed on stderr, and the status is then 1.",
	.examples = WORDS("export link --directory /etc/systemd/network",
			  "export nmcli uplink.conf | sh"),
	.options = OPTIONS(&opt_directory),
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.operand_choices = forms,
	.first_operand = WORD_OTHER,
	.later_operands = WORD_FILE,
};

struct answer {
	struct site site;
	struct export export;
	struct manager_files files;
	const char *directory;	/* where the files have been written, if anywhere */
	struct strings removed; /* from there: the files of an earlier export */
};

/* Whether all that the policy asks for is left out. */
static bool is_refused(const struct answer *answer)
{
	return !answer->files.len && !export_is_complete(&answer->export);
}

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

static void log_omissions(const struct answer *answer)
{
	vec_for_each(omission, &answer->export.omissions) {
		AUTO_BUF(text);

		word(&text, omission);
		log_line("%s%s", export_omission_is_minor(omission) ? "note: " : "",
			 buf_str(&text));
	}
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
	{ "code", NULL, ENUM_FIELD(omission, code, code_names) },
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

static const struct column columns[] = {
	{ "files", NULL, LIST(answer, files, file_columns) },
	{ "removed", NULL, FIELD(answer, removed) },
	{ "omissions", NULL, LIST(answer, export.omissions, omission_columns) },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;

	vec_for_each(file, &answer->files) {
		if (answer->directory)
			output_line(output, "%s/%s", answer->directory, file->name);
		else
			fprintf(output->stream, "%s%s", file == answer->files.at ? "" : "\n",
				file->text);
	}
	if (answer->directory && is_refused(answer))
		log_line("nothing is exported, so %s is as it was", answer->directory);
	vec_for_each(name, &answer->removed)
		log_line("removed %s/%s, which an earlier export wrote", answer->directory, *name);
	if (!answer->directory && answer->files.len > 1)
		log_line(
			"warning: these are %zu files, which do not work as one; --directory writes each",
			answer->files.len);
}

static int choose_manager(const char *word, enum manager *manager, struct error *err)
{
	for (*manager = 0; *manager < MANAGER_COUNT; (*manager)++)
		if (streq(word, forms[*manager]))
			return 0;
	return fail(err, STATUS_USAGE, "cannot export to '%s'; choose link, nmcli or netplan",
		    word);
}

static int compare_to_file(const void *name, const void *file)
{
	return strcmp(name, ((const struct manager_file *)file)->name);
}

/* The files are in the order of their names. */
static bool is_stale(const struct answer *answer, const char *name)
{
	const struct manager_files *files = &answer->files;

	return manager_files_owns(answer->export.manager, name) &&
	       !(files->len &&
		 bsearch(name, files->at, files->len, sizeof(*files->at), compare_to_file));
}

/* A file of an earlier export would keep in force what the policy no longer says. */
static int find_stale(struct answer *answer, struct error *err)
{
	DIR *directory = opendir(answer->directory);

	if (!directory)
		return fail_errno(err, errno, "cannot write to %s", answer->directory);
	for (const struct dirent *entry; (entry = readdir(directory));)
		if (is_stale(answer, entry->d_name))
			vec_push(&answer->removed, xstrdup(entry->d_name));
	closedir(directory);
	return 0;
}

static int store(struct answer *answer, struct error *err)
{
	/* netplan complains of a file that others can read. */
	const mode_t mode = answer->export.manager == MANAGER_NETPLAN ? 0600 : 0644;
	struct VEC(struct replacement) changes = { 0 };
	int result;

	if (find_stale(answer, err))
		return -1;
	vec_for_each(file, &answer->files)
		vec_push(&changes, (struct replacement){ file->name, file->text });
	vec_for_each(name, &answer->removed)
		vec_push(&changes, (struct replacement){ .name = *name });
	/* From here on, the status tells what is in the directory. */
	signals_block();
	signals_bound_output();
	result = replace_files(answer->directory, changes.at, changes.len, mode, err);
	vec_free(&changes);
	return result;
}

/*
 * Joined into one file, several would give their settings to the wrong devices.  The two of one
 * predictable name are harmless: together they match the card once it has been renamed.
 */
static int refuse_joining(const struct answer *answer, const struct output *output,
			  struct error *err)
{
	const size_t harmless = answer->export.units.len == 1 ? 2 : 1;
	struct stat status;

	if (answer->files.len <= harmless || output->format != &format_text ||
	    fstat(fileno(output->stream), &status) || !S_ISREG(status.st_mode))
		return 0;
	return fail(err, STATUS_USAGE,
		    "these are %zu files, which do not work as one; --directory writes each",
		    answer->files.len);
}

static int read_site(struct answer *answer, struct session *machine, struct error *err)
{
	struct site *site = &answer->site;
	AUTO_DEVICES(devices);

	answer->export.site = site;
	if (site_read(site, answer->export.manager, answer->directory, err))
		return -1;
	if (!site->knows_devices || !site->files.len)
		return 0;
	if (session_open(machine, (struct session_options){ 0 }, err) ||
	    session_select(machine, NULL, TOPIC_LINK | TOPIC_DRIVER, &devices, err))
		return -1;
	site_read_devices(site, &devices);
	return 0;
}

static void answer_free(struct answer *answer)
{
	export_free(&answer->export);
	site_free(&answer->site);
	manager_files_free(&answer->files);
	strings_free(&answer->removed);
}

/* Its files are for the next boot, so an export reads the policy with the bits of @any kernel. */
static struct goal in_terms_of(const struct catalog *here, const struct catalog *any,
			       const struct goal *goal)
{
	struct goal translated = { .limits = goal->limits };
	struct error ignored;

	featset_for_each(bit, goal->mask)
		goal_add(&translated, here, any->name[bit],
			 featset_has(goal->value, bit) ? "request-on" : "request-off", &ignored);
	return translated;
}

/* At boot, no network manager would ask whether a setting is safe. */
static int refuse_unsafe(const struct policy *policy, const struct catalog *any, struct error *err)
{
	const struct resolve_options how = { .all_optional = true };
	AUTO_FREE struct section *sections = xcalloc(policy->sections.len, sizeof(*sections));
	struct policy here = { .sections = { .at = sections } };
	CLEANUP(plan_free) struct plan plan = { 0 };
	AUTO_SESSION(machine);
	AUTO_BUF(text);

	if (session_open(&machine, (struct session_options){ 0 }, err))
		return -1;
	vec_for_each(section, &policy->sections) {
		if (section->netns)
			continue;
		sections[here.sections.len] = *section;
		sections[here.sections.len++].goal =
			in_terms_of(&machine.world.catalog, any, &section->goal);
	}
	if (resolve_quietly(&machine, &here, how, &plan, err) ||
	    safety_check(&machine, &here, how, &plan, UNSAFE_TAKE_BACK, err))
		return -1;
	vec_for_each(record, &plan.records) {
		vec_for_each(finding, &(*record)->skipped) {
			finding_word(&text, finding);
			return fail(
				err, STATUS_REFUSED,
				"the policy sets %s on %s, and %s; 'force = yes' exports it anyway",
				finding->feature, finding->dev->name, buf_str(&text));
		}
	}
	return 0;
}

static int run(const struct invocation *inv, struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	CLEANUP(answer_free)
	struct answer answer = { .directory = opt_value(inv, &opt_directory) };
	AUTO_SESSION(session);
	AUTO_SESSION(machine);

	if (choose_manager(inv->operands.at[0], &answer.export.manager, err))
		return -1;
	session.warnings.listener = source_options(inv).listener;
	catalog_of_any_kernel(&session.world.catalog);
	if (source_load_policy(&session, inv, 1, &policy, err) ||
	    sections_require(&policy, inv->operands.len - 1, err) ||
	    refuse_unsafe(&policy, &session.world.catalog, err) ||
	    read_site(&answer, &machine, err) ||
	    export_policy(&answer.export, &policy, &session.world.catalog, err))
		return -1;
	manager_files_write(&answer.export, &answer.files);
	if (!answer.directory && refuse_joining(&answer, &inv->output, err))
		return -1;
	if (answer.directory && !is_refused(&answer) && store(&answer, err))
		return -1;
	if (inv->output.format)
		log_omissions(&answer);
	output_write(&inv->output, &(struct result){ columns, &answer, print, &session });
	return export_is_complete(&answer.export) ? STATUS_OK : STATUS_NO;
}
