// SPDX-License-Identifier: GPL-2.0-or-later
/* Seeded properties: any name survives escaping, JSON and a selector. */
#include <jansson.h>

#include "base/text.h"
#include "formats/json_write.h"
#include "formats/mask.h"
#include "model/policy/selector.h"
#include "unit.h"

#define ROUNDS 20000

static unsigned short seed[3] = { 1, 2, 3 };

static void random_name(char name[DEVICE_NAME_SIZE])
{
	static const char tricky[] =
		"\\x41\"'*?[]!,#;- \x1b\x7f\xc2\x9b\xae\x80\xe2\xed\xa0\xf4\x90";
	const long len = 1 + nrand48(seed) % (DEVICE_NAME_SIZE - 1);

	for (long i = 0; i < len; i++) {
		name[i] = tricky[nrand48(seed) % (sizeof(tricky) - 1)];
		if (nrand48(seed) % 3 == 0)
			name[i] = (char)(1 + nrand48(seed) % 255);
	}
	name[len] = '\0';
}

static void a_spelled_name_is_printable_and_means_only_itself(UNUSED void **state)
{
	for (int i = 0; i < ROUNDS; i++) {
		CLEANUP(selector_free) struct selector selector = { 0 };
		char name[DEVICE_NAME_SIZE];
		AUTO_BUF(spelled);

		random_name(name);
		selector_spell_name(&spelled, name);
		assert_true(text_is_printable(buf_str(&spelled)));
		selector = selector_parse(buf_str(&spelled), false);
		assert_int_equal(selector.terms.len, 1);
		assert_true(selector_is_plain(&selector));
		assert_string_equal(selector.terms.at[0].value, name);
	}
}

static void json_is_valid_and_keeps_what_is_utf8(UNUSED void **state)
{
	for (int i = 0; i < ROUNDS; i++) {
		char name[DEVICE_NAME_SIZE], text[256] = "";
		FILE *stream = fmemopen(text, sizeof(text), "w");
		json_auto_t *parsed = NULL, *valid = NULL;

		random_name(name);
		jw_string(&(struct jw){ .stream = stream }, NULL, name);
		fclose(stream);
		parsed = json_loads(text, JSON_DECODE_ANY, NULL);
		valid = json_string(name);
		assert_non_null(parsed);
		assert_true(text_is_printable(text));
		assert_true(!valid || json_equal(parsed, valid));
	}
}

static void masks_wider_than_64_bits_read_back(UNUSED void **state)
{
	struct featset set = featset_or(featset_of(0), featset_of(69)), back;
	char text[MASK_TEXT_SIZE];

	assert_string_equal(mask_format(set, text), "200000000000000001");
	assert_non_null(mask_parse(text, &back));
	assert_true(featset_equal(set, back));
	assert_int_equal(featset_next(back, 1), 69);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_spelled_name_is_printable_and_means_only_itself),
		cmocka_unit_test(json_is_valid_and_keeps_what_is_utf8),
		cmocka_unit_test(masks_wider_than_64_bits_read_back),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
