/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Findings about a feature, in words. */
#pragma once

#include "change/plan.h"
#include "output/result.h"

/* For rows of struct finding. */
extern const struct column finding_columns[];

/* Appends a clause: "it needs tx-scatter-gather, which is off". */
void finding_word(struct buf *out, const struct finding *finding);
/* The device, the feature and its state, and then that clause. */
void finding_word_sentence(struct buf *out, const struct finding *finding);
/* For one of a record's @unmet: "tx-udp-segmentation cannot turn on: " and the clause. */
void finding_word_refusal(struct buf *out, const struct record *record, size_t index);
/* If @err is the refusal of @plan, makes it say why. */
void finding_word_error(struct error *err, const struct plan *plan);

/* "on" or "off"; for a limit, its value or "missing". */
struct finding_state {
	char text[sizeof("4294967295")];
};

struct finding_state finding_state(const struct finding *finding);
