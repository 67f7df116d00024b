#include "recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "recording/chunk.h"
#include "recording/parked.h"

/* A file without the magic is still a recording if a chunk begins this early. */
#define MAGIC_SEARCH_BYTES (1U << 20)
#define MIN_RECORD_BYTES   3

struct reader {
	char *path;
	uint8_t *mapping;
	size_t size_bytes;
	struct cursor rest;
	struct chunk_header header; /* of the chunk being read */
	const uint8_t *chunk_start;
	uint64_t next_sequence;
	struct buffer plain;
	struct decoder decoder;
	bool has_ended, is_chunk_unknown;
	struct damage damage;
	struct limits limits;
	struct parked parked;
};

static uint64_t chunk_offset(const struct reader *reader)
{
	return (uint64_t)(reader->chunk_start - reader->mapping);
}

/* Gives up on the bytes from the chunk's start to where the reader is. */
static void note_skipped(struct reader *reader, enum flaw_kind kind)
{
	damage_add(&reader->damage, (struct flaw){ kind, chunk_offset(reader),
						   .size_bytes = (uint64_t)(reader->rest.at -
									    reader->chunk_start) });
}

static bool read_chunk_here(struct reader *reader)
{
	struct chunk_header *header = &reader->header;

	/* A sequence number that goes back belongs to a repeated block or to another recording. */
	if (!chunk_read_header(&reader->rest, header) || header->version > FORMAT_VERSION ||
	    header->sequence < reader->next_sequence ||
	    !chunk_read_body(&reader->rest, header, &reader->plain))
		return false;
	if (header->sequence > reader->next_sequence)
		damage_add(&reader->damage,
			   (struct flaw){ FLAW_CHUNKS, chunk_offset(reader), 0,
					  reader->next_sequence,
					  header->sequence - reader->next_sequence });
	reader->next_sequence = (uint64_t)header->sequence + 1;
	reader->has_ended = header->type == CHUNK_END;
	reader->is_chunk_unknown = header->type >= CHUNK_TYPE_LIMIT;
	if (reader->is_chunk_unknown)
		reader->plain.count = 0;
	reader->decoder.bytes = cursor_over(reader->plain.items, reader->plain.count);
	reader->decoder.time_ns = 0;
	return true;
}

static bool next_chunk(struct reader *reader)
{
	while (cursor_left(&reader->rest)) {
		reader->chunk_start = reader->rest.at;
		if (!reader->has_ended && read_chunk_here(reader))
			return true;
		reader->rest.at = reader->has_ended ? reader->rest.end : reader->chunk_start + 1;
		chunk_seek(&reader->rest);
		note_skipped(reader, FLAW_BYTES);
	}
	if (!reader->has_ended && !reader->damage.unfinished)
		damage_add(&reader->damage,
			   (struct flaw){ FLAW_NO_END, .offset = reader->size_bytes });
	return false;
}

static int map_file(struct reader *reader, const char *file, struct error *err)
{
	AUTO_CLOSE int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;

	if (fd < 0 && errno == ENOENT)
		return fail(err, ENOENT,
			    "cannot open %s: %m. Make a recording with 'sudo ebprof record'",
			    reader->path);
	if (fd < 0 && errno == EACCES)
		return fail(
			err, EACCES,
			"cannot open %s: %m. A recording is private to the user who made it; ask them for a copy, or use sudo",
			reader->path);
	if (fd < 0 || fstat(fd, &status))
		return fail(err, errno, "cannot open %s: %m", reader->path);
	if (!S_ISREG(status.st_mode))
		return fail(
			err, EINVAL,
			"%s is not a regular file; name a file that 'ebprof record' wrote, or the folder of its --rotate",
			reader->path);
	if (!status.st_size)
		return fail(err, ENODATA, "%s is empty; record again", reader->path);

	void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (mapping == MAP_FAILED)
		return fail(err, errno, "cannot read %s: %m", reader->path);
	reader->mapping = mapping;
	reader->size_bytes = (size_t)status.st_size;
	return 0;
}

static bool begins_with(const struct reader *reader, const char *magic)
{
	return reader->size_bytes >= strlen(magic) &&
	       memcmp(reader->mapping, magic, strlen(magic)) == 0;
}

bool is_recording(const char *path)
{
	CLEANUP(reader_cleanup) struct reader *reader = alloc_zeroed(1, sizeof(*reader));
	struct stat status;
	struct error err;

	reader->path = alloc_text(path);
	return !stat(path, &status) && S_ISREG(status.st_mode) && !map_file(reader, path, &err) &&
	       begins_with(reader, FILE_MAGIC);
}

static bool find_first_header(const struct reader *reader, struct chunk_header *header)
{
	struct cursor head =
		cursor_over(reader->mapping, MIN(reader->size_bytes, MAGIC_SEARCH_BYTES));

	return chunk_find_header(&head, header);
}

static int check_format(const struct reader *reader, struct error *err)
{
	const char *path = reader->path;
	struct chunk_header first;

	if (begins_with(reader, "PERFILE2"))
		return fail(err, EINVAL,
			    "%s was written by perf, not ebprof; read it with 'perf report'", path);
	if (begins_with(reader, "gmon"))
		return fail(
			err, EINVAL,
			"%s is gprof's data, not an ebprof recording; read it with 'gprof PROGRAM %s'",
			path, path);
	if (find_first_header(reader, &first)) {
		if (first.version > FORMAT_VERSION)
			return fail(
				err, ENOTSUP,
				"%s is in format %u, and this ebprof reads up to format %d; use a newer ebprof",
				path, first.version, FORMAT_VERSION);
	} else if (memcmp(reader->mapping, FILE_MAGIC, MIN(reader->size_bytes, FILE_MAGIC_BYTES)) !=
		   0) {
		return fail(err, EINVAL,
			    "%s is not an ebprof recording; name a file that 'ebprof record' wrote",
			    path);
	}
	return 0;
}

/* Counts every header, since a body that turns out to be damaged costs as much to check. */
static uint64_t claimed_bytes(const struct reader *reader)
{
	struct cursor file = cursor_over(reader->mapping, reader->size_bytes);
	uint64_t sum = 0;

	for (struct chunk_header header; chunk_find_header(&file, &header); file.at++)
		sum += MIN(MAX(header.plain_bytes, header.stored_bytes), CHUNK_MAX_BYTES);
	return sum;
}

/* A file is measured before anything is built from it, so that to refuse it takes no memory. */
static int check_limits(struct reader *reader, struct error *err)
{
	const struct limits *limits = &reader->limits;
	uint64_t bytes = claimed_bytes(reader), records = 0, stacks = 0;

	if (limits_check(limits, LIMIT_INFLATED_BYTES, bytes, err))
		return error_result(err);
	/* Most recordings have too few bytes to pass the other two, and need not be read twice. */
	if (bytes / MIN_RECORD_BYTES <= limits->most[LIMIT_RECORDS] &&
	    bytes <= limits->most[LIMIT_STACKS])
		return 0;
	reader_rewind(reader);
	for (struct record record; reader_next_of_any_type(reader, &record);) {
		records++;
		stacks += record.type == RECORD_STACK ? record.stack.frames.count : 0;
		if (limits_check(limits, LIMIT_RECORDS, records, err) ||
		    limits_check(limits, LIMIT_STACKS, stacks, err))
			return error_result(err);
	}
	return 0;
}

void reader_rewind(struct reader *reader)
{
	struct cursor file = cursor_over(reader->mapping, reader->size_bytes);

	reader->rest = file;
	reader->next_sequence = 0;
	reader->decoder.bytes = (struct cursor){};
	reader->has_ended = reader->is_chunk_unknown = false;
	reader->damage = (struct damage){};
	parked_release(&reader->parked);
	if (begins_with(reader, FILE_MAGIC))
		reader->rest.at += FILE_MAGIC_BYTES;
	else if (chunk_read_header(&file, &reader->header))
		damage_add(&reader->damage, (struct flaw){ .kind = FLAW_NO_MAGIC });
}

struct reader *reader_open(const char *path, struct error *err)
{
	return reader_open_as(path, path, err);
}

struct reader *reader_open_as(const char *file, const char *path, struct error *err)
{
	CLEANUP(reader_cleanup) struct reader *reader = alloc_zeroed(1, sizeof(*reader));

	reader->path = alloc_text(path);
	if (map_file(reader, file, err) || check_format(reader, err))
		return NULL;
	reader->limits = limits_for(reader->path, reader->size_bytes);
	if (check_limits(reader, err))
		return NULL;
	reader_rewind(reader);
	if (!next_chunk(reader)) {
		error_set(
			err, ENODATA,
			"%s is cut short or damaged, and none of it is readable; copy it or record again",
			path);
		return NULL;
	}
	return TAKE(reader);
}

bool reader_next_of_any_type(struct reader *reader, struct record *record)
{
	while (!record_decode(&reader->decoder, record)) {
		if (reader->decoder.bytes.failed)
			note_skipped(reader, FLAW_RECORDS);
		reader->decoder.bytes = (struct cursor){};
		if (reader->is_chunk_unknown) {
			reader->is_chunk_unknown = false;
			*record = (struct record){ RECORD_UNKNOWN,
						   .unknown = { true, reader->header.type,
								reader->header.plain_bytes } };
			return true;
		}
		if (!next_chunk(reader))
			return false;
	}
	return true;
}

bool reader_next(struct reader *reader, struct record *record)
{
	while (reader_next_of_any_type(reader, record)) {
		parked_note(&reader->parked, record);
		if (record->type != RECORD_UNKNOWN && record->type != RECORD_PARKED)
			return true;
	}
	return parked_next(&reader->parked, record);
}

const struct limits *reader_limits(const struct reader *reader)
{
	return &reader->limits;
}

const struct damage *reader_damage(const struct reader *reader)
{
	return &reader->damage;
}

char *reader_warning(const struct reader *reader)
{
	return damage_warning(&reader->damage, reader->path, reader->size_bytes);
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	if (reader->mapping)
		munmap(reader->mapping, reader->size_bytes);
	parked_release(&reader->parked);
	vec_free(&reader->plain);
	vec_free(&reader->decoder.numbers);
	free(reader->path);
	free(reader);
}
