// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/net/release.h"

#include <stdlib.h>
#include <sys/param.h>

uint64_t release_parse(const char *text)
{
	unsigned long parts[3] = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		char *rest;
		const unsigned long part = strtoul(text, &rest, 10);

		parts[i] = MIN(part, UINT16_MAX);
		if (*rest != '.')
			break;
		text = rest + 1;
	}
	return RELEASE(parts[0], parts[1], parts[2]);
}
