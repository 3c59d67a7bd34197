// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/input.h"

#include <errno.h>
#include <sys/stat.h>

static int too_large(const struct input *input, struct error *err)
{
	return fail(err, STATUS_USAGE, "%s: larger than the limit of %zu MiB", input->name,
		    INPUT_MAX >> 20);
}

static int unreadable(const struct input *input, int errnum, struct error *err)
{
	error_set_errno(err, errnum, "cannot read %s", input->name);
	if (errnum == ENOENT || errnum == ENOTDIR || errnum == EISDIR || errnum == ENAMETOOLONG)
		err->code = STATUS_USAGE;
	return -1;
}

int input_open_any_size(struct input *input, const char *path, struct error *err)
{
	struct stat status;

	if (streq(path, "-") && feof(stdin))
		return fail(err, STATUS_USAGE, "only one file can come from stdin");
	if (streq(path, "-"))
		*input = (struct input){ .stream = stdin, .name = "stdin" };
	else
		*input = (struct input){ .stream = fopen(path, "re"), .name = path };
	if (!input->stream || fstat(fileno(input->stream), &status))
		return unreadable(input, errno, err);
	if (S_ISDIR(status.st_mode))
		return unreadable(input, EISDIR, err);
	input->size = (uint64_t)status.st_size;
	return 0;
}

int input_check_size(const struct input *input, struct error *err)
{
	return input->size > INPUT_MAX ? too_large(input, err) : 0;
}

int input_open(struct input *input, const char *path, struct error *err)
{
	return input_open_any_size(input, path, err) ? -1 : input_check_size(input, err);
}

struct input input_of_memory(const char *name, const char *bytes, size_t len, size_t lines_skipped)
{
	FILE *stream = fmemopen((void *)bytes, len, "r");

	if (!stream)
		fatal_out_of_memory();
	return (struct input){ .stream = stream, .name = name, .lines_skipped = lines_skipped };
}

int input_check(const struct input *input, struct error *err)
{
	if (ferror_unlocked(input->stream))
		return unreadable(input, errno, err);
	return input->consumed > INPUT_MAX + input->kept ? too_large(input, err) : 0;
}

int input_check_text(const struct input *input, const void *bytes, size_t len, struct error *err)
{
	if (!memchr(bytes, '\0', len))
		return 0;
	return fail(
		err, STATUS_USAGE,
		"%s: not UTF-8 text: it has a NUL byte; if it is UTF-16, convert it with 'iconv -f UTF-16', and if it is compressed, unpack it",
		input->name);
}

void input_close(struct input *input)
{
	if (input->stream && input->stream != stdin)
		fclose(input->stream);
	input->stream = NULL;
}

/* A table ends with a zeroed one.  No text grows. */
struct rewrite {
	const char *from, *to;
};

/* A mailbox may mix encodings, so other escapes stay: "size=1448" must not lose its "=14". */
static const struct rewrite quoted_printable[] = {
	{ "=3D", "=" },	     { "=\n", "" },	{ "=\r\n", "" }, { "=20\n", "\n" },
	{ "=20\r\n", "\n" }, { "=C2=A0", " " }, { 0 },
};

static const struct rewrite markup[] = {
	{ "\r\n", "\n" },
	{ "\r", "\n" },
	{ "#012", "\n" }, /* rsyslog */
	{ "#011", "\t" },
	{ "\\x0a", "\n" },	/* /dev/kmsg */
	{ "\xc2\xa0", " " },	/* a no-break space */
	{ "\xe2\x80\x8b", "" }, /* a zero-width space */
	{ "\xef\xbb\xbf", "" }, /* a byte-order mark */
	{ "**", "" },		/* bold, in Markdown */
	{ 0 },
};

static void rewrite_all(char *text, const struct rewrite *table)
{
	char firsts[ARRAY_SIZE(markup)] = "", *out = text;

	for (size_t i = 0; table[i].from; i++)
		firsts[i] = *table[i].from;
	while (*text) {
		const size_t plain = strcspn(text, firsts);
		const struct rewrite *rule = table;

		memmove(out, text, plain);
		out += plain;
		text += plain;
		while (rule->from && !skip_prefix(text, rule->from))
			rule++;
		if (rule->from) {
			out = mempcpy(out, rule->to, strlen(rule->to));
			text += strlen(rule->from);
		} else if (*text) {
			*out++ = *text++;
		}
	}
	*out = '\0';
}

void input_unwrap(struct input *input, char *lines)
{
	bool in_margin = true;
	char *out = lines;

	if (strstr(lines, "caps=3D(") || strstr(lines, "len=3D") ||
	    strstr(lines, "Encoding: quoted-printable"))
		input->is_quoted_printable = true;
	if (input->is_quoted_printable)
		rewrite_all(lines, quoted_printable);
	rewrite_all(lines, markup);
	for (const char *at = lines; *at;) {
		if (at[0] == '\033' && at[1] == '[') {
			at += 2 + strspn(at + 2, "0123456789;?");
			at += *at >= '@';
		} else if (in_margin && strchr(" \t>|`", *at)) {
			at++;
		} else {
			const size_t len = *at == '\n' ? 1 : 1 + strcspn(at + 1, "\n\033");

			in_margin = *at == '\n';
			if (out != at)
				memmove(out, at, len);
			out += len;
			at += len;
		}
	}
	*out = '\0';
}
