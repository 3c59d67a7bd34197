// SPDX-License-Identifier: GPL-2.0-or-later
#include "formats/json_write.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"

#define JSON_SCHEMA 1

static void put_escaped(FILE *stream, const char **text)
{
	uint32_t code;
	size_t len = text_decode_utf8(*text, &code);

	if (!len)
		fprintf(stream, "\\\\x%02x", (uint8_t)(*text)[0]);
	else if (text_is_control(code))
		fprintf(stream, "\\u%04" PRIx32, code);
	else if (code == '"' || code == '\\')
		fprintf(stream, "\\%c", (int)code);
	else
		fwrite_unlocked(*text, 1, len, stream);
	*text += len ? len : 1;
}

static void put_string(FILE *stream, const char *text)
{
	putc_unlocked('"', stream);
	while (*text) {
		if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\')
			putc_unlocked(*text++, stream);
		else
			put_escaped(stream, &text);
	}
	putc_unlocked('"', stream);
}

static void put_key(struct jw *jw, const char *key)
{
	if (jw->comma)
		putc_unlocked(',', jw->stream);
	if (key) {
		put_string(jw->stream, key);
		putc_unlocked(':', jw->stream);
	}
	jw->comma = true;
}

static void open_bracket(struct jw *jw, const char *key, char bracket)
{
	put_key(jw, key);
	putc_unlocked(bracket, jw->stream);
	jw->comma = false;
}

static void close_bracket(struct jw *jw, char bracket)
{
	putc_unlocked(bracket, jw->stream);
	jw->comma = true;
}

struct jw jw_begin(FILE *stream)
{
	struct jw jw = { .stream = stream };

	jw_object(&jw, NULL);
	jw_uint(&jw, "schema", JSON_SCHEMA);
	return jw;
}

void jw_finish(struct jw *jw)
{
	fputs_unlocked("}\n", jw->stream);
}

void jw_object(struct jw *jw, const char *key)
{
	open_bracket(jw, key, '{');
}

void jw_object_end(struct jw *jw)
{
	close_bracket(jw, '}');
}

void jw_array(struct jw *jw, const char *key)
{
	open_bracket(jw, key, '[');
}

void jw_array_end(struct jw *jw)
{
	close_bracket(jw, ']');
}

void jw_raw(struct jw *jw, const char *key, const char *value, size_t len)
{
	put_key(jw, key);
	fwrite_unlocked(value, 1, len, jw->stream);
}

void jw_string(struct jw *jw, const char *key, const char *value)
{
	put_key(jw, key);
	if (value)
		put_string(jw->stream, value);
	else
		fputs_unlocked("null", jw->stream);
}

void jw_strings(struct jw *jw, const char *key, const struct strings *values)
{
	jw_array(jw, key);
	vec_for_each(value, values)
		jw_string(jw, NULL, *value);
	jw_array_end(jw);
}

void jw_bool(struct jw *jw, const char *key, bool value)
{
	put_key(jw, key);
	fputs_unlocked(value ? "true" : "false", jw->stream);
}

/* fprintf() would take a quarter of the instructions of a large document. */
void jw_uint(struct jw *jw, const char *key, uint64_t value)
{
	char digits[sizeof("18446744073709551615")];
	size_t count = 0;

	put_key(jw, key);
	do
		digits[count++] = (char)('0' + value % 10);
	while (value /= 10);
	while (count)
		putc_unlocked(digits[--count], jw->stream);
}

void jw_double(struct jw *jw, const char *key, double value)
{
	put_key(jw, key);
	if (isfinite(value))
		fprintf(jw->stream, "%.9g", value);
	else
		fputs_unlocked("null", jw->stream);
}
