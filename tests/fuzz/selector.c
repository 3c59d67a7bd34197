// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is a selector, and also the name of a device that a policy must be able to spell. */
#include "model/policy/selector.h"

#include "formats/policy.h"
#include "fuzz.h"

static bool is_among(const struct devices *devices, const struct device *dev)
{
	vec_for_each(each, devices)
		if (*each == dev)
			return true;
	return false;
}

static void pick(const char *text, bool from_command_line)
{
	CLEANUP(selector_free) struct selector selector = selector_parse(text, from_command_line);
	CLEANUP(selection_free) struct selection selection = { 0 };
	const struct world *world = sample_world();
	const struct netns *ns = world->namespaces.at[0];
	struct error err;

	if (selector_pick(&selector, world, ns, false, &selection, &err)) {
		require(err.code == STATUS_USAGE || err.code == STATUS_NOT_FOUND);
		return;
	}
	require(selection.devices.len);
	for (size_t i = 1; i < selection.devices.len; i++)
		require(selection.devices.at[i - 1]->ifindex < selection.devices.at[i]->ifindex);
	vec_for_each(dev, &selection.named)
		require(is_among(&selection.devices, *dev));
	if (selector.try_whole && netns_find_name(ns, text))
		require(selection.devices.len == 1);
	else
		vec_for_each(dev, &ns->devices)
			require(selector_matches(&selector, *dev) ==
				is_among(&selection.devices, *dev));
}

static void spell(const char *name)
{
	CLEANUP(policy_free) struct policy policy = { 0 };
	CLEANUP(input_close) struct input input = { 0 };
	const struct selector *selector;
	struct error err;
	AUTO_BUF(text);

	buf_puts(&text, "[");
	selector_spell_name(&text, name);
	buf_puts(&text, "]");
	input = input_of(text.data, text.len);
	require(!policy_read(&input, &sample_world()->catalog, &policy, &err));
	require(policy.sections.len == 1);
	selector = &policy.sections.at[0].selector;
	require(selector_is_plain(selector) && selector->terms.len == 1);
	require(streq(selector->terms.at[0].value, name));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);

	pick(text, true);
	pick(text, false);
	/* The kernel lets no device be called "all". */
	if (*text && strlen(text) < ALT_NAME_SIZE && !streq(text, "all"))
		spell(text);
	return 0;
}
