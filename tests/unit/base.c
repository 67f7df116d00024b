#include <criterion/criterion.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/intern.h"
#include "base/random.h"
#include "base/text.h"

Test(map, agrees_with_an_array)
{
	uint32_t model[300] = {};
	struct map map = {};
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++) {
		uint64_t key = random_next(&seed) % ARRAY_SIZE(model),
			 other = random_next(&seed) % ARRAY_SIZE(model);

		model[key] = (uint32_t)(random_next(&seed) % 3);
		map_set(&map, key, model[key]);
		if (map_get(&map, other) != model[other])
			cr_assert_fail("key %lu is wrong after step %d", other, i);
	}

	size_t present = 0;

	for (size_t key = 0; key < ARRAY_SIZE(model); key++)
		present += model[key] != 0;
	cr_assert_eq(map.count, present);
	map_free(&map);
}

Test(intern, numbers_members_in_order_and_never_moves_them)
{
	struct intern set = {};
	const char *first = intern_text(&set, "");
	bool added;

	for (uint32_t round = 0; round < 2; round++) {
		for (uint32_t i = 2; i < 500; i++) {
			cr_assert_eq(intern_add(&set, &i, sizeof(i), &added), i);
			cr_assert_eq(added, !round);
		}
	}
	cr_assert_eq(intern_text(&set, ""), first);
	intern_free(&set);
}

Test(cursor, reads_what_a_buffer_wrote_and_no_further)
{
	for (unsigned bits = 0; bits < 64; bits++) {
		uint64_t value = UINT64_MAX >> bits;
		struct buffer buffer = {};

		buffer_put_varint(&buffer, value);
		buffer_put_fixed(&buffer, value, 8);
		buffer_put(&buffer, "text", 5);

		struct cursor whole = cursor_over(buffer.items, buffer.count),
			      cut = cursor_over(buffer.items, buffer.count - 1);

		cr_assert(cursor_varint(&whole) == value && cursor_varint(&cut) == value);
		cr_assert(cursor_fixed(&whole, 8) == value && cursor_fixed(&cut, 8) == value);
		cr_assert_str_eq(cursor_text(&whole), "text");
		cr_assert_str_empty(cursor_text(&cut));
		cr_assert(!whole.failed && cut.failed);
		cr_assert(!cursor_varint(&whole) && whole.failed);
		vec_free(&buffer);
	}
}

Test(text, only_what_could_harm_is_escaped)
{
	static const char *const cases[][2] = {
		{ "plain <T>::a;b", "plain <T>::a;b" },
		{ "gr\xc3\xbc\xc3\x9f \xe6\x97\xa5\xf0\x9f\x94\xa5",
		  "gr\xc3\xbc\xc3\x9f \xe6\x97\xa5\xf0\x9f\x94\xa5" },
		{ "\n\f\033[0m\177", "\\x0a\\x0c\\x1b[0m\\x7f" },
		{ "cut \xe6\x97", "cut \\xe6\\x97" },
		{ "\xc2\x9b", "\\xc2\\x9b" },          /* an 8-bit escape */
		{ "\xc0\xaf", "\\xc0\\xaf" },          /* overlong */
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* a line separator */
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		AUTO_FREE char *printable = text_printable(cases[i][0]);

		cr_assert_str_eq(printable, cases[i][1]);
	}
}
