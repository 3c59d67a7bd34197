// SPDX-License-Identifier: GPL-2.0-or-later
/* The input is pasted output of ethtool -k.  What is accepted must survive a snapshot unchanged. */
#include "formats/paste.h"

#include "fuzz.h"
#include "model/advice/diff.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(input_close) struct input input = input_of(data, size), stored = { 0 };
	CLEANUP(world_free) struct world world = { 0 }, copy = { 0 };
	CLEANUP(diff_free) struct differences found = { 0 };
	AUTO_FREE char *text = NULL;
	struct error err;

	if (paste_read(&input, &world, &err)) {
		require_usage_error(&err);
		return 0;
	}
	text = snapshot_text(&world);
	stored = input_of(text, strlen(text));
	require(!snapshot_read(&stored, &copy, &err));
	require(diff_worlds(&world, &copy, &found) && !found.len);
	diff_worlds(&world, sample_world(), &found);
	return 0;
}
