/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The sentences for the model's reasons and notes.  Each appends nothing if there is nothing to
 * say. */
#pragma once

#include "model/advice/path.h"
#include "output/result.h"

/* An obstacle, predicted or seen, with the facts that its sentence names. */
struct obstacle_facts {
	enum obstacle obstacle;
	known_set missing;
	const struct device *dev; /* optional: to say why those are off */
	uint64_t amount;	  /* of bytes or segments */
	enum limit limit;
	uint32_t limit_value;
	const char *who; /* the kind, qdisc or function that splits */
};

void reason_of_obstacle(struct buf *out, const struct obstacle_facts *facts);
/* With @causes, it also says why features are off, which takes longer. */
void reason_of_check(struct buf *out, const struct xmit_check *check, bool causes);
/* If a feature that is to blame is fixed: that the device cannot, and which other port can. */
void reason_of_inability(struct buf *out, const struct xmit_check *check);
void reason_of_hop(struct buf *out, const struct hop *hop);
/* The device that is most to blame, and why. */
void reason_of_path(struct buf *out, const struct path *path);
/* What GRO merges into a packet of these types, in the plural. */
const char *reason_name_singles(gso_set types);
/* Why a way cannot be followed, or GRO merges nothing, or a packet is dropped; else NULL. */
const char *reason_of_ending(enum ending ending);
/* What goes wrong, as a sentence that names the devices. */
void hazard_word(struct buf *out, const struct hazard *hazard);
/* A @sentence of a row of the table of faults, for @hazard and with what a note or strike adds. */
void fault_word(struct buf *out, const char *sentence, const struct hazard *hazard, uint32_t number,
		enum limit limit);

/* For rows of struct note. */
extern const struct column note_columns[];
/* The sentences of those notes that are not routine.  The caller frees them. */
struct strings note_caveats(const struct notes *notes);
void note_word(struct buf *out, const struct note *note);
