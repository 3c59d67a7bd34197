// SPDX-License-Identifier: GPL-2.0-or-later
/* The format for people, whose sentences are each result's own. */
#include "output/format.h"
#include "output/warnings.h"

static void write_text(const struct result *result, const struct output *output)
{
	CLEANUP(strings_free) struct strings notes = { 0 };

	if (result->print)
		result->print(result->row, output);
	if (result->session)
		notes = warnings_about_fixes(result->session);
	vec_for_each(note, &notes)
		output_line(output, "note: %s", *note);
}

const struct format format_text = { write_text };
