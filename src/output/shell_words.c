// SPDX-License-Identifier: GPL-2.0-or-later
#include "output/shell_words.h"

#include "base/text.h"
#include "model/policy/selector.h"

void shell_words_add(struct buf *out, const char *word)
{
	AUTO_BUF(safe);

	if (*word == '-')
		buf_printf(&safe, "\\x%02x", *word++);
	text_escape(&safe, word, "");
	buf_puts(out, " ");
	text_shell_quote(out, buf_str(&safe));
}

void shell_words_start_in(struct buf *out, const char *verb, const struct netns *ns)
{
	buf_puts(out, "gsoctl");
	if (ns->name) {
		buf_puts(out, " -n");
		shell_words_add(out, ns->name);
	}
	shell_words_add(out, verb);
}

void shell_words_start(struct buf *out, const char *verb, const struct device *dev)
{
	AUTO_BUF(name);

	shell_words_start_in(out, verb, dev->netns);
	/* An exact name wins over a pattern; once it has escapes, it is no longer exact. */
	if (text_is_printable(dev->name) && dev->name[0] != '-')
		buf_puts(&name, dev->name);
	else
		selector_spell_name(&name, dev->name);
	shell_words_add(out, buf_str(&name));
}

static void add_setting(struct buf *command, const struct fix_step *step)
{
	if (step->limit) {
		buf_printf(command, " %s %u", limit_name(step->limit), step->value);
		return;
	}
	shell_words_add(command, device_catalog(step->dev)->name[step->bit]);
	buf_printf(command, " %s%s", step->request_only ? "request-" : "", on_off(step->on));
}

void shell_words_of_steps(const struct fix_steps *steps, struct strings *commands)
{
	AUTO_BUF(command);

	vec_for_each(step, steps) {
		if (!command.len)
			shell_words_start(&command, "set", step->dev);
		add_setting(&command, step);
		if (step == vec_last(steps) || step[1].dev != step->dev)
			vec_push(commands, buf_take(&command));
	}
}

void shell_words_turn(struct buf *out, const struct device *dev, known_set features, bool on)
{
	shell_words_start(out, "set", dev);
	for (; features; features &= features - 1)
		buf_printf(out, " %s %s", known_name(__builtin_ctzll(features)), on_off(on));
}
