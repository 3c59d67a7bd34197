// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Reading and writing policies.  The reader is forgiving about how a file was typed or saved, and
 * strict about what it says.  A file is read whole before any of it is parsed, so that one over the
 * limits costs little.
 */
#include "formats/policy.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

#define LINE_MAX_BYTES (64 << 10)
#define SECTIONS_MAX 500000
#define TERMS_MAX 1000000
#define DIGITS "0123456789"
#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/* The first line of what the save command writes. */
#define SAVED_HEADING "# Requested offloads.  Restore them with 'gsoctl apply'; see gsoctl.conf(5)."
/* Its second line and its last.  Releases 0.1.0 and 0.2.0 wrote neither. */
#define SAVED_NOTICE "# Keep the last line, which shows that the file is whole."
#define SAVED_END "# End of the saved offloads."

struct reader {
	const struct catalog *catalog;
	struct policy *policy;
	const char *file;
	uint32_t line;
	bool in_section, saved;
	bool end_is_due; /* SAVED_END is still to come */
};

static char *skip_blanks(char *text)
{
	return text + strspn(text, BLANKS);
}

static bool is_comment_or_end(char *text)
{
	return strchr("#;", *skip_blanks(text));
}

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

/* Drops the quotes around the whole of @text, or around any of its terms. */
static void unquote_selector(char *text)
{
	char *out = text;

	for (char *at = text; *at;) {
		char *start = skip_blanks(at);
		char *end = is_quote(*start) ? strchr(start + 1, *start) : NULL;
		const bool quoted = end && strchr(",", *skip_blanks(end + 1));

		start = quoted ? start + 1 : at;
		end = quoted ? end : at + strcspn(at, ",");
		at = quoted ? skip_blanks(end + 1) : end;
		memmove(out, start, end - start);
		out += end - start;
		if (*at)
			*out++ = *at++;
	}
	*out = '\0';
}

static int read_heading(struct reader *reader, char *text, struct error *err)
{
	char *end = strchr(text, ']');

	/* A glob has brackets of its own: ours is the first that nothing but a comment follows. */
	while (end && !is_comment_or_end(end + 1))
		end = strchr(end + 1, ']');
	if (!end)
		return fail(err, STATUS_USAGE, "a section heading must end with ']'");
	*end = '\0';
	text = skip_blanks(text);
	while (end > text && strchr(BLANKS, end[-1]))
		*--end = '\0';
	unquote_selector(text);
	if (reader->policy->sections.len == SECTIONS_MAX)
		return fail(err, STATUS_USAGE, "more than the limit of %d sections", SECTIONS_MAX);
	vec_push(&reader->policy->sections, (struct section){
						    .selector = selector_parse(text, false),
						    .saved = reader->saved,
						    .file = reader->file,
						    .line = reader->line,
					    });
	reader->in_section = true;
	reader->policy->terms += vec_last(&reader->policy->sections)->selector.terms.len;
	if (reader->policy->terms > TERMS_MAX)
		return fail(err, STATUS_USAGE, "more than the limit of %d terms in all selectors",
			    TERMS_MAX);
	return selector_check(&vec_last(&reader->policy->sections)->selector, err);
}

/* Cuts the value out of @text, less its quotes and any comment. */
static char *take_value(char *text, struct error *err)
{
	char *end;

	if (is_quote(*text)) {
		end = strchr(text + 1, *text);
		if (!end) {
			error_set(err, STATUS_USAGE, "the quote is not closed");
			return NULL;
		}
		text++;
	} else {
		end = text + strcspn(text, BLANKS "#;");
	}
	if (!is_comment_or_end(end + is_quote(*end))) {
		error_set(err, STATUS_USAGE,
			  "unexpected '%.80s' after the value; write one setting a line",
			  skip_blanks(end + 1));
		return NULL;
	}
	*end = '\0';
	return text;
}

static int read_switch(const char *key, const char *value, bool *on, struct error *err)
{
	if (word_parse_bool(value, on))
		return 0;
	return fail(err, STATUS_USAGE, "%s takes yes or no, not '%.80s'", key, value);
}

static int read_netns(struct section *section, const char *value, struct error *err)
{
	if (!*value)
		return fail(err, STATUS_USAGE, "netns needs a name, a process id or a path");
	free(section->netns);
	section->netns = xstrdup(value);
	text_unescape(section->netns);
	free(section->netns_id);
	section->netns_id = NULL;
	return 0;
}

static int read_netns_id(struct section *section, const char *value, struct error *err)
{
	if (!section->netns || streq(section->netns, OWN_NETNS))
		return fail(err, STATUS_USAGE, "netns-id must follow the netns that it is about");
	if (fnmatch("?*/[0-9]*/[0-9]*/[0-9]*", value, FNM_PATHNAME))
		return fail(err, STATUS_USAGE,
			    "'%.80s' is not a netns-id as 'gsoctl -A save' writes it", value);
	free(section->netns_id);
	section->netns_id = xstrdup(value);
	return 0;
}

static int read_device_id(struct section *section, const char *value, struct error *err)
{
	struct device_id *id = &section->selector.saved_from;
	const size_t digits = strspn(value, DIGITS);

	if (!digits || digits > 10 || value[digits] != '/' ||
	    !hw_address_parse(value + digits + 1, &id->address))
		return fail(err, STATUS_USAGE,
			    "'%.80s' is not a device-id as 'gsoctl save' writes it", value);
	id->ifindex = (uint32_t)strtoul(value, NULL, 10);
	return 0;
}

static int read_setting(struct reader *reader, char *key, struct error *err)
{
	char *key_end = key + strcspn(key, BLANKS "=:"), *value = skip_blanks(key_end);
	struct section *section;

	if (key_end == key)
		return fail(err, STATUS_USAGE, "a setting must start with its name");
	if (!reader->in_section)
		return fail(err, STATUS_USAGE,
			    "'%.80s' stands before any section; start with one, such as [eth0]",
			    key);
	if (*value == '=' || *value == ':')
		value = skip_blanks(value + 1);
	value = take_value(value, err);
	if (!value)
		return -1;
	*key_end = '\0';

	section = vec_last(&reader->policy->sections);
	if (word_eq(key, "stack"))
		return read_switch(key, value, &section->stack, err);
	if (word_eq(key, "optional"))
		return read_switch(key, value, &section->optional, err);
	if (word_eq(key, "skip-unsupported"))
		return read_switch(key, value, &section->skip_unsupported, err);
	if (word_eq(key, "force"))
		return read_switch(key, value, &section->force, err);
	if (word_eq(key, "netns"))
		return read_netns(section, value, err);
	if (word_eq(key, "netns-id"))
		return read_netns_id(section, value, err);
	if (word_eq(key, "device-id"))
		return read_device_id(section, value, err);
	return goal_add(&section->goal, reader->catalog, key, value, err);
}

static int cut_off(struct error *err)
{
	return fail(err, STATUS_USAGE,
		    "the file is cut off: what 'gsoctl save' wrote ends with the line '%s'",
		    SAVED_END);
}

static int read_comment(struct reader *reader, const char *line, struct error *err)
{
	if (skip_prefix(line, SAVED_HEADING))
		reader->saved = true;
	if (skip_prefix(line, SAVED_END))
		reader->saved = reader->end_is_due = false;
	if (!skip_prefix(line, SAVED_NOTICE))
		return 0;
	if (reader->end_is_due)
		return cut_off(err);
	reader->end_is_due = true;
	return 0;
}

/* Replaces the complaint about @line if that shows the file to be of another kind. */
static void name_foreign_file(const struct reader *reader, const char *line, struct error *err)
{
	static const char managers[] =
		"put its offloads, under the same names, below a heading such as [eth0] or [driver:igb]";
	static const char machine[] = "'gsoctl --from FILE save' makes a policy of it";
	static const struct {
		const char *section, *start, *what, *advice;
	} kinds[] = {
		{ "Match", "", "a .link or .network file of systemd's", managers },
		{ "connection", "", "a profile of NetworkManager's", managers },
		{ NULL, "network:", "a file of netplan's", managers },
		{ NULL, "auto ", "an interfaces file of ifupdown's", managers },
		{ NULL, "allow-hotplug ", "an interfaces file of ifupdown's", managers },
		{ NULL, "iface ", "an interfaces file of ifupdown's", managers },
		{ NULL, "source /", "an interfaces file of ifupdown's", managers },
		{ NULL, "ethtool ", "a command of ethtool's", managers },
		{ NULL, "Features for ", "the output of ethtool -k", machine },
		{ NULL, "{\"schema\":1,\"version\"", "a snapshot", machine },
		{ NULL, "{", "JSON", "gsoctl.conf(5) describes the format" },
	};
	const char *section =
		reader->in_section ? vec_last(&reader->policy->sections)->selector.text : "";

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (streq(section, kinds[i].section ?: "") && skip_prefix(line, kinds[i].start)) {
			error_set(err, STATUS_USAGE, "this is %s, not a policy; %s", kinds[i].what,
				  kinds[i].advice);
			return;
		}
	}
}

static int read_line(struct reader *reader, char *line, struct error *err)
{
	/* Files that were joined with cat have their marks in the middle. */
	if (skip_prefix(line, BYTE_ORDER_MARK))
		line += strlen(BYTE_ORDER_MARK);
	/* Text copied from a web page has these for spaces. */
	for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));)
		memset(at, ' ', strlen(NO_BREAK_SPACE));
	line = skip_blanks(line);
	if (is_comment_or_end(line))
		return read_comment(reader, line, err);
	if (*line == '[')
		return read_heading(reader, line + 1, err);
	if (!read_setting(reader, line, err))
		return 0;
	name_foreign_file(reader, line, err);
	return -1;
}

/*
 * @line is the last, and has no line end.  A saved file without SAVED_NOTICE shows a cut
 * only by that, which a shell's $(...) also removes.  So it passes unless a number may have lost
 * digits: no limit reaches ten times 65535.
 */
static int check_last_line(const struct reader *reader, const char *line, struct error *err)
{
	const char *value = strstr(line, " = ");

	if (reader->end_is_due && !strstr(line, SAVED_END))
		return cut_off(err);
	if (!reader->saved || !value || !isdigit((uint8_t)value[3]) ||
	    value[3 + strspn(value + 3, DIGITS)] || strtoul(value + 3, NULL, 10) >= UINT16_MAX)
		return 0;
	return fail(
		err, STATUS_USAGE,
		"the file seems to be cut off in '%.80s'; if that number is whole, end the line",
		line);
}

/* Whether @text ends within the first two lines of a saved file, before they can say so. */
static bool is_stub(const struct buf *text)
{
	return text->len > strlen("# Req") &&
	       skip_prefix(SAVED_HEADING "\n" SAVED_NOTICE, text->data);
}

/* Reads the whole file into @text, with each line ended by one '\n', whatever ended it before. */
static int slurp(struct input *input, struct buf *text, struct error *err)
{
	size_t len, column = 0, line = 1;
	bool after_return = false;
	char chunk[1 << 16];

	while ((len = fread(chunk, 1, sizeof(chunk), input->stream))) {
		size_t kept = 0;

		for (size_t i = 0; i < len; i++) {
			const char c = chunk[i];

			if (!c)
				return fail(
					err, STATUS_USAGE,
					"%s:%zu: a NUL byte; a policy is text in UTF-8, not UTF-16 or binary",
					input->name, line);
			if (c != '\r' && c != '\n') {
				chunk[kept++] = c;
				if (++column > LINE_MAX_BYTES)
					return fail(
						err, STATUS_USAGE,
						"%s:%zu: the line is longer than the limit of %d KiB",
						input->name, line, LINE_MAX_BYTES >> 10);
			} else if (c == '\r' || !after_return) {
				chunk[kept++] = '\n';
				column = 0;
				line++;
			}
			after_return = c == '\r';
		}
		input->consumed += len;
		if (input_check(input, err))
			return -1;
		buf_add(text, chunk, kept);
	}
	return input_check(input, err);
}

int policy_read(struct input *input, const struct catalog *catalog, struct policy *policy,
		struct error *err)
{
	struct reader reader = { catalog, policy, .file = xstrdup(input->name) };
	AUTO_BUF(text);

	vec_push(&policy->files, (char *)reader.file);
	if (slurp(input, &text, err))
		return -1;
	reader.end_is_due = is_stub(&text);
	for (char *rest = text.data; rest;) {
		char *line = strsep(&rest, "\n");

		reader.line++;
		if ((!rest && check_last_line(&reader, line, err)) || read_line(&reader, line, err))
			return fail_prefix(err, "%s:%u", reader.file, reader.line);
	}
	return 0;
}

static int load_file(const char *path, const struct catalog *catalog, struct policy *policy,
		     struct error *err)
{
	CLEANUP(input_close) struct input input = { 0 };

	return input_open(&input, path, err) ? -1 : policy_read(&input, catalog, policy, err);
}

static int is_policy_file(const struct dirent *entry)
{
	return !fnmatch("*.conf", entry->d_name, FNM_PERIOD);
}

/* No locale of ours collates, so alphasort() goes by the bytes. */
static int load_directory(const struct catalog *catalog, struct policy *policy, struct error *err)
{
	struct dirent **entries;
	int count = scandir(POLICY_DIRECTORY, &entries, is_policy_file, alphasort), result = 0;

	if (count < 0)
		return errno == ENOENT ? 0
				       : fail_errno(err, errno, "cannot read " POLICY_DIRECTORY);
	for (int i = 0; i < count; i++) {
		AUTO_FREE char *path = xasprintf(POLICY_DIRECTORY "/%s", entries[i]->d_name);

		if (!result)
			result = load_file(path, catalog, policy, err);
		free(entries[i]);
	}
	free(entries);
	return result;
}

int policy_load(const char *const *paths, size_t count, const struct catalog *catalog,
		struct policy *policy, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (load_file(paths[i], catalog, policy, err))
			return -1;
	return count ? 0 : load_directory(catalog, policy, err);
}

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

static void write_heading(struct buf *text, const struct device *dev, bool name_namespace)
{
	static const char special[] = " \"#';\\";
	const struct netns *ns = dev->netns;

	buf_puts(text, "[");
	selector_spell_name(text, dev->name);
	buf_puts(text, "]\n");
	if (!name_namespace)
		return;
	buf_puts(text, "netns = ");
	text_escape(text, ns->name ?: OWN_NETNS, special);
	if (ns->name && *ns->identity) {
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

	buf_puts(&text, "\n");
	write_heading(&text, dev, name_namespaces);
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
	fputs(SAVED_HEADING "\n" SAVED_NOTICE "\n", stream);
	vec_for_each(dev, devices)
		write_section(stream, *dev, name_namespaces, forced && forced[(*dev)->id]);
	fputs("\n" SAVED_END "\n", stream);
}

static void write_cure_section(struct buf *text, const struct fix_steps *cure,
			       const struct device *dev)
{
	write_heading(text, dev, dev->netns->name);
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
	struct stat status;
	AUTO_BUF(text);

	if (!stat(path, &status) && S_ISREG(status.st_mode) &&
	    file_read(path, INPUT_MAX >> 20, &text, err))
		return -1;
	if (text.len != strlen(buf_str(&text)))
		return fail(err, STATUS_SYSTEM, "cannot add to %s, so it is left alone", path);
	if (strstr(buf_str(&text), strstr(policy, "\n[")))
		return 0;
	buf_join(&text, "\n", policy);
	return replace_file(path, buf_str(&text), err);
}
