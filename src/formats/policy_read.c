// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The reader is forgiving about how a file was typed or saved, and strict about what it says.
 * A file is read whole before any of it is parsed, so that one over the limits costs little.
 */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

#include "base/text.h"
#include "base/words.h"
#include "formats/policy.h"

#define LINE_MAX_BYTES (64 << 10)
#define SECTIONS_MAX 500000
#define BLANKS " \t\f\v"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
	const struct catalog *catalog;
	struct policy *policy;
	const char *file;
	uint32_t line;
	bool in_section, saved;
};

static char *skip_blanks(char *text)
{
	return text + strspn(text, BLANKS);
}

static void trim_end(char *text)
{
	for (size_t len = strlen(text); len && strchr(BLANKS, text[len - 1]); len--)
		text[len - 1] = '\0';
}

static bool is_comment_or_end(char *text)
{
	return strchr("#;", *skip_blanks(text));
}

static bool is_quote(char c)
{
	return c == '"' || c == '\'';
}

static int read_heading(struct reader *reader, char *text, struct error *err)
{
	char *end = strchr(text, ']');
	size_t len;

	/* A glob has brackets of its own: ours is the first that nothing but a comment follows. */
	while (end && !is_comment_or_end(end + 1))
		end = strchr(end + 1, ']');
	if (!end)
		return fail(err, STATUS_USAGE, "a section heading must end with ']'");
	*end = '\0';
	text = skip_blanks(text);
	trim_end(text);
	len = strlen(text);
	if (len > 1 && is_quote(text[0]) && text[len - 1] == text[0]) {
		text[len - 1] = '\0';
		text++;
	}
	if (reader->policy->sections.len == SECTIONS_MAX)
		return fail(err, STATUS_USAGE, "more than the limit of %d sections", SECTIONS_MAX);
	vec_push(&reader->policy->sections, (struct section){
						    .selector = selector_parse(text, false),
						    .saved = reader->saved,
						    .file = reader->file,
						    .line = reader->line,
					    });
	reader->in_section = true;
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
	return goal_add(&section->goal, reader->catalog, key, value, err);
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
	if (skip_prefix(line, POLICY_SAVED_HEADING))
		reader->saved = true;
	if (is_comment_or_end(line))
		return 0;
	return *line == '[' ? read_heading(reader, line + 1, err) : read_setting(reader, line, err);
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
	for (char *rest = text.data; rest;) {
		reader.line++;
		if (read_line(&reader, strsep(&rest, "\n"), err))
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

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

static int load_directory(const struct catalog *catalog, struct policy *policy, struct error *err)
{
	struct dirent **entries;
	int count = scandir(POLICY_DIRECTORY, &entries, is_policy_file, by_name), result = 0;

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
