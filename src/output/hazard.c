// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/hazard.h"

#include "output/device.h"

void hazard_word(struct buf *out, const struct hazard *hazard)
{
	const char *rest = hazard->fault->harm;

	for (const char *mark; (mark = strchr(rest, '%')); rest = mark + 2) {
		buf_printf(out, "%.*s", (int)(mark - rest), rest);
		if (mark[1] == 'R')
			buf_puts(out, hazard->risk == RISK_CERTAIN ? "are" : "can be");
		else
			buf_puts(out, device_label(mark[1] == 'D' ? hazard->dev : hazard->at).text);
	}
	buf_puts(out, rest);
}
