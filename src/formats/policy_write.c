// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "formats/policy.h"

/* Where a container or a virtual machine ends, its devices go with it. */
static bool may_go(const struct device *dev, bool name_namespaces)
{
	const char *kind = dev->link.kind;

	if (streq(kind, "veth") || streq(kind, "netkit") || streq(kind, "tun"))
		return true;
	return name_namespaces &&
	       ((dev->netns->name && !*dev->netns->identity) || dev->link.foreign);
}

/* Calico and Xen give every guest's device the same address, which then tells nothing. */
static void write_id(struct buf *text, const struct device *dev)
{
	const struct hw_address *address = &dev->link.address;
	char spelled[3 * HW_ADDRESS_MAX];

	if (address->len > 2 &&
	    memcmp(address->bytes + 1, address->bytes + 2, address->len - 2) != 0)
		buf_printf(text, "device-id = %u/%s\n", dev->ifindex,
			   hw_address_format(address, spelled));
}

static void write_netns(struct buf *text, const struct device *dev)
{
	static const char special[] = " \"#';\\";
	const struct netns *ns = dev->netns;
	const bool identified = ns->name && *ns->identity;

	buf_puts(text, "netns = ");
	text_escape(text, ns->name ? ns->name : OWN_NETNS, special);
	if (identified) {
		buf_puts(text, "\nnetns-id = ");
		text_escape(text, ns->identity, special);
	}
	buf_puts(text, "\n");
}

static void write_section(FILE *stream, const struct device *dev, bool name_namespaces, bool force)
{
	const struct catalog *catalog = device_catalog(dev);
	const struct featset changeable = featset_and(dev->features.hw, catalog->named);
	const limit_set limits = limits_present(&dev->link) & LIMITS_SETTABLE;
	AUTO_BUF(text);

	buf_puts(&text, "\n[");
	selector_spell_name(&text, dev->name);
	buf_puts(&text, "]\n");
	if (name_namespaces)
		write_netns(&text, dev);
	write_id(&text, dev);
	if (may_go(dev, name_namespaces))
		buf_puts(&text, "optional = yes\n");
	if (force)
		buf_puts(&text, "force = yes\n");
	featset_for_each(bit, changeable) {
		buf_puts(&text, catalog->name[bit]);
		buf_puts(&text, featset_has(dev->features.wanted, bit) ? " = request-on\n"
								       : " = request-off\n");
	}
	limit_for_each(limit, limits)
		buf_printf(&text, "%s = %u\n", limit_name(limit), limit_get(&dev->link, limit));
	fputs(buf_str(&text), stream);
}

void policy_write(FILE *stream, const struct devices *devices, bool name_namespaces,
		  const bool *forced)
{
	fputs(POLICY_SAVED_HEADING "\n" POLICY_SAVED_PROMISE "\n", stream);
	vec_for_each(dev, devices)
		write_section(stream, *dev, name_namespaces, forced && forced[(*dev)->id]);
	fputs("\n" POLICY_SAVED_END "\n", stream);
}

static void write_cure_section(struct buf *text, const struct fix_steps *cure,
			       const struct device *dev)
{
	buf_puts(text, "[");
	selector_spell_name(text, dev->name);
	buf_puts(text, "]\n");
	if (dev->netns->name)
		write_netns(text, dev);
	/* Some program makes such a device, and may not have yet. */
	if (!dev->kind->is_nic || dev->netns->name)
		buf_puts(text, "optional = yes\n");
	vec_for_each(step, cure) {
		if (step->dev == dev && step->limit)
			buf_printf(text, "%s = %u\n", fix_step_setting(step), step->value);
		else if (step->dev == dev)
			buf_printf(text, "%s = %s\n", fix_step_setting(step), on_off(step->on));
	}
}

char *policy_of_cure(const struct fix_steps *cure, const struct strings *comment)
{
	AUTO_BUF(text);

	buf_puts(&text, "# Found by gsoctl bisect.\n");
	vec_for_each(line, comment) {
		buf_puts(&text, "# ");
		text_escape(&text, *line, "");
		buf_puts(&text, "\n");
	}
	vec_for_each(step, cure) {
		bool is_written = false;

		for (const struct fix_step *earlier = cure->at; earlier < step; earlier++)
			is_written |= earlier->dev == step->dev;
		if (!is_written)
			write_cure_section(&text, cure, step->dev);
	}
	return buf_take(&text);
}

int policy_save_cure(const char *path, const char *policy, struct error *err)
{
	AUTO_FREE char *earlier = NULL;
	struct stat status;
	size_t size = 0;
	AUTO_BUF(text);

	if (!stat(path, &status) && S_ISREG(status.st_mode) && status.st_size) {
		FILE *file = fopen(path, "re");
		const bool is_read =
			file && getdelim(&earlier, &size, '\0', file) == status.st_size;

		if (file)
			fclose(file);
		if (!is_read)
			return fail(err, STATUS_SYSTEM, "cannot add to %s, so it is left alone",
				    path);
		if (strstr(earlier, strstr(policy, "\n[")))
			return 0;
		buf_printf(&text, "%s\n", earlier);
	}
	buf_puts(&text, policy);
	return replace_file(path, buf_str(&text), err);
}
