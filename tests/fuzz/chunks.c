/* A recording's bytes as they are: the search for chunks, and the account of the damage. */
#include "fuzz/fuzz.h"
#include "recording/columns.h"
#include "recording/reader.h"
#include "unit/exercise.h"

static void check_damage(const struct damage *damage, size_t file_bytes)
{
	uint64_t end = 0;

	assert(damage->skipped_bytes <= file_bytes);
	for (size_t i = 0; i < MIN(damage->flaw_count, MAX_FLAWS); i++) {
		assert(damage->flaws[i].offset >= end);
		end = damage->flaws[i].offset + damage->flaws[i].size_bytes;
	}
	assert(end <= file_bytes);
}

/* No mutation gets past a checksum, so the bytes are also taken for a chunk's body. */
static void check_columns(const struct buffer *bytes)
{
	CLEANUP(columns_release) struct columns columns = {};
	struct buffer records = {};

	columns_to_records(bytes, &records);
	columns_from_records(&columns, bytes);
	assert(columns_to_records(&columns.bytes, &records) && records.count <= bytes->count);
	vec_free(&records);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	CLEANUP(memory_file_release) struct memory_file input = memory_file_of(bytes, size);
	struct error err = {};
	CLEANUP(reader_cleanup) struct reader *reader = reader_open(input.path, &err);

	check_columns(&(struct buffer){ (uint8_t *)bytes, size, size });
	assert(reader || *err.message);
	if (!reader)
		return 0;
	for (struct record record; reader_next(reader, &record);)
		assert(record.type > RECORD_UNKNOWN && record.type < RECORD_TYPE_LIMIT);
	check_damage(reader_damage(reader), size);
	exercise_dump(input.path);
	return 0;
}
