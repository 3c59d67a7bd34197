// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * yajl turns a chunk of the input into a queue of tokens, which the cursor then walks.  yajl limits
 * nothing, and lets repeated keys and NULs pass, so those are checked here.
 */
#include "formats/json_read.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

#include "base/alloc.h"
#include "base/library.h"

/* clang-format off */
#define FUNCTIONS(X) \
	X(yajl_alloc) \
	X(yajl_complete_parse) \
	X(yajl_free) \
	X(yajl_get_bytes_consumed) \
	X(yajl_get_error) \
	X(yajl_parse)
/* clang-format on */
DEFINE_LIBRARY(lib, "libyajl.so.2", FUNCTIONS)

#define CHUNK_SIZE ((size_t)64 << 10)
/* yajl holds an unfinished string or number, and scans it again for each chunk. */
#define TOKEN_MAX ((size_t)256 << 10)
/* For the keys of all the objects that are open at once. */
#define KEYS_MAX ((size_t)1 << 20)
#define DEPTH_MAX 2048

struct token {
	enum token_type type;
	bool is_key;
	uint32_t offset; /* in the chunk */
	long long integer;
	uint32_t text, len; /* in reader->texts */
};

struct json_reader {
	struct input *input;
	const char *what;
	yajl_handle parser;
	size_t largest_block; /* that the parser has asked for */
	bool begun, drained, failed;
	struct error fault;

	uint8_t chunk[CHUNK_SIZE];
	size_t chunk_len, earlier_lines;
	struct VEC(struct token) queue;
	struct buf texts;
	size_t next;

	/* The keys so far of the open objects, outermost first, each with its NUL. */
	struct buf keys;
	struct VEC(const char *) sorted_keys;
	size_t first_key[DEPTH_MAX];
	unsigned int depth;
};

static void *resize_block(void *context, void *block, size_t size)
{
	struct json_reader *reader = context;

	if (size > reader->largest_block)
		reader->largest_block = size;
	return xreallocarray(block, size, 1);
}

static void *new_block(void *context, size_t size)
{
	return resize_block(context, NULL, size);
}

static void free_block(UNUSED void *context, void *block)
{
	free(block);
}

static int enqueue(struct json_reader *reader, struct token token)
{
	token.offset = (uint32_t)lib.yajl_get_bytes_consumed(reader->parser);
	vec_push(&reader->queue, token);
	return true;
}

static int on_null(void *reader)
{
	return enqueue(reader, (struct token){ .type = TOKEN_NULL });
}

static int on_bool(void *reader, int value)
{
	return enqueue(reader, (struct token){ TOKEN_BOOL, .integer = value });
}

static int on_integer(void *reader, long long value)
{
	return enqueue(reader, (struct token){ TOKEN_INTEGER, .integer = value });
}

static int on_real(void *reader, UNUSED double value)
{
	return enqueue(reader, (struct token){ .type = TOKEN_REAL });
}

static int on_string(void *context, const unsigned char *text, size_t len)
{
	struct json_reader *reader = context;
	const uint32_t start = (uint32_t)reader->texts.len;

	buf_add(&reader->texts, text, len);
	buf_add(&reader->texts, "", 1);
	return enqueue(reader, (struct token){ TOKEN_STRING, .text = start, .len = (uint32_t)len });
}

static int on_key(void *context, const unsigned char *text, size_t len)
{
	struct json_reader *reader = context;

	on_string(reader, text, len);
	vec_last(&reader->queue)->is_key = true;
	return true;
}

static int on_object(void *reader)
{
	return enqueue(reader, (struct token){ .type = TOKEN_OBJECT });
}

static int on_array(void *reader)
{
	return enqueue(reader, (struct token){ .type = TOKEN_ARRAY });
}

static int on_end(void *reader)
{
	return enqueue(reader, (struct token){ .type = TOKEN_END });
}

static size_t count_lines(const struct json_reader *reader, size_t offset)
{
	size_t lines = reader->earlier_lines;

	for (size_t i = 0; i < offset && i < reader->chunk_len; i++)
		lines += reader->chunk[i] == '\n';
	return lines;
}

/* Says where the fault is, once its cause is in reader->fault. */
static int malformed_at(struct json_reader *reader, size_t offset)
{
	return fail_prefix(&reader->fault, "%s:%zu: malformed %s", reader->input->name,
			   count_lines(reader, offset) + 1, reader->what);
}

#define malformed(reader, offset, ...) \
	(error_set(&(reader)->fault, STATUS_USAGE, __VA_ARGS__), malformed_at(reader, offset))

static int syntax_error(struct json_reader *reader)
{
	AUTO_FREE char *text = (char *)lib.yajl_get_error(reader->parser, false, NULL, 0);
	const size_t offset = lib.yajl_get_bytes_consumed(reader->parser);

	if (strstr(text, "UTF8"))
		return malformed(
			reader, offset,
			"a string holds invalid UTF-8; the file must be saved as UTF-8 text");
	return malformed(reader, offset, "%.*s", (int)strcspn(text, "\n"), text);
}

static int parse_end(struct json_reader *reader)
{
	reader->drained = true;
	/* Without the newline, yajl overlooks an unfinished string after the document. */
	if (lib.yajl_parse(reader->parser, (const uint8_t *)"\n", 1) == yajl_status_ok &&
	    lib.yajl_complete_parse(reader->parser) == yajl_status_ok)
		return 0;
	if (reader->begun && !reader->depth)
		return syntax_error(reader);
	return fail(&reader->fault, STATUS_USAGE,
		    "%s: the %s is truncated, after %" PRIu64 " bytes", reader->input->name,
		    reader->what, reader->input->consumed);
}

static int parse_chunk(struct json_reader *reader)
{
	struct input *input = reader->input;

	reader->queue.len = reader->next = 0;
	buf_clear(&reader->texts);
	reader->earlier_lines = count_lines(reader, reader->chunk_len);
	reader->chunk_len = fread(reader->chunk, 1, CHUNK_SIZE, input->stream);
	/* Some editors and shells put a byte-order mark before what they save. */
	if (!input->consumed && !memcmp(reader->chunk, "\xef\xbb\xbf", 3))
		memset(reader->chunk, ' ', 3);
	input->consumed += reader->chunk_len;
	if (input_check(input, &reader->fault) ||
	    input_check_text(input, reader->chunk, reader->chunk_len, &reader->fault))
		return -1;
	if (!reader->chunk_len)
		return parse_end(reader);
	if (lib.yajl_parse(reader->parser, reader->chunk, reader->chunk_len) != yajl_status_ok)
		return syntax_error(reader);
	if (reader->largest_block > TOKEN_MAX)
		return malformed(reader, 0, "a string or a number reaches the limit of %zu KiB",
				 TOKEN_MAX >> 10);
	return 0;
}

static int compare_keys(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int leave(struct json_reader *reader, const struct token *token)
{
	const size_t first = reader->first_key[--reader->depth];
	__typeof__(reader->sorted_keys) *sorted = &reader->sorted_keys;
	struct buf *keys = &reader->keys;

	sorted->len = 0;
	for (size_t at = first; at < keys->len; at += strlen(keys->data + at) + 1)
		vec_push(sorted, keys->data + at);
	vec_sort(sorted, compare_keys);
	for (size_t i = 1; i < sorted->len; i++)
		if (streq(sorted->at[i - 1], sorted->at[i]))
			return malformed(reader, token->offset, "duplicate object key \"%.80s\"",
					 sorted->at[i]);
	keys->len = first;
	return 0;
}

static int take(struct json_reader *reader, const struct token *token)
{
	const char *text = buf_str(&reader->texts) + token->text;

	reader->begun = true;
	if (token->type == TOKEN_END)
		return leave(reader, token);
	if (token->type == TOKEN_OBJECT || token->type == TOKEN_ARRAY) {
		if (reader->depth == DEPTH_MAX)
			return malformed(reader, token->offset,
					 "nested deeper than the limit of %d levels", DEPTH_MAX);
		reader->first_key[reader->depth++] = reader->keys.len;
	}
	if (token->type == TOKEN_STRING && strlen(text) < token->len)
		return malformed(reader, token->offset, "a string holds \\u0000");
	if (token->is_key)
		buf_add(&reader->keys, text, token->len + 1);
	if (reader->keys.len > KEYS_MAX)
		return malformed(reader, token->offset,
				 "an object's keys exceed the limit of %zu MiB", KEYS_MAX >> 20);
	return 0;
}

/* False, and TOKEN_END, after a fault or at the end of the input. */
static bool advance(struct json_reader *reader, struct json_value *value)
{
	static char no_text[1];
	const struct token *token;

	*value = (struct json_value){ TOKEN_END, .text = no_text, .depth = reader->depth };
	while (!reader->failed && !reader->drained && reader->next == reader->queue.len)
		reader->failed = parse_chunk(reader);
	if (reader->failed || reader->next == reader->queue.len)
		return false;
	token = &reader->queue.at[reader->next++];
	reader->failed = take(reader, token);
	if (reader->failed)
		return false;
	value->type = token->type;
	value->integer = token->integer;
	if (token->type == TOKEN_STRING)
		value->text = reader->texts.data + token->text;
	return true;
}

struct json_value json_root(struct json_reader *reader)
{
	struct json_value root;

	advance(reader, &root);
	return root;
}

bool json_element(struct json_reader *reader, const struct json_value *array,
		  struct json_value *element)
{
	while (advance(reader, element) && element->depth > array->depth + 1)
		;
	return element->type != TOKEN_END;
}

const char *json_member(struct json_reader *reader, const struct json_value *object,
			struct json_value *member)
{
	size_t key;

	if (!json_element(reader, object, member))
		return NULL;
	key = reader->keys.len - strlen(member->text) - 1;
	return advance(reader, member) ? reader->keys.data + key : NULL;
}

int json_finish(struct json_reader *reader, struct error *err)
{
	struct json_value ignored;

	while (advance(reader, &ignored))
		;
	if (!reader->failed)
		return 0;
	*err = reader->fault;
	return -1;
}

struct json_reader *json_open(struct input *input, const char *what, struct error *err)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null,
		.yajl_boolean = on_bool,
		.yajl_integer = on_integer,
		.yajl_double = on_real,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_end,
		.yajl_start_array = on_array,
		.yajl_end_array = on_end,
	};
	struct json_reader *reader;

	if (!lib.yajl_parse && lib_load(err))
		return NULL;
	reader = xcalloc(1, sizeof(*reader));
	reader->input = input;
	reader->earlier_lines = input->lines_skipped;
	reader->what = what;
	reader->parser = lib.yajl_alloc(
		&callbacks, &(yajl_alloc_funcs){ new_block, resize_block, free_block, reader },
		reader);
	return reader;
}

void json_close(struct json_reader **reader)
{
	if (!*reader)
		return;
	lib.yajl_free((*reader)->parser);
	vec_free(&(*reader)->queue);
	vec_free(&(*reader)->sorted_keys);
	buf_free(&(*reader)->texts);
	buf_free(&(*reader)->keys);
	free(*reader);
}
