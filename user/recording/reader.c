#include "recording/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/text.h"
#include "recording/codec.h"

/* A file without the magic is still a recording if a chunk begins this early. */
#define MAGIC_SEARCH_BYTES (1U << 20)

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
	struct damage damage;
};

static void note_skipped(struct reader *reader, const uint8_t *from, const uint8_t *to)
{
	if (!reader->damage.skipped_bytes)
		reader->damage.first_offset = (uint64_t)(from - reader->mapping);
	reader->damage.skipped_bytes += (uint64_t)(to - from);
}

static bool read_chunk_here(struct reader *reader)
{
	struct chunk_header *header = &reader->header;

	/* A sequence number that goes back belongs to a repeated block or to another recording. */
	if (!chunk_read_header(&reader->rest, header) || header->version > FORMAT_VERSION ||
	    header->sequence < reader->next_sequence ||
	    !chunk_read_body(&reader->rest, header, &reader->plain))
		return false;
	reader->damage.missing_chunks += header->sequence - reader->next_sequence;
	reader->next_sequence = (uint64_t)header->sequence + 1;
	if (header->type == CHUNK_END)
		reader->damage.unfinished = false;
	if (header->type >= CHUNK_TYPE_LIMIT)
		reader->plain.count = 0;
	reader->decoder.bytes = cursor_over(reader->plain.items, reader->plain.count);
	reader->decoder.time_ns = 0;
	return true;
}

static bool next_chunk(struct reader *reader)
{
	while (cursor_left(&reader->rest)) {
		bool past_end = !reader->damage.unfinished;

		reader->chunk_start = reader->rest.at;
		if (!past_end && read_chunk_here(reader))
			return true;
		reader->rest.at = past_end ? reader->rest.end : reader->chunk_start + 1;
		chunk_seek(&reader->rest);
		note_skipped(reader, reader->chunk_start, reader->rest.at);
	}
	return false;
}

static int map_file(struct reader *reader, struct error *err)
{
	AUTO_CLOSE int fd = open(reader->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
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
		return fail(err, EINVAL,
			    "%s is not a regular file; name a file that 'ebprof record' wrote",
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
	return !stat(path, &status) && S_ISREG(status.st_mode) && !map_file(reader, &err) &&
	       begins_with(reader, FILE_MAGIC);
}

static bool find_first_header(const struct reader *reader, struct chunk_header *header)
{
	struct cursor head =
		cursor_over(reader->mapping, MIN(reader->size_bytes, MAGIC_SEARCH_BYTES));

	for (chunk_seek(&head); cursor_left(&head); head.at++, chunk_seek(&head))
		if (chunk_read_header(&head, header))
			return true;
	return false;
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

struct reader *reader_open(const char *path, struct error *err)
{
	CLEANUP(reader_cleanup) struct reader *reader = alloc_zeroed(1, sizeof(*reader));

	reader->path = alloc_text(path);
	reader->damage.unfinished = true;
	if (map_file(reader, err) || check_format(reader, err))
		return NULL;
	reader->rest = cursor_over(reader->mapping, reader->size_bytes);
	if (begins_with(reader, FILE_MAGIC))
		reader->rest.at += FILE_MAGIC_BYTES;
	if (!next_chunk(reader)) {
		error_set(
			err, ENODATA,
			"%s is cut short or damaged, and none of it is readable; copy it or record again",
			path);
		return NULL;
	}
	return TAKE(reader);
}

bool reader_next(struct reader *reader, struct record *record)
{
	while (!record_decode(&reader->decoder, record)) {
		if (reader->decoder.bytes.failed)
			note_skipped(reader, reader->chunk_start, reader->rest.at);
		reader->decoder.bytes = (struct cursor){};
		if (!next_chunk(reader))
			return false;
	}
	return true;
}

const struct damage *reader_damage(const struct reader *reader)
{
	return &reader->damage;
}

char *reader_warning(const struct reader *reader)
{
	const struct damage *damage = &reader->damage;
	bool only_tail = damage->first_offset + damage->skipped_bytes == reader->size_bytes;

	if (damage->unfinished && !damage->missing_chunks && (only_tail || !damage->skipped_bytes))
		return alloc_printf(
			"%s is incomplete: it is still being written, its recorder was killed, or its end is cut off or damaged; using what is readable",
			reader->path);
	if (damage->skipped_bytes)
		return alloc_printf("%s is damaged: skipped %" PRIu64
				    " byte%s, the first at offset %" PRIu64
				    "; using what is readable",
				    reader->path, damage->skipped_bytes,
				    plural(damage->skipped_bytes), damage->first_offset);
	if (damage->missing_chunks)
		return alloc_printf(
			"%s is damaged: it lacks %" PRIu64 " chunk%s; using what is readable",
			reader->path, damage->missing_chunks, plural(damage->missing_chunks));
	return NULL;
}

void reader_free(struct reader *reader)
{
	if (!reader)
		return;
	if (reader->mapping)
		munmap(reader->mapping, reader->size_bytes);
	vec_free(&reader->plain);
	vec_free(&reader->decoder.numbers);
	free(reader->path);
	free(reader);
}
