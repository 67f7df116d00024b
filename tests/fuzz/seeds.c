/*
 * Usage: make-seeds FOLDER RECORDING...
 * Writes the first inputs of each target as FOLDER/TARGET/NUMBER, and as FOLDER/peer a small
 * recording with probes, to compare others with.
 */
#include <fcntl.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "fuzz/fuzz.h"
#include "profile/view.h"
#include "recording/chunk.h"
#include "recording/reader.h"

/* A short input is tried more often. */
#define RECORDS_OF_A_TYPE 6
#define COMMANDS          (VIEW_COUNT + 2)

static void save_as(const char *path, const void *bytes, size_t size)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (write_all(fd, bytes, size))
		abort();
}

static void save(const char *target, const void *bytes, size_t size)
{
	static int number;
	AUTO_FREE char *path = alloc_printf("%s/%d", target, number++);

	save_as(path, bytes, size);
}

static void save_text(const char *target, const char *text)
{
	save(target, text, strlen(text));
}

/* Points what a record refers to at the few definitions that are kept. */
static void narrow(struct record *record)
{
	static const char *const references[] = { "stack", "frame", "callee", "caller", "thread" };

	for (const struct field *field = record_layout(record->type)->fields; field->kind;
	     field++) {
		for (size_t i = 0; i < ARRAY_SIZE(references); i++) {
			uint64_t *id = (uint64_t *)field_in(record, field);

			if (text_equal(field_name(field), references[i]))
				*id = 1 + (*id - 1) % RECORDS_OF_A_TYPE;
		}
	}
}

static void save_recording(const char *path)
{
	static const enum chunk_type chunks[] = { CHUNK_DEFINITIONS, CHUNK_TYPE_LIMIT, CHUNK_EVENTS,
						  CHUNK_END };
	struct error err;
	CLEANUP(reader_cleanup) struct reader *reader = reader_open(path, &err);
	unsigned counts[RECORD_TYPE_LIMIT] = {};
	struct encoder encoder = {};
	struct buffer file = {};

	assert(reader);
	vec_push(&encoder.bytes, 0);
	record_encode(&encoder,
		      &(struct record){ RECORD_STEP, .step = { "a", "b", "c", "d", 1, 2 } });
	for (struct record record; reader_next(reader, &record);) {
		narrow(&record);
		if (counts[record.type]++ < RECORDS_OF_A_TYPE || record.type == RECORD_FACT ||
		    record.type == RECORD_SERIES)
			record_encode(&encoder, &record);
	}
	for (int command = 0; command < COMMANDS; command++) {
		encoder.bytes.items[0] = (uint8_t)command;
		save("records", encoder.bytes.items, encoder.bytes.count);
	}
	wrap_records(&file, encoder.bytes.items + 1, encoder.bytes.count - 1);
	if (counts[RECORD_PROBE])
		save_as("peer", file.items, file.count);
	file.count = 0;
	buffer_put(&file, FILE_MAGIC, FILE_MAGIC_BYTES);
	for (uint32_t i = 0; i < ARRAY_SIZE(chunks); i++)
		chunk_pack(&file, chunks[i], i,
			   &(struct buffer){ encoder.bytes.items + 1, 13 + 40 * i, 0 });
	save("chunks", file.items, file.count);
	vec_free(&file);
	vec_free(&encoder.bytes);
	vec_free(&encoder.fields);
}

static void save_go_table(void)
{
	/* clang-format off */
	static const uint32_t words[] = {
		0xfffffff1, 0x08010000, 2, 0, 0, 0, 0x1000, 0, 72, 0, 0, 0, 0, 0, 76, 0, 84, 0, /* header */
		0x00670066,            /* names */
		0x30040200, 0x0000000c, /* frame sizes */
		0, 20, 16, 40, 32,     /* index */
		0, 0, 0, 0, 1, 16, 2, 0, 0, 1, /* descriptions */
	};
	/* clang-format on */

	save("gopclntab", words, sizeof(words));
}

static void save_stacks(void)
{
	uint64_t seed = 1, words[128];

	for (int i = 0; i < 16; i++) {
		for (size_t at = 0; at < ARRAY_SIZE(words); at++)
			words[at] = at && at < 13 ? 0 : random_next(&seed);
		save("unwind", words, sizeof(words));
	}
}

/* Mostly the bytes that stand for small numbers and for addresses of code. */
static void save_heaps(void)
{
	uint64_t seed = 1;
	uint8_t bytes[2048];

	for (int i = 0; i < 64; i++) {
		for (size_t at = 0; at < sizeof(bytes); at++) {
			uint64_t random = random_next(&seed);

			bytes[at] = (uint8_t)(random >> 8) % (random % 3 ? 192 : 2);
		}
		save("hotspot", bytes, sizeof(bytes));
		save("scripts", bytes, sizeof(bytes));
	}
}

/* A fetch of version 0, and its response. */
static void save_fetch(void)
{
	static const char events[] = "\0\x35"
				     "\0\0\0\x31\0\1\0\0\0\0\0\7\0\0"
				     "\xff\xff\xff\xff\0\0\1\0\0\0\0\1"
				     "\0\0\0\1\0\1t\0\0\0\1"
				     "\0\0\0\0\0\0\0\0\0\0\0\5\0\1\0\0"
				     "\1\x25"
				     "\0\0\0\x21\0\0\0\7"
				     "\0\0\0\1\0\1t\0\0\0\1"
				     "\0\0\0\0\0\0\0\0\0\0\0\0\0\x09\0\0\0\0";

	save("kafka", events, sizeof(events) - 1);
}

int main(int argc, char **argv)
{
	if (argc < 2 || chdir(argv[1]))
		return EXIT_FAILURE;
	for (int i = 2; i < argc; i++)
		save_recording(argv[i]);
	save_go_table();
	save_stacks();
	save_heaps();
	save_fetch();
	save_text(
		"perf_map",
		"1000 20 one\n0x1010 0x8 LazyCompile:*two a.js:1\r\n2000\t1 three\nffffffffffffff00 ff end\n");
	save_text(
		"hosts",
		"\xef\xbb\xbfnode-[01-03,7], me@db:22 # two\n\"[fe80::1%eth0]:2222\";a[1:2]b[3]\n");
	save_text("hosts", "Title\nrole,Host Name\n\"a,\n\"\"b\",n1 # c\n");
	save_text("hosts", "::1 localhost\n10.0.0.1 n1 n1.lan ; c\n");
	save_text("work_file", "2024-03-05 10:20:30 n-1 1,000,000.5 1e+06\n");
	save_text("work_file", "# TYPE a counter\na_total{b=\"\\\"\"} 1 1709634030000\n");
	save_text("work_file", "{\"a\": [1, {\"ts\": \"2\"}]}");
	return EXIT_SUCCESS;
}
