// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/escape.h"
#include "format/policy.h"

static void write_section(FILE *stream, const struct device *dev, bool name_namespaces)
{
	const struct catalog *catalog = catalog_of(dev);
	const struct featset changeable = featset_and(dev->features.hw, catalog->named);
	AUTO_BUF(text);

	buf_puts(&text, "\n[");
	selector_spell_name(&text, dev->name);
	buf_puts(&text, "]\n");
	if (name_namespaces) {
		buf_puts(&text, "netns = ");
		escape(&text, dev->netns->name ? dev->netns->name : OWN_NETNS, " \"#';\\");
		buf_puts(&text, "\n");
	}
	featset_for_each(bit, changeable) {
		buf_puts(&text, catalog->name[bit]);
		buf_puts(&text, featset_has(dev->features.wanted, bit) ? " = request-on\n"
								       : " = request-off\n");
	}
	fputs(buf_str(&text), stream);
}

void policy_write(FILE *stream, const struct devices *devices, bool name_namespaces)
{
	fputs("# Requested offloads.  Restore them with 'gsoctl apply'; see gsoctl.conf(5).\n",
	      stream);
	vec_for_each(dev, devices)
		write_section(stream, *dev, name_namespaces);
}
