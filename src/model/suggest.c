// SPDX-License-Identifier: GPL-2.0-or-later
#include "model/suggest.h"

#include "base/escape.h"
#include "model/selector.h"

void suggest_word(struct buf *out, const char *word)
{
	AUTO_BUF(safe);

	if (*word == '-')
		buf_printf(&safe, "\\x%02x", *word++);
	escape(&safe, word, "");
	buf_puts(out, " ");
	shell_quote(out, buf_str(&safe));
}

void suggest_command(struct buf *out, const char *verb, const struct device *dev)
{
	AUTO_BUF(name);

	buf_puts(out, "gsoctl");
	if (dev->netns->name) {
		buf_puts(out, " -n");
		suggest_word(out, dev->netns->name);
	}
	suggest_word(out, verb);
	/* An exact name wins over a pattern; once it has escapes, it is no longer exact. */
	if (is_printable(dev->name) && dev->name[0] != '-')
		buf_puts(&name, dev->name);
	else
		selector_spell_name(&name, dev->name);
	suggest_word(out, buf_str(&name));
}
