// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * skb_warn_bad_offload() has three callers, and none of them warns of a missing feature:
 *
 *	gso_features_check()	of a packet with a gso_size and no gso_type
 *	skb_checksum_help()	of any GSO packet
 *	__skb_gso_segment()	of a packet whose ip_summed skb_needs_check() objects to
 *
 * The last never objects to CHECKSUM_PARTIAL, so the packet's numbers tell which it was.
 */
#include "model/decode/decoded.h"

#include "model/decode/type_bits.h"
#include "model/net/release.h"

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
	const struct report *report = decoded->report;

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

static enum log_fault fault_of_state(const struct decoded *decoded)
{
	const struct report *report = decoded->report;
	const uint32_t state = report->ip_summed.value;

	if (report->in_checksum_help)
		return checksum_asked(report);
	if (!report->ip_summed.known)
		return FAULT_UNKNOWN;
	if (report->in_segment && state != SUMMED_PARTIAL && *report->caller &&
	    !is_on_transmission(report))
		return FAULT_STATE_IN_CALLER;
	if (state == SUMMED_NONE || state == SUMMED_COMPLETE)
		return FAULT_STATE_FORCES_SPLIT;
	if (!report_is_confirmed(report))
		return FAULT_UNKNOWN;
	if (state == SUMMED_PARTIAL)
		return checksum_asked(report);
	/* A guess at the release is too weak to rule out the likelier cause. */
	if (report->in_segment ||
	    release_parse(decoded->origin.release) < FIRST_TO_ACCEPT_UNNECESSARY ||
	    (report->one_line && !origin_is_trusted(&decoded->origin)))
		return FAULT_STATE_WHEN_SPLIT;
	return checksum_asked(report);
}

static enum log_fault fault_of_features(const struct decoded *decoded,
					const struct catalog *catalog)
{
	const struct report *report = decoded->report;

	if (!report->gso_type.value || !report->features.known)
		return FAULT_UNKNOWN;
	if (!(known_of(catalog, report->features.bits) & F_CSUMS))
		return FAULT_NO_CHECKSUM_OFFLOAD;
	return decoded->missing.len ? FAULT_UNKNOWN : FAULT_NOTHING_MISSING;
}

static void decode_packet(struct decoded *decoded, const struct catalog *catalog)
{
	const struct report *report = decoded->report;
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
	const struct logged_mask *wanted = &decoded->report->wanted;
	const struct logged_mask *left = &decoded->report->features;

	decoded->fault = FAULT_DRIVER_REFUSED;
	if (!wanted->known || !left->known)
		return;
	decoded->missing = feature_names(catalog, featset_without(wanted->bits, left->bits));
	decoded->unwanted = feature_names(catalog, featset_without(left->bits, wanted->bits));
}

static void decode_virtio(struct decoded *decoded)
{
	const struct logged_number type = decoded->report->gso_type;
	const struct logged_number size = decoded->report->gso_size;

	decoded->fault = FAULT_VIRTIO_PACKET;
	if (type.known)
		decoded->virtio_type = type_bits_virtio_names(type.value);
	if ((type.known && !type_bits_virtio_is_gso(type.value)) || (size.known && !size.value))
		decoded->fault = FAULT_VIRTIO_HEADER;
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
		return BIT(decoded->report->one_line ? DOUBT_OLD_FORM : DOUBT_FOREIGN_BITS);
	if (origin->source == ORIGIN_RUNNING && decoded->report->kind != REPORT_NUMBERS)
		doubts |= BIT(DOUBT_RUNNING);
	if (origin->basis != LAYOUT_READ)
		doubts |= BIT(DOUBT_LAYOUT);
	return doubts;
}

struct decoded decoded_new(struct origin_finder *finder, const struct report *report)
{
	struct decoded decoded = { .report = report, .doubts = doubts_of_text(report) };
	const struct catalog *catalog = origin_find(finder, report, &decoded.origin);

	decoded.features = feature_names(catalog, report->features.bits);
	if (report->kind == REPORT_SET_FEATURES)
		decode_refusal(&decoded, catalog);
	else if (report->kind == REPORT_BAD_GSO)
		decode_virtio(&decoded);
	else
		decode_packet(&decoded, catalog);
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
	}
	vec_free(all);
}

bool decoded_depends_on_kernel(const struct decoded *decoded)
{
	return decoded->gso_type.len || decoded->features.len || decoded->missing.len;
}
