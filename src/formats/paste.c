// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The text is first rid of what mailers, browsers, terminals and logs add.  Then each line is a
 * heading, features, the start of JSON, or something else that is passed over.  Within a feature
 * any white space will do, since a line may have been wrapped, or all of them run together.
 */
#include "formats/paste.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/param.h>

#include "formats/json_read.h"
#include "formats/kernel_log.h"
#include "formats/kernel_log_marks.h"
#include "formats/paste_listing.h"

/* About 25,000 devices as text. */
#define PASTE_MAX ((size_t)64 << 20)
#define WORD_MAX 128
#define PREFIX_MAX 256
#define SPACE " \t\n"
#define DIGITS "0123456789"
#define BLANKS " \t"

static bool is_feature(const char *at)
{
	const size_t len = strspn(at, "abcdefghijklmnopqrstuvwxyz" DIGITS "-_");
	char name[FEATURE_NAME_SIZE];

	if (at[len] != ':' || len >= sizeof(name) || !memchr(at, '-', len))
		return false;
	memcpy(name, at, len);
	name[len] = '\0';
	return paste_listing_knows(name);
}

/* The length of the prefix that @line would have, or 0. */
static size_t find_start(const char *line)
{
	for (size_t i = 0; i < PREFIX_MAX && line[i] && line[i] != '\n'; i++)
		if ((!i || strchr(BLANKS ":]|>\"", line[i - 1])) &&
		    (skip_prefix(line + i, "Features for ") || is_feature(line + i)))
			return i;
	return 0;
}

/* What follows @prefix in @line, or NULL.  JSON writes a tab as \t. */
static const char *past_prefix(const char *line, const char *prefix)
{
	while (*(prefix += strspn(prefix, BLANKS))) {
		line += strspn(line, BLANKS);
		if (isdigit((uint8_t)*prefix) && isdigit((uint8_t)*line)) {
			prefix += strspn(prefix, DIGITS);
			line += strspn(line, DIGITS);
		} else if (*prefix++ != *line++) {
			return NULL;
		}
	}
	line += strspn(line, BLANKS);
	return skip_prefix(line, "\\t") ?: line;
}

/* A diff has its signs there, and a wrapped line the end of the feature before. */
static bool is_content(const char *prefix)
{
	static const char *const starts[] = {
		"on ", "off ", "on]", "off]", "[fixed", "[requested"
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (skip_prefix(prefix, starts[i]))
			return true;
	return !prefix[strspn(prefix, BLANKS "+-<")];
}

static void learn_prefix(const char *line, const char *next, char prefix[PREFIX_MAX])
{
	const size_t len = find_start(line);
	char found[PREFIX_MAX];
	const char *rest;

	if (!len)
		return;
	snprintf(found, sizeof(found), "%.*s", (int)len, line);
	rest = past_prefix(next, found);
	if (rest && is_feature(rest) && !is_content(found))
		memcpy(prefix, found, len + 1);
}

static const char *next_line(const char *line)
{
	line += strcspn(line, "\n");
	return line + !!*line;
}

/*
 * Removes, in place, what a log or a remote shell has put before each line.  Logs have too many
 * layouts to list, and prose names features too.  So the text before a heading or a feature counts
 * as a prefix only if the next line has it again, with a feature after it.  It is then removed from
 * every line that starts alike, whatever the numbers in it.
 */
static void strip_prefixes(char *text)
{
	char prefix[PREFIX_MAX] = "", *out = text;

	/* The command line and the output of ethtool -i may come before the first listing. */
	for (const char *line = text; *line && !*prefix; line = next_line(line))
		learn_prefix(line, next_line(line), prefix);
	if (!*prefix)
		return;
	for (const char *line = text, *next; *line; line = next) {
		const char *rest = past_prefix(line, prefix);
		size_t len;

		next = next_line(line);
		if (!rest) {
			learn_prefix(line, next, prefix);
			rest = past_prefix(line, prefix) ?: line;
		}
		len = next - rest;
		/* Ansible lists the lines as strings. */
		if (rest != line && strrchr(prefix, '\0')[-1] == '"')
			len = strcspn(rest, "\"\n");
		memmove(out, rest, len);
		out += len;
		if (rest + len != next)
			*out++ = '\n';
	}
	*out = '\0';
}

struct entry {
	char name[FEATURE_NAME_SIZE];
	struct paste_state state;
};

static const char *past(const char *text, char c)
{
	return text && *text == c ? text + 1 + strspn(text + 1, SPACE) : NULL;
}

/* The length of the array of objects that @text starts with, or of what there is of it; or 0. */
static size_t json_length(const char *text)
{
	const char *at = text;
	bool in_string = false;
	size_t depth = 0;

	if (!past(past(past(text, '['), '{'), '"'))
		return 0;
	do {
		if (in_string && *at == '\\' && at[1])
			at++;
		else if (*at == '"')
			in_string = !in_string;
		else if (!in_string && *at == '[')
			depth++;
		else if (!in_string && *at == ']')
			depth--;
	} while (*++at && depth);
	return (size_t)(at - text);
}

/* A group has null for "fixed" and "requested". */
static bool read_state(struct json_reader *json, const struct json_value *object,
		       struct paste_state *state)
{
	bool has_active = false, has_request = false;
	struct json_value value;
	const char *key;

	while ((key = json_member(json, object, &value))) {
		if (value.type != TOKEN_BOOL)
			continue;
		if (streq(key, "active")) {
			has_active = true;
			state->active = value.integer;
		} else if (streq(key, "requested")) {
			has_request = true;
			state->requested = value.integer;
		} else if (streq(key, "fixed")) {
			state->fixed = value.integer;
		}
	}
	if (!has_request)
		state->requested = state->active;
	return has_active;
}

/* The name of a device may come after its features. */
static int read_device(struct json_reader *json, const struct json_value *object, size_t line,
		       struct paste_listing *listing, struct error *err)
{
	struct VEC(struct entry) entries = { 0 };
	AUTO_FREE char *name = NULL;
	struct json_value value;
	int result = 0;

	for (const char *key; (key = json_member(json, object, &value));) {
		struct entry entry = { 0 };

		if (streq(key, "ifname") && value.type == TOKEN_STRING) {
			free(name);
			name = xstrdup(value.text);
		} else if (value.type == TOKEN_OBJECT && paste_listing_could_be(key)) {
			memcpy(entry.name, key, strlen(key));
			if (read_state(json, &value, &entry.state))
				vec_push(&entries, entry);
		}
	}
	if (entries.len)
		result = name ? paste_listing_begin(listing, name, line, err)
			      : fail(err, STATUS_USAGE, "a device has no \"ifname\"");
	vec_for_each(entry, &entries)
		result = result ?: paste_listing_add(listing, entry->name, entry->state, err);
	vec_free(&entries);
	return result;
}

struct parser {
	struct paste_listing listing;
	const char *file;
	size_t line;
	char asked[WORD_MAX];	 /* the device of the last command, if grep took its heading away */
	bool open;		 /* features belong to the last device */
	bool interrupted;	 /* by other text, so a name that we do not know is no feature */
	char inquired[WORD_MAX]; /* the device of the last command, if that was ethtool -i */
	size_t orphan_line;	 /* of the first feature that belongs to no device */
	bool after_uname;	 /* whose answer has not come yet */
	bool releases_differ;	 /* so the text is of several machines, or of several boots */
};

static int slurp(struct input *input, struct buf *text, struct error *err)
{
	char chunk[1 << 16];
	size_t len;

	while ((len = fread(chunk, 1, sizeof(chunk), input->stream))) {
		if (input_check_text(input, chunk, len, err))
			return -1;
		if (text->len + len > PASTE_MAX)
			return fail(
				err, STATUS_USAGE,
				"%s: not a snapshot, and larger than the limit of %zu MiB for the output of ethtool",
				input->name, PASTE_MAX >> 20);
		buf_add(text, chunk, len);
	}
	return input_check(input, err);
}

/* Copies the word that follows @at, cut to size, and returns its end. */
static const char *take_word(const char *at, const char *space, char word[WORD_MAX])
{
	size_t len;

	at += strspn(at, space);
	len = strcspn(at, SPACE);
	snprintf(word, WORD_MAX, "%.*s", (int)(len < WORD_MAX ? len : WORD_MAX - 1), at);
	return at + len;
}

static bool cut_colon(char *word)
{
	const size_t len = strlen(word);

	if (len < 2 || word[len - 1] != ':')
		return false;
	word[len - 1] = '\0';
	return true;
}

/* What follows the heading at @at, or NULL if there is none.  The second is that of ethtool 3.0. */
static const char *match_heading(const char *at, char device[WORD_MAX])
{
	at = skip_prefix(at, "Features for") ?: skip_prefix(at, "Offload parameters for");
	if (!at)
		return NULL;
	at = take_word(at, SPACE, device);
	return cut_colon(device) ? at : NULL;
}

/* Reads any "[fixed]" or "[requested on]" after a value.  NULL if it is cut off. */
static const char *match_remark(const char *at, struct paste_state *state)
{
	char word[WORD_MAX];
	const char *end = take_word(at, SPACE, word);

	state->requested = state->active;
	if (skip_prefix(word, "[fixed]")) {
		state->fixed = true;
		return end;
	}
	if (!streq(word, "[requested"))
		return skip_prefix(word, "[f") || skip_prefix(word, "[req") ? NULL : at;
	end = take_word(end, SPACE, word);
	state->requested = skip_prefix(word, "on]");
	return state->requested || skip_prefix(word, "off]") ? end : NULL;
}

static const char *match_state(const char *at, struct paste_state *state)
{
	char word[WORD_MAX];

	at = take_word(at, SPACE, word);
	word[strcspn(word, "`{}|")] = '\0';
	state->active = streq(word, "on");
	return state->active || streq(word, "off") ? match_remark(at, state) : NULL;
}

static int begin_device(struct parser *parser, const char *name, struct error *err)
{
	const int result = paste_listing_begin(&parser->listing, name, parser->line, err);

	parser->open = true;
	parser->interrupted = false;
	*parser->asked = '\0';
	return result;
}

/* These two move @at past what they read, and leave it alone if it is not their business. */
static int read_heading(struct parser *parser, const char **at, struct error *err)
{
	char device[WORD_MAX];
	const char *end = match_heading(*at, device);

	if (!end)
		return 0;
	*at = end;
	return begin_device(parser, device, err);
}

static int read_feature(struct parser *parser, const char **at, struct error *err)
{
	struct paste_state state = { 0 };
	char name[WORD_MAX];
	const char *end = take_word(*at, "", name);
	bool known;

	if (!cut_colon(name))
		return 0;
	if (strchr("+-", *name) && paste_listing_knows(name + 1))
		return fail(
			err, STATUS_USAGE,
			"this is a diff of two listings; give each of them whole to 'gsoctl diff'");
	if (!paste_listing_could_be(name))
		return 0;
	known = paste_listing_knows(name);
	if (known && *parser->asked && begin_device(parser, parser->asked, err))
		return -1;
	if (known && !parser->open && !parser->orphan_line)
		parser->orphan_line = parser->line;
	if (!parser->open || (!known && parser->interrupted))
		return 0;
	end = match_state(end, &state);
	if (!end && known)
		return fail(
			err, STATUS_USAGE,
			"%s must be on or off, and perhaps [fixed], [requested on] or [requested off]",
			name);
	if (!end)
		return 0;
	*at = end;
	parser->interrupted = false;
	return paste_listing_add(&parser->listing, name, state, err);
}

/* If the line at @at starts with @key, copies the rest of it, cut to size. */
static bool take_field(const char *at, const char *key, char value[DRIVER_NAME_SIZE])
{
	size_t len;

	at = skip_prefix(at, key);
	if (!at)
		return false;
	at += strspn(at, " \t");
	for (len = strcspn(at, "\n"); len && strchr(" \t", at[len - 1]);)
		len--;
	snprintf(value, DRIVER_NAME_SIZE, "%.*s", (int)MIN(len, DRIVER_NAME_SIZE - 1), at);
	return true;
}

/* Other tools print "driver:" too, but do not go on with "version:". */
static void read_driver(struct parser *parser, const char *at)
{
	const char *next = at + strcspn(at, "\n");
	struct paste_driver driver = { 0 };

	if (!take_field(at, "driver:", driver.name) ||
	    parser->listing.drivers.len == PASTE_DEVICES_MAX)
		return;
	next += strspn(next, "\n");
	if (!take_field(next, "version:", driver.versions.driver) && !*parser->inquired)
		return;
	next += strcspn(next, "\n");
	take_field(next + strspn(next, "\n"), "firmware-version:", driver.versions.firmware);
	/* Newer ones print the version of the expansion ROM before it. */
	for (int i = 0; i < 2 && !*driver.bus; i++) {
		next += strspn(next, "\n");
		next += strcspn(next, "\n");
		take_field(next + strspn(next, "\n"), "bus-info:", driver.bus);
	}
	snprintf(driver.device, sizeof(driver.device), "%.*s", DEVICE_NAME_SIZE - 1,
		 parser->inquired);
	*parser->inquired = '\0';
	vec_push(&parser->listing.drivers, driver);
}

static bool is_release(const char *word)
{
	return kernel_log_is_release(word) && strlen(word) < RELEASE_SIZE && *word >= '2' &&
	       word[1] == '.';
}

/*
 * uname -r prints "6.1.0-17-amd64", and uname -a "Linux HOST 6.1.0-17-amd64 #1 ...", which is the
 * form of /proc/version too.  A bare "6.1.0" could be the version of anything.
 */
static void read_release(struct parser *parser, const char *at)
{
	char *release = parser->listing.world->release, word[WORD_MAX];
	bool is_sure;

	at = take_word(at, BLANKS, word);
	if (streq(word, "Linux")) {
		for (int i = 0; i < 2 && !is_release(word); i++)
			at = take_word(at, BLANKS, word);
		is_sure = skip_prefix(at, " #") || skip_prefix(at, " (");
	} else {
		is_sure = strchr(word, '-') && strchr("\n", at[strspn(at, BLANKS)]);
	}
	if (!is_release(word) || !(is_sure || parser->after_uname))
		return;
	parser->after_uname = false;
	parser->releases_differ |= *release && !streq(release, word);
	snprintf(release, RELEASE_SIZE, "%.*s", parser->releases_differ ? 0 : RELEASE_SIZE - 1,
		 word);
}

/* The device that a command line names at @at, or none if the shell was to fill it in. */
static const char *take_device(const char *at, char device[WORD_MAX])
{
	at = take_word(at, " \t", device);
	device[strcspn(device, "|`;")] = '\0';
	if (strpbrk(device, "$*'\"<"))
		*device = '\0';
	return at;
}

/* What another run of ethtool prints is not about the last device, and -K prints features too. */
static void read_other(struct parser *parser, const char *at)
{
	bool after_ethtool = false;
	char word[WORD_MAX];

	parser->interrupted = true;
	read_driver(parser, at);
	read_release(parser, at);
	if (skip_prefix(at, "Actual changes"))
		parser->open = false;
	while (at = take_word(at, " \t", word), *word) {
		const size_t len = strlen(word), own = strlen("ethtool");

		if (after_ethtool && *word == '-') {
			parser->open = false;
			*parser->asked = '\0';
		}
		if (after_ethtool && (streq(word, "-k") || streq(word, "--show-features") ||
				      streq(word, "--show-offload")))
			at = take_device(at, parser->asked);
		if (after_ethtool && (streq(word, "-i") || streq(word, "--driver")))
			at = take_device(at, parser->inquired);
		parser->after_uname |= streq(word + strspn(word, "$#`"), "uname");
		after_ethtool = len >= own && streq(word + len - own, "ethtool");
	}
}

static int read_line(struct parser *parser, const char **at, struct error *err)
{
	const char *start = *at, *before;

	do {
		*at += strspn(*at, " \t");
		before = *at;
		if (read_heading(parser, at, err) ||
		    (*at == before && read_feature(parser, at, err)))
			return fail_prefix(err, "%s:%zu", parser->file, parser->line);
	} while (*at != before);
	if (*at == start && **at != '\n')
		read_other(parser, *at);
	return 0;
}

/* Adds the devices of the array at @at.  One that is about something else adds none. */
static int read_json(struct parser *parser, const char *at, size_t len, struct error *err)
{
	CLEANUP(input_close)
	struct input input = input_of_memory(parser->file, at, len, parser->line - 1);
	CLEANUP(json_close) struct json_reader *json = NULL;
	struct json_value root, value;
	int result = 0;

	parser->open = false;
	*parser->asked = '\0';
	if (!memmem(at, len, "\"active\"", strlen("\"active\"")))
		return 0;
	json = json_open(&input, "listing of ethtool's", err);
	if (!json)
		return -1;
	root = json_root(json);
	while (!result && json_element(json, &root, &value))
		if (value.type == TOKEN_OBJECT)
			result = read_device(json, &value, parser->line, &parser->listing, err);
	if (json_finish(json, err))
		return -1;
	return result ? fail_prefix(err, "%s:%zu", parser->file, parser->line) : 0;
}

static int read_lines(struct parser *parser, const char *at, struct error *err)
{
	for (const char *counted = at; *at; at = next_line(at)) {
		const size_t json = json_length(at);

		for (; counted < at; counted++)
			parser->line += *counted == '\n';
		if (json ? read_json(parser, at, json, err) : read_line(parser, &at, err))
			return -1;
		at += json;
	}
	return 0;
}

static int no_listing(const struct parser *parser, const char *text, struct error *err)
{
	if (parser->orphan_line)
		return fail(
			err, STATUS_USAGE,
			"%s:%zu: these features are of no device; put a line such as 'Features for eth0:' above them",
			parser->file, parser->orphan_line);
	if (strstr(text, "\"namespaces\""))
		return fail(
			err, STATUS_USAGE,
			"%s: a snapshot must start with '{'; remove the prompt, banner or quoting around it",
			parser->file);
	return fail(err, STATUS_USAGE,
		    "%s: %s; give what 'gsoctl snapshot' or 'ethtool -k DEV' prints on that host",
		    parser->file,
		    strstr(text, "\"ansible_facts\"")
			    ? "these are Ansible's facts, not a snapshot"
			    : "not a snapshot, nor the output of ethtool -k");
}

static int read_symptoms(const char *file, const char *text, struct world *world, struct error *err)
{
	CLEANUP(input_close) struct input log = input_of_memory(file, text, strlen(text), 0);

	return kernel_log_read_symptoms(&log, &world->symptoms, err);
}

static void parser_free(struct parser *parser)
{
	vec_free(&parser->listing.devices);
	vec_free(&parser->listing.drivers);
}

int paste_read(struct input *input, struct world *world, struct error *err)
{
	CLEANUP(parser_free)
	struct parser parser = { .listing.world = world,
				 .file = input->name,
				 .line = input->lines_skipped + 1 };
	AUTO_BUF(text);

	if (slurp(input, &text, err))
		return -1;
	if (text.len) {
		input_unwrap(input, text.data);
		strip_prefixes(text.data);
	}
	if (read_lines(&parser, buf_str(&text), err))
		return -1;
	if (!parser.listing.devices.len)
		return no_listing(&parser, buf_str(&text), err);
	if (read_symptoms(input->name, text.data, world, err))
		return -1;
	return paste_listing_finish(&parser.listing, err) ? fail_prefix(err, "%s", input->name) : 0;
}
