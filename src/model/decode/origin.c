// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/decode/origin.h"

#include <stdio.h>

#include "model/decode/type_bits.h"
#include "model/net/release.h"

/* From here on, skb_warn_bad_offload() leaves the packet to skb_dump(). */
#define FIRST_TO_DUMP V(5, 3)

/* The releases to try for a one-line warning: the long-lived ones, each with its own order. */
static const char *const guesses[][4] = {
	[HEADING_ABSENT] = { "4.4", "4.19", "4.9" },
	[HEADING_BRACKETS] = { "4.4" },
	[HEADING_BARE] = { "4.19", "4.9" },
};

/* For bits that the running kernel lacks.  No release leaves fewer of them without a name. */
#define FULLEST "6.1"

static const struct catalog *use(struct origin_finder *finder, const char *release,
				 enum origin_source source, struct origin *origin)
{
	const struct world *world = finder->world;

	*origin = (struct origin){ .source = source, .basis = LAYOUT_READ };
	snprintf(origin->release, sizeof(origin->release), "%s", release);
	if (streq(release, world->release))
		return &world->catalog;
	if (!streq(release, finder->built)) {
		memcpy(finder->built, origin->release, sizeof(finder->built));
		finder->basis = layout_of_release(release, &finder->catalog);
	}
	origin->basis = finder->basis;
	return &finder->catalog;
}

static bool names_all_features(const struct catalog *catalog, const struct report *report)
{
	const struct featset logged = featset_or(report->features.bits, report->wanted.bits);

	return !featset_any(featset_without(logged, catalog->named));
}

static bool is_plausible(const struct catalog *catalog, const struct report *report)
{
	const struct type_bits type = type_bits_read(catalog, report->gso_type.value);

	if (!names_all_features(catalog, report))
		return false;
	/* FCoE is too rare to guess at, and its bit is TCPV6's in other releases. */
	return !report->gso_type.value ||
	       (type_bits_make_sense(&type) && !(type.types & BIT(GSO_FCOE)));
}

static const struct catalog *guess(struct origin_finder *finder, const struct report *report,
				   struct origin *origin)
{
	const char *const *releases = guesses[report->heading];

	for (const char *const *release = releases; *release; release++) {
		const struct catalog *catalog = use(finder, *release, ORIGIN_GUESS, origin);

		if (is_plausible(catalog, report))
			return catalog;
	}
	return use(finder, *releases, ORIGIN_GUESS, origin);
}

const struct catalog *origin_find(struct origin_finder *finder, const struct report *report,
				  struct origin *origin)
{
	const struct world *world = finder->world;
	const struct catalog *catalog;

	if (*report->release)
		catalog = use(finder, report->release, ORIGIN_LOG, origin);
	else if (finder->given)
		catalog = use(finder, finder->given, ORIGIN_OPTION, origin);
	else
		catalog = use(finder, world->release,
			      world->live ? ORIGIN_RUNNING : ORIGIN_SNAPSHOT, origin);

	origin->contradicted = report->one_line && release_parse(origin->release) >= FIRST_TO_DUMP;
	if (origin->source != ORIGIN_RUNNING || report->kind == REPORT_NUMBERS)
		return catalog;
	if (origin->contradicted)
		return guess(finder, report, origin);
	if (names_all_features(catalog, report))
		return catalog;
	catalog = use(finder, FULLEST, ORIGIN_GUESS, origin);
	return names_all_features(catalog, report)
		       ? catalog
		       : use(finder, world->release, ORIGIN_RUNNING, origin);
}

bool origin_is_trusted(const struct origin *origin)
{
	return origin->source != ORIGIN_GUESS && !origin->contradicted &&
	       (origin->basis == LAYOUT_READ || origin->basis == LAYOUT_INFERRED);
}
