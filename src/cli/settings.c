// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/settings.h"

#include "base/text.h"
#include "change/safety.h"
#include "change/transaction.h"
#include "model/features/fix.h"
#include "output/shell_words.h"

struct strings settings_split(const struct invocation *inv)
{
	struct strings settings = { 0 };

	for (size_t i = 1; i < inv->operands.len; i++) {
		const char *word = inv->operands.at[i], *equals = strchr(word, '=');

		vec_push(&settings, xstrndup(word, strcspn(word, "=")));
		vec_push(&settings,
			 xstrdup(equals ? equals + 1 : invocation_operand(inv, ++i, "")));
	}
	return settings;
}

int settings_to_goal(const struct strings *settings, const struct catalog *catalog,
		     struct goal *goal, struct error *err)
{
	struct error ignored;
	bool value;

	*goal = (struct goal){ 0 };
	if (settings->len && word_parse_bool(settings->at[0], &value))
		return fail(
			err, STATUS_USAGE,
			"a selector must come before the first feature, as in 'set eth0 gro on'");
	if (settings->len && !limit_goal_add(&(struct limit_goal){ 0 }, LIMIT_GSO_MAX_SIZE,
					     settings->at[0], &ignored))
		return fail(
			err, STATUS_USAGE,
			"a selector must come before the first limit, as in 'set eth0 gso_max_segs 64'");
	for (size_t i = 0; i + 1 < settings->len; i += 2)
		if (goal_add(goal, catalog, settings->at[i], settings->at[i + 1], err))
			return -1;
	return 0;
}

/* The refused command, amended. */
struct variant {
	struct section section;
	struct strings settings;
	const struct fix_steps *precautions; /* if set, commands for these come first */
	bool amended;
};

static struct featset missed_on(const struct record *record)
{
	struct featset bits = { 0 };

	vec_for_each(miss, &record->misses)
		if (miss->on)
			featset_put(&bits, miss->bit, true);
	return bits;
}

/* Adds what the unmet features depend on, unless the user asked otherwise of that very feature. */
static void add_prerequisites(struct variant *variant, const struct plan *refused)
{
	struct featset mentioned = variant->section.goal.mask;
	AUTO_FIX_MEMO(memo);

	vec_for_each(each, &refused->records) {
		const struct record *record = *each;
		CLEANUP(fix_search_free)
		struct fix_search fix = fix_search_for(record->dev, missed_on(record));
		CLEANUP(fix_steps_free) struct fix_steps steps = { 0 };

		if (!record->misses.len || fix_memo_recall(&memo, record->dev, &steps))
			continue;
		vec_for_each(miss, &record->misses)
			if (!miss->limit)
				fix_search_turn(&fix, record->dev, miss->bit, miss->on);
		steps = fix_search_take_steps(&fix);
		fix_search_free(&fix);
		fix_memo_keep(&memo, record->dev, &steps);
		vec_for_each(step, &steps) {
			if (featset_has(mentioned, step->bit))
				continue;
			featset_put(&mentioned, step->bit, true);
			vec_push(&variant->settings,
				 xstrdup(device_catalog(step->dev)->name[step->bit]));
			vec_push(&variant->settings, xstrdup(on_off(step->on)));
			variant->amended = true;
		}
	}
}

/* The features that the words at @setting turn on. */
static struct featset turned_on(const struct catalog *catalog, char *const setting[2])
{
	struct feature feature;
	struct error ignored;
	bool on;

	if (feature_resolve(catalog, setting[0], &feature, &ignored) ||
	    !word_parse_bool(setting[1], &on) || !on)
		return (struct featset){ 0 };
	return feature.members;
}

static void replace_word(struct variant *variant, size_t at, const char *word)
{
	free(variant->settings.at[at]);
	variant->settings.at[at] = xstrdup(word);
	variant->amended = true;
}

/* What a tap's owner has yet to enable can still be wished for. */
static void turn_into_wishes(struct variant *variant, const struct catalog *catalog,
			     const struct plan *refused)
{
	struct featset awaited = { 0 };

	vec_for_each(record, &refused->records)
		for (size_t i = 0; i < (*record)->unmet.len; i++)
			if ((*record)->unmet.at[i].reason == REASON_OWNER)
				featset_put(&awaited, (*record)->misses.at[i].bit, true);
	for (size_t i = 0; i + 1 < variant->settings.len; i += 2)
		if (featset_overlap(turned_on(catalog, &variant->settings.at[i]), awaited))
			replace_word(variant, i + 1, "request-on");
}

/* The other mode merges the same datagrams, and builds no lists. */
static void avoid_lists(struct variant *variant, const struct catalog *catalog)
{
	for (size_t i = 0; i + 1 < variant->settings.len; i += 2)
		if (known_of(catalog, turned_on(catalog, &variant->settings.at[i])) == F(GRO_LIST))
			replace_word(variant, i, known_name(K_GRO_FORWARDING));
}

/* They would outlast a temporary change. */
static void add_precautions(struct variant *variant, const struct invocation *inv,
			    const struct plan *refused)
{
	if (inv->child_argv || opt_given(inv, &opt_revert_after))
		return;
	vec_for_each(record, &refused->records)
		vec_for_each(finding, &(*record)->unmet)
			if (finding->hazard.fault && finding->fix.len)
				variant->precautions = &finding->fix;
	variant->amended |= variant->precautions != NULL;
}

static bool leaves_something(const struct plan *plan)
{
	vec_for_each(record, &plan->records)
		if (featset_overlap((*record)->goal.mask, (*record)->dev->features.hw) ||
		    (*record)->goal.limits.mask)
			return true;
	return false;
}

/* Whether @plan goes against the installed policy in anything that the user has not @asked for. */
static bool oversteps(struct review *review, const struct plan *plan, const struct goal *asked)
{
	CLEANUP(fix_steps_free) struct fix_steps steps = safety_list_changes(plan);
	const struct intent intent = review_intent(review);

	vec_keep_if(step, &steps, !step->limit && !featset_has(asked->mask, step->bit));
	return intent_find_breach(&intent, &steps);
}

static bool would_work(struct review *review, struct variant *variant, const struct goal *asked)
{
	struct session *session = review->search.session;
	const struct section *section = &variant->section;
	const struct policy policy = { .sections = { &variant->section, .len = 1 } };
	CLEANUP(selection_free) struct selection selection = { 0 };
	CLEANUP(transaction_free) struct transaction tx = { 0 };
	CLEANUP(model_backend_free) struct model_backend model = model_backend_new();
	struct error ignored;

	if (selector_pick(&section->selector, &session->world, NULL, true, &selection, &ignored))
		return false;
	vec_for_each(dev, &selection.devices)
		if (plan_section(&tx.plan, section, *dev, &ignored))
			return false;
	if (oversteps(review, &tx.plan, asked))
		return false;
	if (!variant->precautions && safety_check(session, &policy, (struct resolve_options){ 0 },
						  &tx.plan, UNSAFE_REFUSE, &ignored))
		return false;
	return !transaction_run(&tx, &model.backend, &ignored) && leaves_something(&tx.plan);
}

static char *spell(const struct invocation *inv, const struct variant *variant)
{
	AUTO_STRINGS(first);
	AUTO_BUF(command);

	if (variant->precautions)
		shell_words_of_steps(variant->precautions, &first);
	vec_for_each(earlier, &first)
		buf_printf(&command, "%s && ", *earlier);
	buf_puts(&command, "gsoctl");
	if (opt_given(inv, &opt_all_netns))
		buf_puts(&command, " -A");
	if (opt_given(inv, &opt_netns)) {
		buf_puts(&command, " -n");
		shell_words_add(&command, opt_value(inv, &opt_netns));
	}
	buf_puts(&command, " set");
	shell_words_add(&command, inv->operands.at[0]);
	vec_for_each(word, &variant->settings)
		shell_words_add(&command, *word);
	buf_printf(&command, "%s%s%s", variant->section.stack ? " --stack" : "",
		   variant->section.skip_unsupported ? " --skip-unsupported" : "",
		   variant->section.force ? " --force" : "");
	/* Whoever asked for a way back must not be handed a command without one. */
	vec_for_each(given, &inv->options)
		if (given->option == &opt_revert_after)
			buf_printf(&command, " --revert-after %s", given->value);
	if (inv->child_argv)
		buf_puts(&command, " --");
	for (char **word = inv->child_argv; word && *word; word++) {
		if (!text_is_printable(*word))
			return NULL;
		buf_puts(&command, " ");
		text_shell_quote(&command, *word);
	}
	return buf_take(&command);
}

enum amendment {
	ADD_PREREQUISITES = BIT(0),
	ADD_STACK = BIT(1),
	ADD_WISHES = BIT(2),
	ADD_SKIPPING = BIT(3),
	AVOID_LISTS = BIT(4),
	ADD_PRECAUTIONS = BIT(5),
};

static char *try_variant(struct review *review, const struct invocation *inv,
			 const struct section *section, const struct plan *refused,
			 unsigned int amendments)
{
	const struct catalog *catalog = &review->search.session->world.catalog;
	struct variant variant = { *section, .settings = settings_split(inv) };
	char *command = NULL;
	struct error ignored;

	if (amendments & ADD_PREREQUISITES)
		add_prerequisites(&variant, refused);
	if (amendments & ADD_WISHES)
		turn_into_wishes(&variant, catalog, refused);
	if (amendments & AVOID_LISTS)
		avoid_lists(&variant, catalog);
	if (amendments & ADD_PRECAUTIONS)
		add_precautions(&variant, inv, refused);
	if ((amendments & ADD_STACK) && !section->stack)
		variant.amended = variant.section.stack = true;
	if ((amendments & ADD_SKIPPING) && !section->skip_unsupported)
		variant.amended = variant.section.skip_unsupported = true;
	variant.section.goal = (struct goal){ 0 };
	if (variant.amended &&
	    !settings_to_goal(&variant.settings, catalog, &variant.section.goal, &ignored) &&
	    would_work(review, &variant, &section->goal))
		command = spell(inv, &variant);
	strings_free(&variant.settings);
	return command;
}

static bool has_unmet(const struct plan *refused, enum finding_detail detail)
{
	vec_for_each(record, &refused->records)
		vec_for_each(finding, &(*record)->unmet)
			if (finding->detail == detail)
				return true;
	return false;
}

char *retry_hint_find(struct review *review, const struct invocation *inv,
		      const struct section *section, const struct plan *refused)
{
	/* Those that give the user what was asked for come first. */
	static const unsigned int attempts[] = {
		ADD_PREREQUISITES, ADD_STACK,	 ADD_PREREQUISITES | ADD_STACK,
		ADD_WISHES,	   ADD_SKIPPING,
	};
	struct session *session = review->search.session;
	AUTO_DEVICES(tunnels);
	struct error ignored;
	char *command = NULL;

	/* The model knows nothing of these, so it would pass any variant. */
	if (has_unmet(refused, DETAIL_DETACHED) || has_unmet(refused, DETAIL_REQUEST_NOT_KEPT))
		return NULL;
	if (has_unmet(refused, DETAIL_HAZARD))
		return try_variant(review, inv, section, refused, AVOID_LISTS)
			       ?: try_variant(review, inv, section, refused, ADD_PRECAUTIONS);
	/* --stack would go on through tunnels, where the refused command had no need to look. */
	vec_for_each(dev, &session->world.devices)
		if ((*dev)->kind->ops->has_underlay && !section->stack)
			vec_push(&tunnels, *dev);
	if (tunnels.len && session_fetch(session, &tunnels, TOPIC_UNDERLAYS, &ignored))
		return NULL;
	for (size_t i = 0; !command && i < ARRAY_SIZE(attempts); i++)
		command = try_variant(review, inv, section, refused, attempts[i]);
	return command;
}
