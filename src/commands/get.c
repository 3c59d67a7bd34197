// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/source.h"
#include "model/features/feature.h"
#include "model/features/limit.h"
#include "output/device.h"
#include "session/session.h"

static command_fn run;

const struct command cmd_get = {
	.run = run,
	.name = "get",
	.usage = "SELECTOR FEATURE",
	.summary = "Print whether a feature is on, off or mixed",
	.details = "With -q, it prints nothing, and exits 0 only if the feature is on everywhere.\n"
		   "For a limit, such as gso_max_size, it prints the number or mixed.",
	.examples = WORDS("get eth0 uso", "get -q kind:physical rx-gro-list && echo yes"),
	.options = OPTIONS(SOURCE_OPTIONS),
	.min_operands = 2,
	.max_operands = 2,
	.first_operand = WORD_SELECTOR,
	.later_operands = WORD_FEATURE,
};

struct row {
	const struct device *dev;
	bool active;
	uint32_t value; /* of a limit */
};

struct answer {
	const char *value;
	enum limit limit;
	char number[sizeof("4294967295")];
	bool yes; /* what -q tells */
	struct VEC(struct row) rows;
};

static GETTER(get_devices)
{
	static const struct column row_columns[] = {
		{ DEVICE_KEYS(row, dev) },
		{ "active", NULL, FIELD(row, active) },
		{ 0 },
	};
	static const struct column limit_columns[] = {
		{ DEVICE_KEYS(row, dev) },
		{ "value", NULL, FIELD(row, value) },
		{ 0 },
	};

	cell->sheet =
		SHEET_OF(ROW(answer)->limit ? limit_columns : row_columns, &ROW(answer)->rows);
}

static const struct column columns[] = {
	{ "value", NULL, FIELD(answer, value) },
	{ "devices", NULL, CELL_LIST, .get = get_devices },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	fprintf(output->stream, "%s\n", ROW(answer)->value);
}

static int get_feature(struct session *session, const struct invocation *inv, struct answer *answer,
		       struct error *err)
{
	AUTO_DEVICES(devices);
	struct feature feature;
	size_t on = 0;

	if (feature_resolve(&session->world.catalog, inv->operands.at[1], &feature, err))
		return -1;
	if (session_select(session, inv->operands.at[0], 0, &devices, err))
		return -1;
	vec_for_each(dev, &devices) {
		const bool active = featset_overlap((*dev)->features.active, feature.main);

		vec_push(&answer->rows, (struct row){ *dev, .active = active });
		on += active;
	}
	answer->yes = on == devices.len;
	answer->value = on && !answer->yes ? "mixed" : on_off(on);
	return 0;
}

static int get_limit(struct session *session, const struct invocation *inv, struct answer *answer,
		     struct error *err)
{
	AUTO_DEVICES(devices);

	if (session_refuse_pasted(session, "limits", err))
		return -1;
	if (session_select(session, inv->operands.at[0], TOPIC_LINK, &devices, err))
		return -1;
	answer->yes = true;
	vec_for_each(dev, &devices) {
		const uint32_t value = limit_get(&(*dev)->link, answer->limit);

		if (!(limits_present(&(*dev)->link) & BIT(answer->limit)))
			return fail(err, STATUS_REFUSED, "%s has no %s",
				    session->live ? "this kernel" : "the snapshot",
				    limit_name(answer->limit));
		vec_push(&answer->rows, (struct row){ *dev, .value = value });
		answer->yes &= value == answer->rows.at[0].value;
		snprintf(answer->number, sizeof(answer->number), "%u", value);
	}
	answer->value = answer->yes ? answer->number : "mixed";
	return 0;
}

static void answer_free(struct answer *answer)
{
	vec_free(&answer->rows);
}

static int run(const struct invocation *inv, struct error *err)
{
	CLEANUP(answer_free) struct answer answer = { .limit = limit_find(inv->operands.at[1]) };
	AUTO_SESSION(session);

	if (source_open(&session, inv, err))
		return -1;
	if ((answer.limit ? get_limit : get_feature)(&session, inv, &answer, err))
		return -1;
	output_write(&inv->output, &(struct result){ columns, &answer, print, &session });
	if (inv->output.format)
		return STATUS_OK;
	return answer.yes ? session_require_all(&session, err) : STATUS_NO;
}
