// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/export.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/signals.h"
#include "change/safety.h"
#include "cli/source.h"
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

static int choose_manager(const char *word, enum manager *manager, struct error *err)
{
	for (*manager = 0; *manager < MANAGER_COUNT; (*manager)++)
		if (streq(word, forms[*manager]))
			return 0;
	return fail(err, STATUS_USAGE, "cannot export to '%s'; choose link, nmcli or netplan",
		    word);
}

static bool is_stale(const struct export_answer *answer, const char *name)
{
	if (!manager_files_owns(answer->export.manager, name))
		return false;
	vec_for_each(file, &answer->files)
		if (streq(file->name, name))
			return false;
	return true;
}

/* A file of an earlier export would keep in force what the policy no longer says. */
static int find_stale(struct export_answer *answer, struct error *err)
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

static int store(struct export_answer *answer, struct error *err)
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
static int refuse_joining(const struct export_answer *answer, const struct output *output,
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

static int read_site(struct export_answer *answer, struct session *machine, struct error *err)
{
	struct site *site = &answer->site;
	AUTO_DEVICES(devices);

	answer->export.site = site;
	if (site_read(site, answer->export.manager, answer->directory, err))
		return -1;
	if (!site->knows_devices || !site->files.len)
		return 0;
	if (session_open(machine, (struct session_options){ 0 }, err) ||
	    session_select(machine, NULL, NEED_LINK | NEED_DRIVER, &devices, err))
		return -1;
	site_read_devices(site, &devices);
	return 0;
}

static void answer_free(struct export_answer *answer)
{
	export_free(&answer->export);
	site_free(&answer->site);
	manager_files_free(&answer->files);
	strings_free(&answer->removed);
}

/* The files are for the next boot, so the policy is not read by the running kernel's features. */
/* An export's policy is read with the names of any kernel, whose bits are not this one's. */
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
	struct export_answer answer = { .directory = opt_value(inv, &opt_directory) };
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
	if (answer.directory && !export_is_refused(&answer) && store(&answer, err))
		return -1;
	if (inv->output.format)
		export_log_omissions(&answer);
	output_write(&inv->output,
		     &(struct result){ export_columns, &answer, export_print, &session });
	return export_is_complete(&answer.export) ? STATUS_OK : STATUS_NO;
}
