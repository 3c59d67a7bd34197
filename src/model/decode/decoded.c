// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The bits of a mask and of a gso_type move between releases.  So this first settles which kernel
 * wrote a report, then names its bits as that kernel numbers them, and then finds the cause.
 */
#include "model/decode/decoded.h"

#include <stdio.h>

#include "model/features/feature.h"
#include "model/features/gso_type.h"
#include "model/net/quirks.h"

/* A logged gso_type, which may hold types that no kernel of today has. */
struct type_bits {
	gso_set types;
	uint32_t retired;     /* a bit for each of those that enum gso_type lacks */
	uint32_t unnamed;     /* what is left of the value */
	struct featset needs; /* to take such a packet whole, checksums aside */
};

static const struct {
	const char *name, *feature;
} retired[] = {
	{ "IPIP", "tx-ipip-segmentation" },
	{ "SIT", "tx-sit-segmentation" },
	{ "MPLS", "tx-mpls-segmentation" },
};

/* A virtio header numbers its protocols, and has flags above them. */
#define VIRTIO_PROTOCOL_BITS 5

static const char *const virtio_protocols[] = {
	[0] = "NONE", [1] = "TCPV4", [3] = "UDP", [4] = "TCPV6", [5] = "UDP_L4",
};

static const char *const virtio_flags[] = { "UDP_TUNNEL_IPV4", "UDP_TUNNEL_IPV6", "ECN" };

static struct type_bits type_bits_read(const struct catalog *catalog, uint32_t value)
{
	struct type_bits type = { 0 };

	type.types = gso_types_from_kernel(catalog, value, &type.unnamed);
	type.needs = known_bits(catalog, gso_needs(type.types));
	if (type.types & BIT(GSO_UDP))
		featset_put(&type.needs, gso_ufo_feature(catalog), true);
	for (size_t i = 0; type.unnamed && i < ARRAY_SIZE(retired); i++) {
		const int feature = catalog_find(catalog, retired[i].feature);
		const uint32_t mask = gso_kernel_mask(catalog, feature);

		if (type.unnamed & mask) {
			type.unnamed &= ~mask;
			type.retired |= BIT(i);
			featset_put(&type.needs, feature, true);
		}
	}
	return type;
}

/* Whether every bit has a name, and exactly one names a protocol. */
static bool type_bits_make_sense(const struct type_bits *type)
{
	int protocols = 0;

	for (int each = 0; each < GSO_TYPE_COUNT; each++)
		protocols += (type->types & BIT(each)) && gso_types[each].role == GSO_ROLE_BASE;
	return protocols == 1 && !type->unnamed;
}

static void add_unnamed(struct strings *names, uint32_t bits)
{
	for (int bit = 0; bit < 32; bit++)
		if (bits & BIT(bit))
			vec_push(names, xasprintf("bit%d", bit));
}

/* A bit without a name is "bit7". */
static struct strings type_bits_names(const struct type_bits *type)
{
	struct strings names = gso_type_names(type->types);

	for (size_t i = 0; i < ARRAY_SIZE(retired); i++)
		if (type->retired & BIT(i))
			vec_push(&names, xstrdup(retired[i].name));
	add_unnamed(&names, type->unnamed);
	return names;
}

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

/* Returns that kernel's catalog, which lasts until the next call. */
static const struct catalog *origin_find(struct origin_finder *finder, const struct report *report,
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

/* Whether a bit that makes no sense is the packet's fault, and not the layout's. */
static bool origin_is_trusted(const struct origin *origin)
{
	return origin->source != ORIGIN_GUESS && !origin->contradicted &&
	       (origin->basis == LAYOUT_READ || origin->basis == LAYOUT_INFERRED);
}

/* From here on, skb_needs_check() accepts CHECKSUM_UNNECESSARY. */
#define FIRST_TO_ACCEPT_UNNECESSARY V(4, 13)

static struct strings feature_names(const struct catalog *catalog, struct featset set)
{
	struct strings names = { 0 };

	featset_for_each(bit, set)
		vec_push(&names, featset_has(catalog->named, bit) ? xstrdup(catalog->name[bit])
								  : xasprintf("bit%d", bit));
	return names;
}

static enum log_fault flaw_of_packet(const struct decoded *decoded, const struct type_bits *type)
{
	const struct report *report = &decoded->report;

	if (report->len.known && report->part_len.value > report->len.value)
		return FAULT_IMPOSSIBLE_LENGTH;
	if (report->ip_summed.value > SUMMED_PARTIAL)
		return FAULT_IMPOSSIBLE_STATE;
	if (report->gso_size.known && !report->gso_size.value)
		return FAULT_NO_SIZE;
	if (!report->gso_type.known)
		return FAULT_UNKNOWN;
	if (!report->gso_type.value)
		return report->gso_size.known ? FAULT_SIZE_WITHOUT_TYPE : FAULT_UNKNOWN;
	if (!type_bits_make_sense(type) && origin_is_trusted(&decoded->origin))
		return FAULT_IMPOSSIBLE_TYPE;
	return FAULT_UNKNOWN;
}

/* Whether the caller is the code that suits a packet to the device's features. */
static bool is_on_transmission(const struct report *report)
{
	return skip_prefix(report->caller, "validate_xmit_skb") ||
	       streq(report->caller, "dev_hard_start_xmit");
}

static enum log_fault checksum_asked(const struct report *report)
{
	return is_on_transmission(report) ? FAULT_CHECKSUM_ASKED_TX : FAULT_CHECKSUM_ASKED;
}

/*
 * skb_warn_bad_offload() has three callers, and none of them warns of a missing feature:
 *
 *	gso_features_check()	of a packet with a gso_size and no gso_type
 *	skb_checksum_help()	of any GSO packet
 *	__skb_gso_segment()	of a packet whose ip_summed skb_needs_check() objects to
 *
 * The last never objects to CHECKSUM_PARTIAL, so the packet's numbers tell which it was.
 */
static enum log_fault fault_of_state(const struct decoded *decoded)
{
	const struct report *report = &decoded->report;
	const uint32_t state = report->ip_summed.value;

	if (report->frames & FRAME_CHECKSUM_HELP)
		return checksum_asked(report);
	if (!report->ip_summed.known)
		return FAULT_UNKNOWN;
	if ((report->frames & FRAME_SEGMENT) && state != SUMMED_PARTIAL && *report->caller &&
	    !is_on_transmission(report))
		return FAULT_STATE_IN_CALLER;
	if (state == SUMMED_NONE || state == SUMMED_COMPLETE)
		return FAULT_STATE_FORCES_SPLIT;
	if (!report_is_confirmed(report))
		return FAULT_UNKNOWN;
	if (state == SUMMED_PARTIAL)
		return checksum_asked(report);
	/* A guess at the release is too weak to rule out the likelier cause. */
	if ((report->frames & FRAME_SEGMENT) ||
	    release_parse(decoded->origin.release) < FIRST_TO_ACCEPT_UNNECESSARY ||
	    (report->one_line && !origin_is_trusted(&decoded->origin)))
		return FAULT_STATE_WHEN_SPLIT;
	return checksum_asked(report);
}

static enum log_fault fault_of_features(const struct decoded *decoded,
					const struct catalog *catalog)
{
	const struct report *report = &decoded->report;

	if (!report->gso_type.value || !report->features.known)
		return FAULT_UNKNOWN;
	if (!(known_of(catalog, report->features.bits) & F_CSUMS))
		return FAULT_NO_CHECKSUM_OFFLOAD;
	return decoded->missing.len ? FAULT_UNKNOWN : FAULT_NOTHING_MISSING;
}

static void decode_packet(struct decoded *decoded, const struct catalog *catalog)
{
	const struct report *report = &decoded->report;
	const struct type_bits type = type_bits_read(catalog, report->gso_type.value);

	decoded->gso_type = type_bits_names(&type);
	if (report->kind == REPORT_CHECKSUM_FAILURE) {
		decoded->fault = FAULT_RECEIVE_CHECKSUM;
		return;
	}
	if (report->features.known)
		decoded->missing =
			feature_names(catalog, featset_without(type.needs, report->features.bits));
	if (report->kind == REPORT_BAD_OFFLOAD)
		decoded->fault = flaw_of_packet(decoded, &type) ?: fault_of_state(decoded);
	if (!decoded->fault)
		decoded->fault = fault_of_features(decoded, catalog);
}

static void decode_refusal(struct decoded *decoded, const struct catalog *catalog)
{
	const struct logged_mask *wanted = &decoded->report.wanted;
	const struct logged_mask *left = &decoded->report.features;

	decoded->fault = FAULT_DRIVER_REFUSED;
	if (!wanted->known || !left->known)
		return;
	decoded->missing = feature_names(catalog, featset_without(wanted->bits, left->bits));
	decoded->unwanted = feature_names(catalog, featset_without(left->bits, wanted->bits));
}

/* The gso_type is that of a struct virtio_net_hdr: VIRTIO_NET_HDR_GSO_*. */
static void decode_virtio(struct decoded *decoded)
{
	const struct logged_number type = decoded->report.gso_type;
	const struct logged_number size = decoded->report.gso_size;
	const uint32_t protocol = type.value % BIT(VIRTIO_PROTOCOL_BITS);
	const char *name =
		protocol < ARRAY_SIZE(virtio_protocols) ? virtio_protocols[protocol] : NULL;
	const bool is_gso = type.value <= UINT8_MAX && protocol && name;

	decoded->fault = FAULT_VIRTIO_PACKET;
	if ((type.known && !is_gso) || (size.known && !size.value))
		decoded->fault = FAULT_VIRTIO_HEADER;
	if (!type.known)
		return;
	vec_push(&decoded->virtio_type, name ? xstrdup(name) : xasprintf("type%u", protocol));
	for (size_t i = 0; i < ARRAY_SIZE(virtio_flags); i++)
		if (type.value & BIT(VIRTIO_PROTOCOL_BITS + i))
			vec_push(&decoded->virtio_type, xstrdup(virtio_flags[i]));
	add_unnamed(&decoded->virtio_type, type.value & ~(uint32_t)UINT8_MAX);
}

static uint32_t doubts_of_text(const struct report *report)
{
	if (report->cut)
		return BIT(DOUBT_CUT);
	if (report->kind != REPORT_BAD_OFFLOAD)
		return 0;
	if (!report->gso_type.known)
		return BIT(DOUBT_NO_PACKET);
	return report_is_confirmed(report) ? 0 : BIT(DOUBT_UNCONFIRMED);
}

static uint32_t doubts_of_origin(const struct decoded *decoded)
{
	const struct origin *origin = &decoded->origin;
	uint32_t doubts = origin->contradicted ? BIT(DOUBT_CONTRADICTED) : 0;

	if (origin->source == ORIGIN_GUESS)
		return BIT(decoded->report.one_line ? DOUBT_OLD_FORM : DOUBT_FOREIGN_BITS);
	if (origin->source == ORIGIN_RUNNING && decoded->report.kind != REPORT_NUMBERS)
		doubts |= BIT(DOUBT_RUNNING);
	if (origin->basis != LAYOUT_READ)
		doubts |= BIT(DOUBT_LAYOUT);
	return doubts;
}

/* Whether turning @off off does more than the steps before, whose effect @gone collects. */
static bool goes_further(known_set *gone, known_set off)
{
	const known_set tso = F(TSO) | F(TSO6);
	const bool is_new = off & ~*gone;

	*gone |= off;
	if ((*gone & tso) == tso || (*gone & F_CSUMS) == F_CSUMS || (*gone & F(SG)))
		*gone |= F_TSO_FAMILY;
	return is_new;
}

/* It is spelt with ethtool's short names, where those say the same. */
static void add_turned_off(struct strings *workarounds, const struct catalog *catalog,
			   known_set off)
{
	AUTO_BUF(settings);

	for (const struct feature_label *label = feature_labels; label->label; label++) {
		const known_set members = known_of(catalog, feature_label_members(catalog, label));
		const known_set main =
			label->group == NO_GROUP
				? members
				: known_of(catalog, feature_group_main(catalog, label->group));

		if (main && (off & main) == main) {
			buf_printf(&settings, " %s off", label->short_name);
			off &= ~members;
		}
	}
	for (; off; off &= off - 1)
		buf_printf(&settings, " %s off", known_name(__builtin_ctzll(off)));
	if (settings.len)
		vec_push(workarounds, xstrdup(settings.data + 1));
}

static void advise(struct decoded *decoded, const struct catalog *catalog)
{
	const struct logged_symptom *logged = &decoded->report.logged;
	const struct origin *origin = &decoded->origin;
	const bool is_assumed = origin->source == ORIGIN_RUNNING || origin->source == ORIGIN_GUESS;
	const uint64_t release = is_assumed ? 0 : release_parse(origin->release);
	const struct fault *known = fault_of_symptom(logged->symptom, logged->driver, release);
	known_set gone = 0;

	decoded->symptom = &symptom_rows[logged->symptom];
	/* A log cannot tell whether a fault that any driver can have is the one. */
	if (known && known->drivers[0]) {
		decoded->known = known;
		if (fault_is_open_in(known, release))
			decoded->doubts |= BIT(DOUBT_SOME_KERNELS);
		if (goes_further(&gone, known->workaround))
			add_turned_off(&decoded->workarounds, catalog, known->workaround);
		if (goes_further(&gone, known->wider))
			add_turned_off(&decoded->workarounds, catalog, known->wider);
	}
	/* Its packet tells more of a bad offload than any general advice. */
	for (size_t i = 0; i < WORKAROUNDS_MAX && logged->symptom != SYMPTOM_BAD_OFFLOAD; i++) {
		const struct workaround *usual = &decoded->symptom->workarounds[i];

		if (goes_further(&gone, usual->features))
			vec_push(&decoded->workarounds, xasprintf("%s off", usual->setting));
	}
}

struct decoded decoded_new(struct origin_finder *finder, const struct report *report)
{
	struct decoded decoded = { .report = *report, .doubts = doubts_of_text(report) };
	const struct catalog *catalog = origin_find(finder, report, &decoded.origin);

	decoded.features = feature_names(catalog, report->features.bits);
	if (report->kind == REPORT_SET_FEATURES)
		decode_refusal(&decoded, catalog);
	else if (report->kind == REPORT_BAD_GSO)
		decode_virtio(&decoded);
	else if (report->kind != REPORT_PLAIN)
		decode_packet(&decoded, catalog);
	if (report_has_symptom(report))
		advise(&decoded, &finder->world->catalog);
	if (decoded_depends_on_kernel(&decoded))
		decoded.doubts |= doubts_of_origin(&decoded);
	return decoded;
}

void decodeds_free(struct decodeds *all)
{
	vec_for_each(decoded, all) {
		strings_free(&decoded->gso_type);
		strings_free(&decoded->virtio_type);
		strings_free(&decoded->features);
		strings_free(&decoded->missing);
		strings_free(&decoded->unwanted);
		strings_free(&decoded->workarounds);
	}
	vec_free(all);
}

bool decoded_depends_on_kernel(const struct decoded *decoded)
{
	return decoded->gso_type.len || decoded->features.len || decoded->missing.len;
}
