// SPDX-License-Identifier: GPL-2.0-or-later
#include "change/lease.h"
#include "cli/source.h"
#include "formats/policy.h"
#include "model/features/stack_targets.h"
#include "session/survey.h"

static command_fn run;

const struct command cmd_save = {
	.run = run,
	.name = "save",
	.usage = "[SELECTOR]",
	.summary = "Print a policy that restores today's requests",
	.details =
		"Under -A, each section names its namespace. apply follows a device that has been renamed since, and restores the others if one has gone.",
	.examples = WORDS("save > before.conf", "save kind:physical"),
	.options = OPTIONS(SOURCE_OPTIONS),
	.max_operands = 1,
	.first_operand = WORD_SELECTOR,
};

static void warn_temporary(struct session *session, const struct device *dev, const char *setting)
{
	warnings_add(&session->warnings,
		     (struct warning){ WARNING_TEMPORARY, setting, .dev = dev });
}

/* What a temporary change has altered is saved as it will be afterwards. */
static void look_past_leases(struct session *session, const struct devices *devices)
{
	AUTO_LEASE_READER(reader, &session->host);

	vec_for_each(each, devices) {
		struct device *dev = *each;
		const struct lease lease = lease_read(&reader, dev);
		struct featset *wanted = &dev->features.wanted;

		if (lease.untold)
			warn_temporary(session, NULL, NULL);
		featset_for_each(bit, featset_and(lease.held, featset_xor(*wanted, lease.lasting)))
			warn_temporary(session, dev, device_catalog(dev)->name[bit]);
		limit_for_each(limit, lease.held_limits)
			if (limit_get(&dev->link, limit) != lease.lasting_limits.of[limit])
				warn_temporary(session, dev, limit_name(limit));
		limits_put(&dev->link, &lease.lasting_limits, lease.held_limits);
		*wanted = featset_blend(*wanted, lease.lasting, lease.held);
	}
}

/* Once such a name had gone, the bare number would mean a process. */
static void spell_out_numbers(struct world *world)
{
	vec_for_each(each, &world->namespaces) {
		struct netns *ns = *each;
		char *name = ns->name;

		if (!name || !netns_name_is_pid(name) || netns_name_is_fleeting(name))
			continue;
		ns->name = netns_path(name);
		free(name);
	}
}

/* By device id: those that are part of a hazard, whose state apply would refuse to restore. */
static bool *find_unsafe(const struct world *world, const struct hazards *hazards)
{
	bool *is_unsafe = xcalloc(world->devices.len, sizeof(*is_unsafe));
	AUTO_DEVICES(stack);

	vec_for_each(hazard, hazards) {
		stack_targets_list(hazard->dev, NULL, &stack);
		vec_push(&stack, hazard->at);
		vec_for_each(dev, &stack)
			is_unsafe[(*dev)->id] = true;
	}
	return is_unsafe;
}

struct answer {
	struct devices devices;
	bool name_namespaces;
	const bool *forced;
};

static void print(const void *row, const struct output *output)
{
	const struct answer *answer = row;

	policy_write(output->stream, &answer->devices, answer->name_namespaces, answer->forced);
}

static GETTER(get_policy)
{
	FILE *memory = open_memstream(&cell->own.data, &cell->own.len);

	if (!memory)
		fatal_out_of_memory();
	print(row, &(struct output){ .stream = memory });
	if (ferror(memory) | fclose(memory))
		fatal_out_of_memory();
}

static const struct column columns[] = {
	{ "policy", NULL, CELL_TEXT, .get = get_policy },
	{ 0 },
};

static int run(const struct invocation *inv, struct error *err)
{
	const bool everywhere = opt_given(inv, &opt_all_netns);
	const topic_set needed = TOPIC_LINK | (everywhere ? TOPIC_IDENTITY : 0);
	AUTO_SESSION(session);
	AUTO_DEVICES(devices);
	CLEANUP(hazards_free) struct hazards hazards = { 0 };
	AUTO_FREE bool *forced = NULL;

	if (source_open(&session, inv, err))
		return -1;
	if (session_select(&session, invocation_operand(inv, 0, NULL), needed, &devices, err))
		return -1;
	if (hazard_search_around(&session, &devices, &hazards, err))
		return -1;
	forced = find_unsafe(&session.world, &hazards);
	if (session.live) {
		look_past_leases(&session, &devices);
		spell_out_numbers(&session.world);
	}
	output_write(&inv->output,
		     &(struct result){ columns, &(struct answer){ devices, everywhere, forced },
				       print, &session });
	return STATUS_OK;
}
