// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/review.h"
#include "cli/source.h"
#include "model/advice/fix.h"
#include "model/faults/fault.h"
#include "model/features/finding.h"
#include "output/device.h"
#include "output/finding.h"
#include "output/shell_words.h"
#include "session/session.h"

#define DEVICES_NAMED 4

static command_fn run;

const struct command cmd_explain = {
	.run = run,
	.name = "explain",
	.usage = "SELECTOR [FEATURE...]",
	.summary = "Say why a feature is in its state, and what would change it",
	.details =
		"With no FEATURE, it lists the surprises: requested but inactive, active but useless,\n"
		"or known to lose packets or to crash this kernel.\n"
		"A FEATURE may be a limit; one that is higher than a limit below it is a surprise.",
	.examples = WORDS("explain all", "explain bond0 uso rx-gro-list"),
	.options = OPTIONS(&opt_exact, SOURCE_OPTIONS),
	.min_operands = 1,
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_FEATURE,
};

struct inquiry {
	struct featset features;
	limit_set limits;
	bool ufo; /* a group with no members has no bit to ask about */
};

struct device_row {
	const struct device *dev;
	struct findings findings;
};

struct answer {
	struct VEC(struct device_row) devices;
	struct surprises_told told;
	bool surprises;
};

static struct findings find(const struct inquiry *question, struct device *dev,
			    struct fix_memo *memo)
{
	const struct miss ufo = { .bit = NO_FEATURE, .group = GROUP_UFO };
	struct findings findings = { 0 };

	featset_for_each(bit, question->features)
		vec_push(&findings, finding_of_feature(dev, bit, memo));
	if (question->ufo)
		vec_push(&findings, finding_of_miss(dev, &ufo, NULL));
	limit_for_each(limit, question->limits)
		vec_push(&findings, limit_finding_of(dev, limit));
	if (standby_master(dev))
		vec_for_each(finding, &findings)
			finding_seek_able_port(finding, standby_master(dev));
	return findings;
}

static void answer_free(struct answer *answer)
{
	vec_for_each(row, &answer->devices)
		findings_free(&row->findings);
	vec_free(&answer->devices);
	surprises_forget(&answer->told);
}

static const struct column device_columns[] = {
	{ DEVICE_KEYS(device_row, dev) },
	{ "findings", NULL, LIST(device_row, findings, finding_columns) },
	{ 0 },
};

static const struct column columns[] = {
	{ "devices", NULL, LIST(answer, devices, device_columns) },
	{ 0 },
};

/* The features of its own device are named, and of the others only the devices. */
static void word_echoes(struct buf *out, const struct finding *finding)
{
	const struct device *last = finding->dev;
	size_t devices = 0;

	vec_for_each(echo, &finding->also) {
		if (echo->dev == finding->dev)
			buf_join(out, ", ", echo->feature);
		if (echo->dev == last)
			continue;
		last = echo->dev;
		if (!devices)
			buf_join(out, ", and ", "features of ");
		if (devices < DEVICES_NAMED)
			buf_printf(out, "%s%s", devices ? ", " : "", device_label(last).text);
		devices++;
	}
	if (devices > DEVICES_NAMED)
		buf_printf(out, " and %zu more", devices - DEVICES_NAMED);
}

/* It stands for the @repeats findings after it too. */
static void print_finding(const struct finding *finding, size_t repeats,
			  const struct output *output)
{
	const bool settled =
		finding->reason == REASON_AS_REQUESTED || finding->reason == REASON_FIXED;
	AUTO_STRINGS(fix);
	AUTO_BUF(sentence);
	AUTO_BUF(others);

	finding_word_sentence(&sentence, finding);
	output_line(output, "%s", buf_str(&sentence));
	if (finding->able) {
		buf_clear(&sentence);
		device_word_inability(&sentence, finding->dev, finding->able);
		output_line(output, "  %s", buf_str(&sentence));
	}
	word_echoes(&others, finding);
	for (size_t i = 1; i <= repeats; i++)
		buf_join(&others, ", ", finding[i].feature);
	if (others.len)
		output_line(output, "  same cause: %s", buf_str(&others));
	shell_words_of_steps(&finding->fix, &fix);
	vec_for_each(command, &fix)
		output_command(output, "  %s: %s", settled ? "to change it" : "fix", *command);
}

/* Whether all that is known is that the driver, or the owner, withholds it. */
static bool is_withheld(const struct finding *finding)
{
	return !finding->fix.len &&
	       (finding->detail == DETAIL_OWNER || finding->detail == DETAIL_DRIVER);
}

static size_t count_repeats(const struct findings *findings, size_t first)
{
	size_t next = first + 1;

	while (next < findings->len && is_withheld(&findings->at[first]) &&
	       is_withheld(&findings->at[next]) &&
	       findings->at[next].detail == findings->at[first].detail)
		next++;
	return next - first - 1;
}

static void print(const void *row, const struct output *output)
{
	bool any = false;

	vec_for_each(device, &ROW(answer)->devices) {
		for (size_t i = 0, repeats; i < device->findings.len; i += 1 + repeats) {
			repeats = ROW(answer)->surprises ? count_repeats(&device->findings, i) : 0;
			print_finding(&device->findings.at[i], repeats, output);
		}
		any |= device->findings.len;
	}
	if (!any)
		output_line(output, "no surprises");
}

/* Only a list of all devices shows those above one, and they can keep nothing off but LRO. */
static bool uppers_matter(const struct world *world, const struct inquiry *question)
{
	const int lro = world->catalog.bit[K_LRO];

	vec_for_each(dev, &world->devices) {
		const struct feature_state *state = &(*dev)->features;

		if (featset_has(featset_without(state->hw, state->active), lro) &&
		    featset_has(featset_or(state->wanted, question->features), lro))
			return true;
	}
	return false;
}

/* For a feature that a port lacks, the other ports of its bond or team are worth a look. */
static int fetch_other_ports(struct session *session, const struct inquiry *question,
			     const struct devices *devices, struct error *err)
{
	AUTO_DEVICES(masters);

	vec_for_each(dev, devices) {
		const struct featset lacking =
			featset_without(question->features, (*dev)->features.hw);

		if (standby_master(*dev) && featset_any(lacking))
			vec_push(&masters, netns_find_ifindex((*dev)->netns, (*dev)->link.master));
	}
	return masters.len ? session_fetch(session, &masters, TOPIC_STACK, err) : 0;
}

/* In place of the plain finding about that setting; or, among surprises, in any case. */
static void add_hazard(struct answer *answer, struct device_row *const *rows,
		       const struct hazard *hazard)
{
	struct finding finding = hazard_finding(hazard);
	struct device_row *row =
		rows[finding.dev->id] ?: rows[hazard->dev->id] ?: rows[hazard->at->id];
	bool is_asked = answer->surprises && row;

	for (size_t i = 0; row && !is_asked && i < row->findings.len; i++) {
		struct finding *plain = &row->findings.at[i];

		is_asked = streq(plain->feature, finding.feature);
		if (!is_asked || plain->hazard.fault || plain->dev != finding.dev)
			continue;
		fix_steps_free(&plain->fix);
		*plain = finding;
		return;
	}
	if (is_asked)
		vec_push(&row->findings, finding);
	else
		fix_steps_free(&finding.fix);
}

static int add_hazards(struct answer *answer, struct session *session,
		       const struct devices *devices, struct error *err)
{
	CLEANUP(hazards_free) struct hazards hazards = { 0 };
	AUTO_FREE struct device_row **rows = NULL; /* by device id */

	if (hazard_search_around(session, devices, &hazards, err))
		return -1;
	rows = xcalloc(session->world.devices.len, sizeof(struct device_row *));
	vec_for_each(row, &answer->devices)
		rows[row->dev->id] = row;
	vec_for_each(hazard, &hazards)
		add_hazard(answer, rows, hazard);
	return 0;
}

static bool has_unmet_request(const struct feature_state *state)
{
	return featset_overlap(featset_xor(state->wanted, state->active), state->hw);
}

static int run(const struct invocation *inv, struct error *err)
{
	struct inquiry question = { 0 };
	CLEANUP(answer_free) struct answer answer = { .surprises = inv->operands.len == 1 };
	AUTO_SESSION(session);
	AUTO_REVIEW(review, &session);
	AUTO_FIX_MEMO(memo);
	AUTO_DEVICES(devices);

	if (source_open(&session, inv, err))
		return -1;
	for (size_t i = 1; i < inv->operands.len; i++) {
		const enum limit limit = limit_find(inv->operands.at[i]);
		struct feature feature;

		if (limit && session_refuse_pasted(&session, "limits", err))
			return -1;
		if (limit) {
			question.limits |= BIT(limit);
			continue;
		}
		if (feature_resolve(&session.world.catalog, inv->operands.at[i], &feature, err))
			return source_hint_at_selector(&session, inv, err);
		question.features = featset_or(question.features, feature.members);
		question.ufo |= feature.group == GROUP_UFO;
	}
	if (session_select(&session, inv->operands.at[0], TOPIC_TREE, &devices, err))
		return -1;
	if (uppers_matter(&session.world, &question) &&
	    session_fetch(&session, &devices, TOPIC_TREE | TOPIC_ALL_DEVICES, err))
		return -1;
	if (fetch_other_ports(&session, &question, &devices, err))
		return -1;
	vec_for_each(dev, &devices)
		if (has_unmet_request(&(*dev)->features) && session_refuse_excerpt(&session, err))
			return -1;
	vec_for_each(dev, &devices) {
		const struct findings findings = answer.surprises
							 ? surprises_find(*dev, &answer.told, &memo)
							 : find(&question, *dev, &memo);

		vec_push(&answer.devices, (struct device_row){ *dev, findings });
		warnings_add_partly_off(
			&session.warnings, *dev,
			leftovers_among(*dev, question.features, question.features));
	}
	if (add_hazards(&answer, &session, &devices, err))
		return -1;
	vec_for_each(row, &answer.devices)
		if (review_findings(&review, &row->findings, err))
			return -1;
	output_write(&inv->output, &(struct result){ columns, &answer, print, &session });
	return STATUS_OK;
}
