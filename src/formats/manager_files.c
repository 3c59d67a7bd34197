// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/manager_files.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "model/policy/site.h"

#define NETPLAN_FILE "70-gsoctl.yaml"
#define NMCLI_FILE "gsoctl-nmcli.sh"

/*
 * NetworkManager shows a device that others have set up as connected, with a profile under /run.
 * To modify such a profile would save it, and from then on NetworkManager would own the device.
 * Where it keeps its own profiles in netplan's files, those are under /run too.  nmcli lists a
 * profile once for each device only if it is asked for DEVICE.
 */
static const char nmcli_head[] =
	"# Changes the profile that is active on each device, from its next activation.\n"
	"failed=0\n"
	"offloads() {\n"
	"\tdevice=$1\n"
	"\tshift\n"
	"\tuuid=$(nmcli -g GENERAL.CON-UUID device show \"$device\") || return\n"
	"\tfile=$(nmcli -g UUID,FILENAME,DEVICE connection show --active | sed -n \"s/^$uuid://p\")\n"
	"\tcase $file in\n"
	"\t'') why='it has no active profile' ;;\n"
	"\t*'\n'*) why='its profile is active on other devices too' ;;\n"
	"\t*/netplan-NM-*) why= ;;\n"
	"\t/run/* | /var/run/*) why='its profile is not a saved one, and a change would save it' ;;\n"
	"\t*) why= ;;\n"
	"\tesac\n"
	"\t[ -z \"$why\" ] || { printf '%s: left out: %s\\n' \"$device\" \"$why\" >&2; return 1; }\n"
	"\tnmcli connection modify uuid \"$uuid\" \"$@\"\n"
	"}\n";

bool manager_files_owns(enum manager manager, const char *name)
{
	static const char *const patterns[MANAGER_COUNT] = {
		[MANAGER_LINK] = LINK_PATTERN,
		[MANAGER_NMCLI] = NMCLI_FILE,
		[MANAGER_NETPLAN] = NETPLAN_FILE,
	};

	return !fnmatch(patterns[manager], name, 0);
}

/* A selector ignores case and takes '-' for '_', but udev needs the driver's own spelling. */
static void write_driver(struct buf *out, const char *driver)
{
	AUTO_FREE char *usual = xstrdup(driver);

	for (char *at = usual; *at; at++)
		*at = (char)(*at == '-' ? '_' : tolower((unsigned char)*at));
	if (streq(driver, usual))
		buf_printf(out, "Driver=%s\n", driver);
	else
		buf_printf(out, "Driver=%s %s\n", driver, usual);
}

static void write_match(struct buf *out, const struct term *term, enum udev_name name)
{
	static const char *const keys[UDEV_NAME_COUNT] = {
		[UDEV_NAME_ORIGINAL] = "OriginalName",
		[UDEV_NAME_ONBOARD] = "Property=ID_NET_NAME_ONBOARD",
		[UDEV_NAME_SLOT] = "Property=ID_NET_NAME_SLOT",
		[UDEV_NAME_PATH] = "Property=ID_NET_NAME_PATH",
	};
	char mac[3 * HW_ADDRESS_MAX];

	if (term->type == TERM_MAC)
		buf_printf(out, "MACAddress=%s\n", hw_address_format(&term->mac, mac));
	else if (term->type == TERM_DRIVER)
		write_driver(out, term->value);
	else if (term->type == TERM_KIND && streq(term->value, KIND_PHYSICAL))
		buf_puts(out, "Kind=!*\nType=!loopback\n");
	else if (term->type == TERM_KIND)
		buf_printf(out, "Kind=%s\n", term->value);
	else
		buf_printf(out, "%s=%s\n", keys[name], term->type == TERM_ALL ? "*" : term->value);
}

static void write_link(struct buf *out, const struct site *site, const struct export_unit *unit,
		       enum udev_name name)
{
	buf_puts(out, "[Match]\n");
	for (enum term_family family = 0; family < FAMILY_COUNT; family++)
		if (unit->terms[family])
			write_match(out, unit->terms[family], name);
	if (site->default_text.len) {
		buf_puts(out, "\n# udev applies one file to a device, so this repeats ");
		text_escape(out, site->default_path, "");
		buf_printf(out, ".\n%s", buf_str(&site->default_text));
	}
	buf_puts(out, "\n[Link]\n");
	vec_for_each(setting, &unit->settings) {
		if (setting->is_limit)
			buf_printf(out, "%s=%u\n", setting->key, setting->value);
		else
			buf_printf(out, "%s=%s\n", setting->key, setting->value ? "yes" : "no");
	}
}

static uint32_t names_of(const struct export_unit *unit)
{
	const struct term *term = unit->terms[FAMILY_NAME];

	return term ? udev_names_of(term) : BIT(UDEV_NAME_ORIGINAL);
}

/*
 * A file has to meet all of its conditions, so each name that a device may have takes one.  udev
 * reads them in the order of their own names, so the numbers are all as wide.
 */
static void write_links(const struct export *export, struct manager_files *files)
{
	size_t count = 0;
	int width;

	vec_for_each(unit, &export->units)
		count += (size_t)__builtin_popcount(names_of(unit));
	width = snprintf(NULL, 0, "%zu", count);
	vec_for_each(unit, &export->units) {
		for (enum udev_name name = 0; name < UDEV_NAME_COUNT; name++) {
			AUTO_BUF(text);
			char *file;

			if (!(names_of(unit) & BIT(name)))
				continue;
			file = xasprintf(LINK_PREFIX "%0*zu.link", width, files->len + 1);
			buf_printf(&text, "# /etc/systemd/network/%s\n", file);
			write_link(&text, export->site, unit, name);
			vec_push(files, (struct manager_file){ file, buf_take(&text) });
		}
	}
}

/* The script ends in a test and not in "exit", so that it can be pasted into a shell. */
static struct manager_file write_nmcli(const struct export *export)
{
	AUTO_BUF(out);

	buf_puts(&out, nmcli_head);
	vec_for_each(unit, &export->units) {
		buf_puts(&out, "offloads ");
		text_shell_quote(&out, unit->terms[FAMILY_NAME]->value);
		vec_for_each(setting, &unit->settings)
			buf_printf(&out, " " NMCLI_PREFIX "%s %s", setting->key,
				   on_off(setting->value));
		buf_puts(&out, " || failed=1\n");
	}
	buf_puts(&out, "[ \"$failed\" = 0 ]\n");
	return (struct manager_file){ xstrdup(NMCLI_FILE), buf_take(&out) };
}

static struct manager_file write_netplan(const struct export *export)
{
	AUTO_BUF(out);

	buf_puts(&out, "# /etc/netplan/" NETPLAN_FILE "\n"
		       "# This adds to the definitions of the same ids in the other files.\n"
		       "network:\n  version: 2\n  ethernets:\n");
	vec_for_each(unit, &export->units) {
		buf_printf(&out, "    \"%s\":\n", unit->netplan_id);
		vec_for_each(setting, &unit->settings)
			buf_printf(&out, "      %s: %s\n", setting->key,
				   setting->value ? "true" : "false");
	}
	return (struct manager_file){ xstrdup(NETPLAN_FILE), buf_take(&out) };
}

void manager_files_write(const struct export *export, struct manager_files *files)
{
	if (export->manager == MANAGER_LINK)
		write_links(export, files);
	else if (export->units.len)
		vec_push(files, export->manager == MANAGER_NMCLI ? write_nmcli(export)
								 : write_netplan(export));
}

void manager_files_free(struct manager_files *files)
{
	vec_for_each(file, files) {
		free(file->name);
		free(file->text);
	}
	vec_free(files);
}
