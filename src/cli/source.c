// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/source.h"

#include "cli/run.h"
#include "model/features/feature.h"
#include "output/shell_words.h"
#include "output/warnings.h"
#include "session/sections.h"

#define DEVICES_JOINED 8

const struct cli_option opt_skip_unsupported = {
	.name = "skip-unsupported",
	.help = "leave out, and list, what a device cannot do and what -A cannot reach",
};

const struct cli_option opt_exact = {
	.name = "exact",
	.help = "ask the kernel for its hidden masks and rules; needs what trace needs",
};

exact_reader *source_exact_reader;

struct session_options source_options(const struct invocation *inv)
{
	return (struct session_options){
		.netns = opt_value(inv, &opt_netns),
		.everywhere = opt_given(inv, &opt_all_netns),
		.snapshot = opt_value(inv, &opt_from),
		.exact = opt_given(inv, &opt_exact) ? source_exact_reader : NULL,
		.listener = inv->output.format ? warnings_print : NULL,
		.failure = inv->output.unread,
	};
}

int source_open(struct session *session, const struct invocation *inv, struct error *err)
{
	const bool exact = opt_given(inv, &opt_exact);

	if (exact && !opt_given(inv, &opt_from) && !source_exact_reader)
		return helper_run_trace(inv, err);
	if (session_open(session, source_options(inv), err))
		return -1;
	if (session->exact)
		return session_fetch(session, NULL, 0, err);
	if (exact && !session->world.exact)
		return fail(err, STATUS_USAGE, "the snapshot was taken without --exact");
	return 0;
}

static bool names_only_devices(struct session *session, const char *word)
{
	AUTO_DEVICES(devices);
	struct feature feature;
	struct error ignored;

	return !limit_find(word) &&
	       feature_resolve_portably(&session->world.catalog, word, &feature, &ignored) &&
	       !session_select(session, word, 0, &devices, &ignored);
}

int source_hint_at_selector(struct session *session, const struct invocation *inv,
			    struct error *err)
{
	AUTO_BUF(selector);
	AUTO_BUF(quoted);
	size_t count = 1;

	while (count < inv->operands.len && count <= DEVICES_JOINED &&
	       names_only_devices(session, inv->operands.at[count]))
		count++;
	if (count == 1)
		return -1;
	for (size_t i = 0; i < count && i < DEVICES_JOINED; i++)
		buf_join(&selector, ",", inv->operands.at[i]);
	shell_words_add(&quoted, buf_str(&selector));
	return fail(err, STATUS_USAGE,
		    "'%.80s' belongs in the selector, which joins devices with commas:%.200s%s",
		    inv->operands.at[1], buf_str(&quoted), count > DEVICES_JOINED ? ",..." : "");
}

/* Elsewhere, a setting that the source lacks is one that its kernel lacks, and so is off. */
static int check_is_listed(const struct world *world, const struct goal *goal, struct error *err)
{
	const struct catalog *catalog = &world->catalog;
	struct feature feature;

	if (goal->limits.mask)
		return fail(err, STATUS_USAGE, "the output of ethtool -k does not list limits");
	if (!world->pasted.excerpt)
		return 0;
	featset_for_each(bit, goal->mask)
		if (feature_resolve(catalog, catalog->name[bit], &feature, err))
			return -1;
	for (const struct feature_label *label = feature_labels; label->label; label++)
		if (label->group != NO_GROUP && goal->group[label->group].demand != DEMAND_NONE &&
		    feature_resolve(catalog, label->label, &feature, err))
			return -1;
	return 0;
}

int source_load_policy(struct session *session, const struct invocation *inv, size_t first,
		       struct policy *policy, struct error *err)
{
	const size_t count = inv->operands.len - first;

	if (sections_load(session, count ? &inv->operands.at[first] : NULL, count, policy, err))
		return -1;
	vec_for_each(section, &policy->sections) {
		section->skip_unsupported |= opt_given(inv, &opt_skip_unsupported);
		if (session->world.catalog.pasted &&
		    check_is_listed(&session->world, &section->goal, err))
			return fail_prefix(err, "%s:%u", section->file, section->line);
	}
	return 0;
}
