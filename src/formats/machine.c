// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/machine.h"

#include <ctype.h>

#include "formats/paste.h"
#include "formats/snapshot.h"

/* The first byte that is no white space and no part of a byte-order mark.  It stays unread. */
static int peek(struct input *input)
{
	int c;

	while ((c = getc_unlocked(input->stream)) > 0 && strchr(" \t\r\n\xef\xbb\xbf", c) &&
	       input->consumed++ <= INPUT_MAX)
		input->lines_skipped += c == '\n';
	return ungetc(c, input->stream);
}

/* Bug trackers open a block of code with "{code}", "{noformat}" or "{{{". */
static bool may_be_snapshot(struct input *input)
{
	const int first = peek(input);
	int second;

	if (first != '{')
		return first == EOF;
	getc_unlocked(input->stream);
	second = ungetc(getc_unlocked(input->stream), input->stream);
	ungetc('{', input->stream);
	return second != '{' && !islower(second);
}

/* A snapshot is an object, and may be too large to hold.  ethtool's JSON is an array. */
int machine_read(struct input *input, struct world *world, struct error *err)
{
	if (may_be_snapshot(input))
		return snapshot_read(input, world, err);
	return input_check_size(input, err) ? -1 : paste_read(input, world, err);
}

int machine_load(const char *path, struct world *world, struct error *err)
{
	CLEANUP(input_close) struct input input = { 0 };

	return input_open_any_size(&input, path, err) ? -1 : machine_read(&input, world, err);
}
