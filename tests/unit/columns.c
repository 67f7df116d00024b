#include "recording/columns.h"

#include "base/random.h"
#include "recording/codec.h"
#include "support/shell.h"

static uint64_t any_number(uint64_t *seed)
{
	uint64_t bits = mix64(++*seed);

	return bits >> bits % 64;
}

/* Mostly of a few types, so that some have groups; now and then of one that is not known. */
static struct buffer any_records(uint64_t *seed)
{
	struct encoder encoder = {};

	for (uint64_t left = mix64(++*seed) % 2000; left; left--) {
		struct record record = { RECORD_MODULE + any_number(seed) % 8,
					 .time_ns = any_number(seed) };
		uint64_t number = left % 3 ? any_number(seed) % 40 : any_number(seed);

		for (const struct field *field = record_layout(record.type)->fields; field->kind;
		     field++) {
			void *member = (char *)&record + field->offset;

			if (field->kind == FIELD_NUMBER)
				*(uint64_t *)member = field == record_layout(record.type)->fields
							      ? 1000000 - left
							      : any_number(seed);
			else if (field->kind == FIELD_TEXT)
				*(const char **)member = "text";
			else
				*(struct number_list *)member = (struct number_list){ &number, 1 };
		}
		record_encode(&encoder, &record);
		if (number % 16 == 5)
			buffer_put(&encoder.bytes, "\377\1\0\1x", 5);
	}
	vec_free(&encoder.fields);
	return encoder.bytes;
}

Test(columns, give_back_any_records_even_cut_short)
{
	size_t split = 0;

	for (uint64_t round = 0, seed = 1; round < 100; round++) {
		struct buffer records = any_records(&seed), again = {};
		CLEANUP(columns_release) struct columns columns = {};

		records.count -= round % 2 ? MIN(records.count, round) : 0;
		columns_from_records(&columns, &records);
		cr_assert(columns_to_records(&columns.bytes, &again));
		cr_assert_eq(again.count, records.count);
		cr_assert(!again.count || !memcmp(again.items, records.items, again.count));
		split += columns.ends.count > 0;
		columns.bytes.count--;
		cr_assert_not(columns_to_records(&columns.bytes, &again));
		vec_free(&records);
		vec_free(&again);
	}
	cr_assert_gt(split, 50, "%zu", split);
}
