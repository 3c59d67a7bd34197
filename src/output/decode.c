// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/decode.h"

#include <errno.h>

#include "base/log.h"

#define TEXT_DOUBTS \
	(BIT(DOUBT_CUT) | BIT(DOUBT_NO_PACKET) | BIT(DOUBT_UNCONFIRMED) | BIT(DOUBT_SOME_KERNELS))

struct answer {
	struct decodeds reports;
	bool continued;
};

/* A code for programs, and a sentence for people. */
struct wording {
	const char *code, *text;
};

static const struct wording places[] = {
	[WORKAROUND_AT_DEVICE] = { "device", "on that device" },
	[WORKAROUND_AT_CARDS] = { "cards", "on that device, or on the cards below it" },
	[WORKAROUND_AT_RECEIVER] = { "receiver", "on the device that receives the traffic" },
	[WORKAROUND_AT_SENDER] = { "sender", "on the tunnel of the host that sent it" },
};

static const struct wording sources[] = {
	[ORIGIN_LOG] = { "log", "as the log says" },
	[ORIGIN_OPTION] = { "option", "as --kernel says" },
	[ORIGIN_SNAPSHOT] = { "snapshot", "the snapshot's" },
	[ORIGIN_RUNNING] = { "running", "the running one" },
	[ORIGIN_GUESS] = { "guess", "a guess" },
};

/* Where @text is NULL, word_fault() has the sentence. */
static const struct wording faults[FAULT_COUNT] = {
	[FAULT_IMPOSSIBLE_LENGTH] = { "corrupt",
				      "the packet is corrupt: a part of it is longer than the whole" },
	[FAULT_IMPOSSIBLE_STATE] = { "corrupt",
				     "the packet is corrupt: no kernel has such an ip_summed" },
	[FAULT_IMPOSSIBLE_TYPE] = { "corrupt",
				    "the packet is corrupt: this kernel builds no packet of such a gso_type" },
	[FAULT_NO_SIZE] = { "corrupt",
			    "the packet is corrupt: it was treated as a GSO packet, but its gso_size is 0" },
	[FAULT_SIZE_WITHOUT_TYPE] = { "size-without-type",
				      "the packet has a gso_size but no gso_type, as LRO or a faulty driver leaves it; look at the device that received it" },
	[FAULT_CHECKSUM_ASKED] = { "checksum-asked", NULL },
	[FAULT_CHECKSUM_ASKED_TX] = { "checksum-asked",
				      "a checksum was asked of a GSO packet on transmission: the device offers to segment it, but not to checksum it; a VLAN tag or a tunnel can hide a checksum feature that is on" },
	[FAULT_STATE_FORCES_SPLIT] = { "checksum-state", NULL },
	[FAULT_STATE_IN_CALLER] = { "checksum-state", NULL },
	[FAULT_STATE_WHEN_SPLIT] = { "checksum-state",
				     "the packet has ip_summed=1, and this kernel warns whenever it segments such a packet in software, or verifies a DODGY one" },
	[FAULT_NO_CHECKSUM_OFFLOAD] = { NULL,
					"the device has no checksum offload, without which it segments nothing" },
	[FAULT_NOTHING_MISSING] = { NULL, "the device advertises all that this packet needs" },
	[FAULT_DRIVER_REFUSED] = { "driver", NULL },
	[FAULT_VIRTIO_HEADER] = { "virtio-header",
				  "virtio refused a packet from the host, whose header has no valid type and size" },
	[FAULT_VIRTIO_PACKET] = { "virtio-header",
				  "virtio refused a packet from the host, whose header does not suit the packet or this kernel" },
	[FAULT_RECEIVE_CHECKSUM] = { "receive-checksum",
				     "a received packet was sound, but the checksum kept with it was wrong, by the fault of the device or of code that changed it; segmentation plays no part" },
};

static const struct wording bases[] = {
	[LAYOUT_INFERRED] = { "headers-not-read",
			      "the headers of this release were not read; its bits are inferred from those of the releases near it" },
	[LAYOUT_TOO_OLD] = { "release-too-old",
			     "this release is older than any that gsoctl knows; the names are those of " LAYOUT_OLDEST },
	[LAYOUT_TOO_NEW] = { "release-too-new",
			     "this release is newer than any that gsoctl knows; the names are those of " LAYOUT_NEWEST },
	[LAYOUT_VENDOR] = { "vendor-kernel",
			    "the names are those of the upstream release, but this vendor backports features, which can move the bits; --from a snapshot of that machine is exact" },
	[LAYOUT_RHEL7] = { "vendor-kernel",
			   "the names are those of early RHEL 7; the bits that its updates added are left as numbers" },
};

static const struct wording doubts[DOUBT_COUNT] = {
	[DOUBT_CUT] = { "cut", "a line of this message is cut off, and what it lost is left out" },
	[DOUBT_NO_PACKET] = { "no-packet",
			      "the log has a bad-offload warning, but the text about its packet is missing or cut off" },
	[DOUBT_UNCONFIRMED] = { "dump-only",
				"the log has the packet but no warning after it, and other faults dump packets too" },
	[DOUBT_RUNNING] = { "release-unknown",
			    "the log names no release, so the running kernel is assumed; --kernel names another" },
	[DOUBT_OLD_FORM] = { "release-guessed",
			     "the log names no release, and only kernels before 5.3 print this form; most names may be wrong unless --kernel gives the release" },
	[DOUBT_FOREIGN_BITS] = { "release-guessed",
				 "the log names no release, and has features that the running kernel lacks; some names may be wrong unless --kernel gives the release" },
	[DOUBT_CONTRADICTED] = { "release-contradicted",
				 "only kernels before 5.3 print this form of the warning, so another kernel wrote it, and the names may be wrong" },
	[DOUBT_SOME_KERNELS] = { "some-kernels",
				 "only some kernels have that known fault, and this one's exact release is unknown" },
};

static const struct wording *doubt_wording(const struct decoded *decoded, enum doubt doubt)
{
	return doubt == DOUBT_LAYOUT ? &bases[decoded->origin.basis] : &doubts[doubt];
}

static void word_refusal(struct buf *out, const struct decoded *decoded)
{
	const struct logged_number error = decoded->report.error;
	const int errnum = (int)-error.value;

	buf_puts(out, "the driver could not ");
	if (decoded->missing.len) {
		buf_puts(out, "turn ");
		buf_list(out, &decoded->missing, ", ");
		buf_puts(out, decoded->unwanted.len ? " on, or " : " on");
	}
	if (decoded->unwanted.len) {
		buf_puts(out, "turn ");
		buf_list(out, &decoded->unwanted, ", ");
		buf_puts(out, " off");
	}
	if (!decoded->missing.len && !decoded->unwanted.len)
		buf_puts(out, "change its features");
	/* Beyond ERANGE, the numbers differ between architectures. */
	if (errnum > 0 && errnum <= ERANGE)
		buf_printf(out, ": %s", strerror(errnum));
	else if (error.known)
		buf_printf(out, ": error %d", (int)error.value);
}

static void word_fault(struct buf *out, const struct decoded *decoded)
{
	const struct report *report = &decoded->report;

	if (report->kind == REPORT_PLAIN)
		buf_puts(out, decoded->symptom->meaning);
	else if (decoded->fault == FAULT_DRIVER_REFUSED)
		word_refusal(out, decoded);
	else if (decoded->fault == FAULT_STATE_FORCES_SPLIT)
		buf_printf(
			out,
			"the packet has ip_summed=%u, and no feature takes such a super-packet whole",
			report->ip_summed.value);
	else if (decoded->fault == FAULT_STATE_IN_CALLER)
		buf_printf(
			out,
			"%s segmented the packet in software, and the kernel warns of that because it has ip_summed=%u",
			report->caller, report->ip_summed.value);
	else if (decoded->fault == FAULT_CHECKSUM_ASKED && *report->caller)
		buf_printf(
			out,
			"a checksum was asked of a GSO packet, by %s; the device's features play no part",
			report->caller);
	else if (decoded->fault == FAULT_CHECKSUM_ASKED)
		buf_puts(out,
			 "a checksum was asked of a GSO packet; the call trace would say by what");
	else if (decoded->fault)
		buf_puts(out, faults[decoded->fault].text);
}

static GETTER(get_note)
{
	word_fault(&cell->own, ROW(decoded));
}

static GETTER(get_kind)
{
	const struct report *report = &ROW(decoded)->report;

	if (report->kind == REPORT_NUMBERS)
		cell->text = "numbers";
	else if (report->kind == REPORT_SET_FEATURES)
		cell->text = "set-features-failed";
	else
		cell->text = symptom_rows[report->logged.symptom].name;
}

/* NULL if there is nothing to try. */
static const struct wording *place_of(const struct decoded *decoded)
{
	if (!decoded->workarounds.len)
		return NULL;
	return &places[decoded->known ? WORKAROUND_AT_DEVICE : decoded->symptom->place];
}

static GETTER(get_place)
{
	const struct wording *place = place_of(row);

	cell->text = place ? place->code : NULL;
}

static const char *other_causes(const struct decoded *decoded)
{
	return decoded->workarounds.len ? decoded->symptom->other_causes : NULL;
}

static GETTER(get_other_causes)
{
	cell->text = other_causes(row);
}

static GETTER(get_known_fault)
{
	cell->text = ROW(decoded)->known ? ROW(decoded)->known->summary : NULL;
}

static GETTER(get_references)
{
	const struct fault *known = ROW(decoded)->known;

	for (size_t i = 0; known && i < FAULT_REFERENCES_MAX && known->references[i]; i++)
		vec_push(&cell->own_texts, xstrdup(known->references[i]));
}

static GETTER(get_source)
{
	cell->text = sources[ROW(decoded)->origin.source].code;
}

static GETTER(get_cause)
{
	cell->text = faults[ROW(decoded)->fault].code;
}

static const struct column doubt_columns[] = {
	{ "code", NULL, FIELD(wording, code) },
	{ "text", NULL, FIELD(wording, text) },
	{ 0 },
};

static const void *doubt_at(const void *row, size_t index)
{
	uint32_t left = ROW(decoded)->doubts;

	while (index--)
		left &= left - 1;
	return doubt_wording(row, __builtin_ctz(left));
}

static GETTER(get_doubts)
{
	cell->sheet = (struct sheet){ .columns = doubt_columns,
				      .rows = row,
				      .count = __builtin_popcount(ROW(decoded)->doubts),
				      .row_at = doubt_at };
}

static const struct column report_columns[] = {
	{ "device", NULL, FIELD_IF_SET(decoded, report.device) },
	{ "gso_type", NULL, FIELD(decoded, gso_type) },
	{ "features", NULL, FIELD(decoded, features) },
	{ "missing", NULL, FIELD(decoded, missing) },
	{ "note", NULL, CELL_TEXT, .get = get_note },
	{ "kind", NULL, CELL_TEXT, .get = get_kind },
	{ "cause", NULL, CELL_TEXT, .get = get_cause },
	{ "caller", NULL, FIELD_IF_SET(decoded, report.caller) },
	{ "unwanted", NULL, FIELD(decoded, unwanted) },
	{ "virtio_type", NULL, FIELD(decoded, virtio_type) },
	{ "kernel", NULL, FIELD(decoded, origin.release) },
	{ "kernel_source", NULL, CELL_TEXT, .get = get_source },
	{ "notes", NULL, CELL_LIST, .get = get_doubts },
	{ "driver", NULL, FIELD_IF_SET(decoded, report.logged.driver) },
	{ "bus", NULL, FIELD_IF_SET(decoded, report.logged.bus) },
	{ "count", NULL, FIELD(decoded, report.logged.count) },
	{ "known_fault", NULL, CELL_TEXT, .get = get_known_fault },
	{ "workarounds", NULL, FIELD(decoded, workarounds) },
	{ "workarounds_at", NULL, CELL_TEXT, .get = get_place },
	{ "other_causes", NULL, CELL_TEXT, .get = get_other_causes },
	{ "references", NULL, CELL_TEXTS, .get = get_references },
	{ 0 },
};

static const struct column columns[] = {
	{ "reports", NULL, LIST(answer, reports, report_columns) },
	{ 0 },
};

static void print_names(const struct output *output, const char *title, const struct strings *names,
			const char *separator)
{
	AUTO_BUF(text);

	buf_list(&text, names, separator);
	output_line(output, "%s%s", title, names->len ? buf_str(&text) : "none");
}

/* Typed numbers get only their names, and doubts about the kernel go to stderr. */
static bool shows_kernel(const struct decoded *decoded)
{
	return decoded->report.kind != REPORT_NUMBERS && decoded_depends_on_kernel(decoded);
}

static void print_facts(const struct decoded *decoded, const struct output *output)
{
	const struct report *report = &decoded->report;
	const bool is_sent = report->kind == REPORT_NUMBERS || report->kind == REPORT_BAD_OFFLOAD;
	const bool is_alone = !report->features.known && !*report->device && !shows_kernel(decoded);

	if (*report->device)
		output_line(output, "device:   %s", report->device);
	if (*report->logged.driver)
		output_line(output, "driver:   %s%s%s", report->logged.driver,
			    *report->logged.bus ? ", at " : "", report->logged.bus);
	if (report->kind == REPORT_PLAIN)
		output_line(output, "symptom:  %s%s%s", decoded->symptom->name,
			    *report->caller ? ", in " : "", report->caller);
	if (report->logged.count > 1)
		output_line(output, "count:    %u", report->logged.count);
	if (decoded->gso_type.len || (is_sent && report->gso_type.known))
		print_names(output, is_alone ? "" : "gso_type: ", &decoded->gso_type, "|");
	if (decoded->virtio_type.len)
		print_names(output, "virtio:   ", &decoded->virtio_type, "|");
	if (report->features.known)
		print_names(output, "features: ", &decoded->features, " ");
	if (is_sent && report->gso_type.known && report->features.known)
		print_names(output, "missing:  ", &decoded->missing, " ");
}

static void print_advice(const struct decoded *decoded, const struct output *output)
{
	const struct fault *known = decoded->known;
	AUTO_BUF(workarounds);

	if (known)
		output_line(output, "known:    %s", known->summary);
	buf_list(&workarounds, &decoded->workarounds, ", then ");
	if (workarounds.len)
		output_line(output, "try:      %s, %s", workarounds.data, place_of(decoded)->text);
	if (other_causes(decoded))
		output_line(output, "or else:  %s", other_causes(decoded));
	for (size_t i = 0; known && i < FAULT_REFERENCES_MAX && known->references[i]; i++)
		output_command(output, "see:      %s", known->references[i]);
}

static void print_report(const struct decoded *decoded, const struct output *output)
{
	const bool with_kernel = shows_kernel(decoded);
	AUTO_BUF(note);

	print_facts(decoded, output);
	word_fault(&note, decoded);
	if (note.len)
		output_line(output, "note:     %s", buf_str(&note));
	print_advice(decoded, output);
	if (with_kernel)
		output_line(output, "kernel:   %s, %s", decoded->origin.release,
			    sources[decoded->origin.source].text);
	for (enum doubt doubt = 0; doubt < DOUBT_COUNT; doubt++) {
		if (!(decoded->doubts & BIT(doubt)))
			continue;
		if (with_kernel || (BIT(doubt) & TEXT_DOUBTS))
			output_line(output, "caveat:   %s", doubt_wording(decoded, doubt)->text);
		else
			log_line("%s", doubt_wording(decoded, doubt)->text);
	}
}

static void print_sought(const struct output *output)
{
	AUTO_BUF(sought);

	for (enum symptom symptom = 0; symptom < SYMPTOM_COUNT; symptom++)
		if (symptom_rows[symptom].lines[0])
			buf_join(&sought, ", ", symptom_rows[symptom].title);
	output_line(output, "the log has none of these: %s, failed changes of features",
		    sought.data);
	output_line(
		output,
		"most faults of offloads are never logged; 'gsoctl doctor' and 'gsoctl bisect' look further");
}

static void print(const void *row, const struct output *output)
{
	const struct decodeds *reports = &ROW(answer)->reports;
	const bool continued = ROW(answer)->continued;

	vec_for_each(decoded, reports) {
		if (continued || decoded != reports->at)
			putc('\n', output->stream);
		print_report(decoded, output);
	}
	if (!reports->len && !continued)
		print_sought(output);
}

void decode_write(const struct output *output, const struct decodeds *reports, bool continued)
{
	const struct answer answer = { *reports, continued };

	output_write(output, &(struct result){ columns, &answer, .print = print });
}
