// SPDX-License-Identifier: GPL-2.0-or-later
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <wchar.h>

/* For a terminal that does not know its size, such as a serial line. */
#define USUAL_WIDTH 80
#define WORD_MAX 64
#define ESCAPE_WIDTH (sizeof("\\xHH") - 1)

size_t text_decode_utf8(const char *text, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const uint8_t *bytes = (const uint8_t *)text;
	size_t len;

	*code = bytes[0];
	if (*code < 0x80)
		return 1;
	if (*code < 0xc0 || *code >= 0xf8)
		return 0;
	len = 2 + (*code >= 0xe0) + (*code >= 0xf0);
	*code &= 0x7fU >> len;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	if (*code < smallest[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

bool text_is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code <= 0xa0) || code == 0x61c ||
	       (code >= 0x200b && code <= 0x200f) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2060 && code <= 0x2069) || code == 0xfeff;
}

/* How many leading bytes need no escape. */
static size_t plain_span(const char *text, const char *also)
{
	size_t span = 0, len;
	uint32_t code;

	for (;; span += len) {
		code = (uint8_t)text[span];
		len = code >= ' ' && code <= '~';
		if (!len &&
		    (!(len = text_decode_utf8(text + span, &code)) || text_is_control(code)))
			break;
		if (*also && strchr(also, text[span]))
			break;
	}
	return span;
}

bool text_is_printable(const char *text)
{
	return !text[plain_span(text, "")];
}

void text_escape(struct buf *out, const char *text, const char *also)
{
	for (;; text++) {
		size_t span = plain_span(text, also);

		buf_add(out, text, span);
		text += span;
		if (!*text)
			return;
		buf_printf(out, "\\x%02x", (uint8_t)*text);
	}
}

/* @end lies between two characters. */
static void put_escaped(const char *text, const char *end, FILE *stream)
{
	while (text < end) {
		const size_t plain = plain_span(text, ""), span = MIN(plain, (size_t)(end - text));

		fwrite(text, 1, span, stream);
		text += span;
		if (text < end)
			fprintf(stream, "\\x%02x", (uint8_t)*text++);
	}
}

void text_fputs(const char *text, FILE *stream)
{
	put_escaped(text, text + strlen(text), stream);
}

/* The byte that an escape at @text stands for, or 0 if none is there. */
static char escaped_byte(const char *text)
{
	if (text[0] != '\\' || text[1] != 'x' || !isxdigit((uint8_t)text[2]) ||
	    !isxdigit((uint8_t)text[3]))
		return 0;
	return (char)strtoul((const char[]){ text[2], text[3], '\0' }, NULL, 16);
}

bool text_has_escape(const char *text)
{
	for (; *text; text++)
		if (escaped_byte(text))
			return true;
	return false;
}

void text_unescape(char *text)
{
	char *out = text;

	while (*text) {
		char byte = escaped_byte(text);

		if (byte) {
			*out++ = byte;
			text += 4;
		} else {
			*out++ = *text++;
		}
	}
	*out = '\0';
}

void text_shell_quote(struct buf *out, const char *word)
{
	static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				       "0123456789_-+.,:/@";

	if (*word && !word[strspn(word, harmless)]) {
		buf_puts(out, word);
		return;
	}
	buf_puts(out, "'");
	for (; *word; word++) {
		if (*word == '\'')
			buf_puts(out, "'\\''");
		else
			buf_add(out, word, 1);
	}
	buf_puts(out, "'");
}

size_t screen_width(int fd)
{
	struct winsize window;

	if (ioctl(fd, TIOCGWINSZ, &window))
		return 0;
	return window.ws_col ?: USUAL_WIDTH;
}

/* Loading the locale takes time, and plain ASCII does not need it. */
bool screen_is_utf8(void)
{
	static bool loaded;

	if (!loaded)
		setlocale(LC_CTYPE, "");
	loaded = true;
	return streq(nl_langinfo(CODESET), "UTF-8");
}

/* Returns the length of the character at @text, and adds its width to @columns. */
static size_t advance(const char *text, size_t *columns)
{
	uint32_t code = 0;
	const size_t len = text_decode_utf8(text, &code);

	if (!len || text_is_control(code))
		*columns += ESCAPE_WIDTH * MAX(len, 1);
	else if (len > 1 && screen_is_utf8() && wcwidth((wchar_t)code) >= 0)
		*columns += wcwidth((wchar_t)code);
	else
		*columns += 1;
	return MAX(len, 1);
}

size_t screen_measure(const char *text)
{
	size_t columns = 0;

	for (; *text >= ' ' && *text <= '~'; text++)
		columns++;
	while (*text)
		text += advance(text, &columns);
	return columns;
}

size_t screen_clip(const char *text, size_t room)
{
	size_t at = 0, columns = 0;

	while (text[at]) {
		const size_t next = at + advance(text + at, &columns);

		if (columns > room)
			break;
		at = next;
	}
	return at;
}

/* What stands in quotes may be a command to copy, so it is one word if it fits into @room. */
static size_t word_length(const char *text, size_t room)
{
	const char *closing = *text == '\'' ? strchr(text + 1, '\'') : NULL;
	const size_t quoted = closing ? (size_t)(closing - text) + strcspn(closing, " ") : 0;

	return quoted && quoted <= screen_clip(text, room) ? quoted : strcspn(text, " ");
}

/* How much of @text goes on a line with @room, when the next would have @next_room. */
static size_t line_length(const char *text, size_t room, size_t next_room)
{
	const size_t fitting = screen_clip(text, room);
	size_t end = 0, columns = 0;

	while (text[end]) {
		const size_t word = end + strspn(text + end, " ");
		const size_t word_end = word + word_length(text + word, end ? next_room : room);

		if (word_end > fitting)
			break;
		end = word_end;
	}
	if (end || !*text)
		return end;
	return fitting ?: advance(text, &columns);
}

void screen_fold(const char *text, struct screen_margins margins, FILE *stream)
{
	const size_t indent = MIN(margins.indent, margins.width / 2);
	size_t room = margins.width - MIN(margins.start, margins.width);

	while (margins.width) {
		const size_t len = line_length(text, room, margins.width - indent);
		const char *rest = text + len + strspn(text + len, " ");

		if (!*rest)
			break;
		put_escaped(text, text + len, stream);
		fprintf(stream, "\n%*s", (int)indent, "");
		text = rest;
		room = margins.width - indent;
	}
	text_fputs(text, stream);
	putc('\n', stream);
}

char word_fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return (char)(c - 'A' + 'a');
	return (char)(c == '_' ? '-' : c);
}

bool word_eq(const char *a, const char *b)
{
	for (; word_fold(*a) == word_fold(*b); a++, b++)
		if (!*a)
			return true;
	return false;
}

bool word_parse_bool(const char *word, bool *value)
{
	static const char *const words[] = { "off", "on", "false", "true", "no", "yes", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (word_eq(word, words[i])) {
			*value = i % 2;
			return true;
		}
	}
	return false;
}

bool word_parse_number(const char *word, uint64_t *value)
{
	char *end;

	if (!isdigit((uint8_t)word[0]))
		return false;
	errno = 0;
	*value = strtoull(word, &end, word_fold(word[1]) == 'x' ? 16 : 10);
	return !errno && !*end;
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	uint8_t cost[WORD_MAX + 1][WORD_MAX + 1] = { 0 };

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			int best;

			if (!i || !j) {
				cost[i][j] = (uint8_t)(i + j);
				continue;
			}
			best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] +
						 (word_fold(a[i - 1]) != word_fold(b[j - 1])));
			if (i > 1 && j > 1 && word_fold(a[i - 1]) == word_fold(b[j - 2]) &&
			    word_fold(a[i - 2]) == word_fold(b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = (uint8_t)best;
		}
	}
	return cost[a_len][b_len];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t typed_len = strlen(suggestion->typed), len = strlen(candidate), distance;

	if (!len || len > WORD_MAX || typed_len > WORD_MAX)
		return;
	distance = edit_distance(suggestion->typed, typed_len, candidate, len);
	if (2 * distance > MAX(typed_len, len))
		return;
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}
