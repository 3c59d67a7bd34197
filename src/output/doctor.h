/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a diagnosis appears in each format. */
#pragma once

#include "model/advice/diagnosis.h"
#include "output/result.h"

/* For a row that is a struct diagnosis. */
extern const struct column diagnosis_columns[];

void diagnosis_print(const void *row, const struct output *output);
int diagnosis_publish(const struct diagnosis *diagnosis, const struct output *output,
		      struct error *err);
