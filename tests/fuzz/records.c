/*
 * Records under good checksums, through every loader and renderer. The input is a byte that chooses
 * the command and its options, and then records.
 */
#include <jansson.h>

#include "base/clock.h"
#include "base/random.h"
#include "fuzz/fuzz.h"
#include "recording/codec.h"
#include "unit/exercise.h"

/* The two numbers after the views choose other readers. */
static struct profile_options options_of(uint8_t choice)
{
	return (struct profile_options){
		.view = (enum view_id)(choice % (VIEW_COUNT + 2)),
		.by_line = choice & 8,
		.only_mine = choice & 16,
		.grouping = choice & 16 && choice & 32 ? BY_PACKAGE : BY_FUNCTION,
		.all_labels = choice & 32,
		.marks_idle = !(choice & 32),
		.from_ns = choice & 64 ? NS_PER_MS : 0,
		.to_ns = choice & 64 ? NS_PER_S : 0,
		.thread = choice & 128 ? "sh" : NULL,
		.keeps_moments = true,
	};
}

/* jansson would pick a random seed, and runs would differ. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	json_object_seed(1);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct buffer file = {};

	if (!size)
		return 0;
	wrap_records(&file, bytes + 1, size - 1);

	CLEANUP(memory_file_release)
	struct memory_file input = memory_file_of(file.items, file.count);
	struct profile_options options = options_of(*bytes);

	if (options.view < VIEW_COUNT) {
		exercise_report(input.path, &options);
	} else if (options.view == VIEW_COUNT) {
		exercise_timeline(input.path);
		exercise_dump(input.path);
	} else {
		exercise_analysis(getenv("PEER"), input.path);
	}
	vec_free(&file);
	return 0;
}

/* A number at an edge, a small one that may be an ID, or one near the old. */
static uint64_t other_number(uint64_t old, uint64_t *seed)
{
	uint64_t bits = random_next(seed), shift = random_next(seed) % 64;
	const uint64_t choices[] = {
		0,
		UINT64_MAX,
		bits % 12,
		bits >> shift,
		(UINT64_C(1) << shift) - bits % 2,
		old + bits % 3 - 1,
		old << shift % 8,
	};

	return choices[random_next(seed) % ARRAY_SIZE(choices)];
}

static void alter(struct record *record, uint64_t *seed)
{
	static const char *const texts[] = {
		"",           "[",        "0",         "-1",     "nan",
		"1e999",      "a.part.0", "_ZN1a1bEv", "x.so.1", "\xff\"<%s",
		"0-99999999", "bytes",    "calls:f",   "work",   "cpu.steal",
	};
	static uint64_t numbers[LATENCY_BUCKETS + 8];
	const struct field *fields = record_layout(record->type)->fields;
	size_t count = 0;

	while (fields[count].kind)
		count++;

	const struct field *field = &fields[random_next(seed) % (count + 1)];
	void *member = field->kind ? (char *)record + field->offset : (void *)&record->time_ns;

	if (field->kind == FIELD_TEXT) {
		*(const char **)member = texts[random_next(seed) % ARRAY_SIZE(texts)];
	} else if (field->kind == FIELD_LIST) {
		struct number_list *list = member;
		size_t length = random_next(seed) % 2 ? list->count : random_next(seed) % 12;

		length = MIN(length, ARRAY_SIZE(numbers));
		for (size_t i = 0; i < length; i++)
			numbers[i] = i < list->count && random_next(seed) % 4
					     ? list->items[i]
					     : other_number(i, seed);
		*list = (struct number_list){ numbers, length };
	} else {
		*(uint64_t *)member = other_number(*(uint64_t *)member, seed);
	}
}

/* Most changes to bytes break the framing, and lose all later records. So most are to fields. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned number)
{
	uint64_t seed = number;

	if (!size || random_next(&seed) % 8 == 0)
		return LLVMFuzzerMutate(bytes, size, capacity);

	struct decoder decoder = { .bytes = cursor_over(bytes + 1, size - 1) };
	struct encoder encoder = {};
	uint64_t rarity = UINT64_C(4) << random_next(&seed) % 6;

	vec_push(&encoder.bytes, random_next(&seed) % 4 ? *bytes : (uint8_t)random_next(&seed));
	for (struct record record; record_decode(&decoder, &record);) {
		bool is_chosen = random_next(&seed) % rarity == 0;
		uint64_t copies = is_chosen ? random_next(&seed) % 3 : 1;

		for (; copies && record.type != RECORD_UNKNOWN; copies--) {
			if (is_chosen && copies == 1)
				alter(&record, &seed);
			record_encode(&encoder, &record);
		}
	}
	size = MIN(encoder.bytes.count, capacity);
	memcpy(bytes, encoder.bytes.items, size);
	vec_free(&decoder.numbers);
	vec_free(&encoder.bytes);
	vec_free(&encoder.fields);
	return size;
}
