// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/resolve.h"
#include "change/transaction.h"
#include "cli/source.h"
#include "formats/policy.h"
#include "output/device.h"
#include "output/metrics.h"
#include "session/sections.h"

static command_fn run;

const struct command cmd_check = {
	.run = run,
	.name = "check",
	.usage = "[FILE...]",
	.summary = "List where devices depart from a policy, and exit 1 if they do",
	.details = "With no FILE, it reads " POLICY_DIRECTORY
		   "/*.conf; '-' is stdin. With no policy it exits 2. See gsoctl.conf(5).",
	.examples = WORDS("check", "check -q before.conf || echo drifted"),
	.options = OPTIONS(&opt_skip_unsupported, &opt_if_policy, METRICS_OPTIONS, SOURCE_OPTIONS),
	.max_operands = ANY_NUMBER,
	.first_operand = WORD_FILE,
	.later_operands = WORD_FILE,
};

struct drift {
	const char *feature, *policy;
	int bit;
	bool active, requested, fixed;
};

struct limit_drift {
	const struct link *link;
	enum limit limit;
	const char *name;
	uint32_t policy;
};

struct device_row {
	const struct device *dev;
	struct VEC(struct drift) drift;
	struct VEC(struct limit_drift) limit_drift;
};

struct answer {
	bool ok, has_policy;
	struct VEC(struct device_row) devices;
};

static const char *expected(const struct record *record, const struct miss *miss)
{
	if (miss->wish_only && !featset_has(record->goal.exact, miss->bit))
		return miss->on ? "request-on" : "request-off";
	return on_off(miss->on);
}

static struct device_row row_of(const struct record *record)
{
	const struct device *dev = record->dev;
	struct device_row row = { .dev = dev };

	vec_for_each(miss, &record->misses) {
		if (miss->limit) {
			vec_push(&row.limit_drift,
				 (struct limit_drift){ &dev->link, miss->limit,
						       limit_name(miss->limit), miss->value });
			continue;
		}
		vec_push(&row.drift,
			 (struct drift){
				 .feature = miss_feature(device_catalog(dev), miss),
				 .policy = expected(record, miss),
				 .bit = miss->bit,
				 .active = featset_has(dev->features.active, miss->bit),
				 .requested = featset_has(dev->features.wanted, miss->bit),
				 .fixed = !featset_has(dev->features.hw, miss->bit),
			 });
	}
	return row;
}

static void answer_free(struct answer *answer)
{
	vec_for_each(row, &answer->devices) {
		vec_free(&row->drift);
		vec_free(&row->limit_drift);
	}
	vec_free(&answer->devices);
}

static const struct column drift_columns[] = {
	{ "feature", NULL, FIELD(drift, feature) }, { "policy", NULL, FIELD(drift, policy) },
	{ "active", NULL, FIELD(drift, active) },   { "requested", NULL, FIELD(drift, requested) },
	{ "fixed", NULL, FIELD(drift, fixed) },	    { 0 },
};

static GETTER(get_value)
{
	limits_fill_cell(cell, ROW(limit_drift)->link, ROW(limit_drift)->limit);
}

static const struct column limit_drift_columns[] = {
	{ "limit", NULL, FIELD(limit_drift, name) },
	{ "policy", NULL, FIELD(limit_drift, policy) },
	{ "value", NULL, CELL_UINT, .get = get_value },
	{ 0 },
};

static const struct column device_columns[] = {
	{ DEVICE_KEYS(device_row, dev) },
	{ "drift", NULL, LIST(device_row, drift, drift_columns) },
	{ "limit_drift", NULL, LIST(device_row, limit_drift, limit_drift_columns) },
	{ 0 },
};

static const struct column columns[] = {
	{ "ok", NULL, FIELD(answer, ok) },
	{ "devices", NULL, LIST(answer, devices, device_columns) },
	{ 0 },
};

static void print(const void *row, const struct output *output)
{
	enum tone tone;

	vec_for_each(device, &ROW(answer)->devices) {
		vec_for_each(drift, &device->drift)
			output_line(output, "%s: %s is %s; the policy says %s",
				    device_label(device->dev).text, drift->feature,
				    device_state_text(device->dev, featset_of(drift->bit), &tone),
				    drift->policy);
		vec_for_each(drift, &device->limit_drift)
			if (limits_present(drift->link) & BIT(drift->limit))
				output_line(output, "%s: %s is %u; the policy says %u",
					    device_label(device->dev).text, drift->name,
					    limit_get(drift->link, drift->limit), drift->policy);
			else
				output_line(output, "%s: this kernel has no %s; the policy says %u",
					    device_label(device->dev).text, drift->name,
					    drift->policy);
	}
}

static void add_drift(struct metrics *metrics, const struct device *dev, const char *setting)
{
	const struct label netns = netns_metric_label(dev->netns);

	metrics_add(
		metrics,
		LABELS({ "netns", netns.text }, { "device", dev->name }, { "setting", setting }),
		1);
}

static int publish(const struct answer *answer, const struct output *output, struct error *err)
{
	AUTO_METRICS(metrics);

	if (answer->has_policy)
		metrics_single(&metrics, "check_ok", "Whether every device meets the policy.",
			       answer->ok);
	metrics_single(&metrics, "check_devices", "The devices that the policy is about.",
		       answer->devices.len);
	metrics_family(&metrics, "check_drift", "A feature or limit that departs from the policy.");
	vec_for_each(device, &answer->devices) {
		vec_for_each(drift, &device->drift)
			add_drift(&metrics, device->dev, drift->feature);
		vec_for_each(drift, &device->limit_drift)
			add_drift(&metrics, device->dev, drift->name);
	}
	metrics_timestamp(&metrics, "check_timestamp_seconds");
	return metrics_publish(&metrics, output, err);
}

static int run(const struct invocation *inv, struct error *err)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	CLEANUP(answer_free) struct answer answer = { 0 };
	AUTO_SESSION(session);
	CLEANUP(plan_free) struct plan plan = { 0 };

	if (source_open(&session, inv, err))
		return -1;
	if (source_load_policy(&session, inv, 0, &policy, err))
		return -1;
	answer.has_policy = !sections_require(&policy, inv->operands.len, err);
	if (!answer.has_policy && !opt_given(inv, &opt_if_policy)) {
		/* The file may still say that all is well with a policy that has been removed. */
		if (inv->output.file)
			publish(&answer, &inv->output, err);
		return -1;
	}
	if (resolve_policy(&session, &policy, (struct resolve_options){ 0 }, &plan, err))
		return -1;
	answer.ok = !drift_find(&plan) && !sections_lack_device(&session);
	vec_for_each(dev, &plan.devices) {
		const struct record *record = plan_record(&plan, *dev);

		if (record->target && !(*dev)->gone)
			vec_push(&answer.devices, row_of(record));
	}
	if (output_is_metrics(&inv->output))
		return publish(&answer, &inv->output, err);
	output_write(&inv->output, &(struct result){ columns, &answer, print, &session });
	return answer.ok ? STATUS_OK : STATUS_NO;
}
