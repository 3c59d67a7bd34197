// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/path/judge.h"

#include "model/path/sizes.h"

struct path_judge {
	struct descent measuring, descent;
	struct descent reversed[QUIRK_COUNT]; /* each with that one quirk the other way */
	/* Of the device that was judged last, for all types of one family and sender. */
	const struct device *measured;
	bool ipv6, local;
	struct extent extent;
	uint32_t headers;
};

struct path_judge *path_judge_new(void)
{
	struct path_judge *judge = xcalloc(1, sizeof(*judge));

	judge->measuring.mode = DESCENT_MEASURING;
	return judge;
}

static bool is_guess(struct path_judge *judge, const struct path_query *query,
		     const struct packet *packet, const struct branches *branches)
{
	struct quirks *quirks = &query->dev->netns->world->quirks;

	for (enum quirk quirk = 0; !quirks->measured && quirk < QUIRK_COUNT; quirk++) {
		struct branches other;

		if (!quirks_may_mislead(quirks, quirk))
			continue;
		quirks_reverse(quirks, quirk);
		other = descent_run(&judge->reversed[quirk], query, packet);
		quirks_reverse(quirks, quirk);
		if (branches_differ(branches, &other))
			return true;
	}
	return false;
}

struct path_summary path_judge(struct path_judge *judge, struct device *dev, gso_set types)
{
	const struct path_query query = { .dev = dev, .types = types };
	const struct packet probe = sizes_probe(&query);
	struct branches branches;
	struct packet packet;

	if (judge->measured != dev || judge->ipv6 != probe.ipv6 || judge->local != probe.local) {
		judge->measured = dev;
		judge->ipv6 = probe.ipv6;
		judge->local = probe.local;
		judge->extent = sizes_measure(&judge->measuring, &query).extent;
		judge->headers = probe.headers;
	}
	packet = sizes_fit(&query, judge->extent, judge->headers).packet;
	branches = descent_run(&judge->descent, &query, &packet);
	return (struct path_summary){ branches_verdict(&branches), branches_cause(&branches),
				      branches.trouble, is_guess(judge, &query, &packet, &branches),
				      branches.advertised };
}

void path_judge_free(struct path_judge *judge)
{
	descent_free(&judge->measuring);
	descent_free(&judge->descent);
	for (enum quirk quirk = 0; quirk < QUIRK_COUNT; quirk++)
		descent_free(&judge->reversed[quirk]);
	free(judge);
}
