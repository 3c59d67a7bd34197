// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Tests rest on this, so whatever is in doubt does not pass.  A verdict is at a device only if no
 * branch meets its trouble at another.  A whole packet is at each device that it passes.
 */
#include "cli/expect.h"

#include "base/log.h"
#include "base/text.h"
#include "output/device.h"

const struct cli_option opt_expect = {
	.name = "expect",
	.value = "VERDICT[:DEV]",
	.kind = WORD_VERDICT,
	.help = "exit 0 only for that verdict, at that [NETNS/]DEVICE",
};

static int read_verdict(const char *word, enum verdict *verdict, struct error *err)
{
	AUTO_BUF(names);

	for (enum verdict each = 0; each <= VERDICT_UNKNOWN; each++) {
		*verdict = each;
		if (word_eq(word, verdict_name(each)))
			return 0;
		buf_join(&names, each == VERDICT_UNKNOWN ? " or " : ", ", verdict_name(each));
	}
	return fail(err, STATUS_USAGE, "--expect takes %s, not '%.200s'", buf_str(&names), word);
}

int expect_read(const struct invocation *inv, struct expectation *expected, struct error *err)
{
	const char *text = opt_value(inv, &opt_expect);
	AUTO_FREE char *word = text ? xstrndup(text, strcspn(text, ":")) : NULL;
	const char *slash;

	*expected = (struct expectation){ text, .verdict = VERDICT_WHOLE };
	if (!text)
		return 0;
	vec_for_each(given, &inv->options)
		if (given->option == &opt_expect && !streq(given->value, text))
			return fail(err, STATUS_USAGE,
				    "--expect is given twice, and a packet has one verdict");
	if (read_verdict(word, &expected->verdict, err))
		return -1;
	if (streq(word, text))
		return 0;
	expected->place = text + strlen(word) + 1;
	slash = strrchr(expected->place, '/');
	if (slash == expected->place || !*(slash ? slash + 1 : expected->place))
		return fail(err, STATUS_USAGE,
			    "--expect takes VERDICT or VERDICT:[NETNS/]DEVICE, not '%.200s'", text);
	return 0;
}

/* Each that an answer names, some of them more than once. */
static struct devices list_devices(const struct path *path)
{
	struct devices devices = { 0 };

	vec_for_each(point, &path->way.merges)
		vec_push(&devices, point->dev);
	vec_for_each(hop, &path->way.hops) {
		vec_push(&devices, hop->reach.via);
		vec_push(&devices, hop->check.dev);
	}
	vec_for_each(end, &path->ends)
		vec_push(&devices, end->dev);
	vec_push(&devices, path->way.branches.trouble.dev);
	vec_keep_if(dev, &devices, *dev);
	return devices;
}

static bool is_called(const struct device *dev, const char *name)
{
	vec_for_each(other, &dev->alt_names)
		if (streq(*other, name))
			return true;
	return streq(dev->name, name);
}

/* As in a table, "." is the caller's own. */
static const char *netns_word(const struct device *dev)
{
	return dev->netns->name ?: ".";
}

int expect_locate(struct expectation *expected, struct session *session, const struct path *path,
		  struct error *err)
{
	if (!expected->place)
		return 0;

	const char *slash = strrchr(expected->place, '/');
	const char *name = slash ? slash + 1 : expected->place;
	AUTO_FREE char *netns =
		slash ? xstrndup(expected->place, (size_t)(slash - expected->place)) : NULL;
	CLEANUP(devices_free) struct devices devices = list_devices(path);
	const struct netns *ns = NULL;

	/* -n has several names for one namespace. */
	if (netns && !streq(netns, ".") && !(ns = session_netns(session, netns, err)))
		return -1;
	vec_for_each(each, &devices) {
		const struct device *dev = *each, *first = expected->dev;

		if (!is_called(dev, name) || (ns ? dev->netns != ns : netns && dev->netns->name))
			continue;
		if (first && first != dev)
			return fail(err, STATUS_USAGE,
				    "%.200s occurs twice on the way; say %.200s/%s or %.200s/%s",
				    name, netns_word(first), first->name, netns_word(dev),
				    dev->name);
		expected->dev = dev;
	}
	return 0;
}

/* Even on a whole way, a card may leave the merging to a tunnel, and a flooded copy be lost. */
static bool is_whole_at(const struct way *way, const struct device *dev)
{
	const struct gro_point *point = gro_point_at(&way->merges, dev);

	vec_for_each(hop, &way->hops)
		if (hop->check.dev == dev && hop->verdict != VERDICT_WHOLE)
			return false;
	vec_for_each(end, &way->ends)
		if (end->dev == dev && ending_is_drop(end->ending))
			return false;
	return !point || point->role != GRO_PASSES;
}

/* Where the verdict is not the sum of the branches, it is about the way as a whole. */
static const struct device *find_trouble(const struct path *path)
{
	const struct branches *branches = &path->way.branches;

	return path->verdict == branches_verdict(branches) ? branches->trouble.dev : NULL;
}

static bool is_met(const struct expectation *expected, const struct path *path)
{
	if (path->verdict != expected->verdict)
		return false;
	if (!expected->dev)
		return !expected->place;
	if (path->verdict == VERDICT_WHOLE)
		return is_whole_at(&path->way, expected->dev);
	return find_trouble(path) == expected->dev && !path->way.branches.scattered;
}

static void tell_found(const struct expectation *expected, const struct path *path)
{
	const struct device *trouble = find_trouble(path);
	AUTO_BUF(found);

	buf_puts(&found, verdict_name(path->verdict));
	if (trouble)
		buf_printf(&found, " at %s%s", device_label(trouble).text,
			   path->way.branches.scattered ? " and, on another branch, elsewhere"
							: "");
	if (expected->place && !expected->dev)
		buf_printf(&found, "; %s is not on the way", expected->place);
	else if (path->verdict == expected->verdict && !trouble)
		buf_puts(&found, ", but not at that device");
	log_line("expected %s%s%s, found %s", verdict_name(expected->verdict),
		 expected->place ? " at " : "", expected->place ?: "", buf_str(&found));
}

enum status expect_judge(const struct expectation *expected, const struct path *path,
			 const struct output *output)
{
	if (is_met(expected, path))
		return STATUS_OK;
	if (expected->text && output->format) {
		fflush(output->stream);
		tell_found(expected, path);
	}
	return STATUS_NO;
}
