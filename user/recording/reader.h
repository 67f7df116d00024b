/* Reads the records of a recording in order, going on past damage. */
#pragma once

#include "base/error.h"
#include "recording/records.h"

/* What the reader could not use. It is complete once reader_next has returned false. */
struct damage {
	uint64_t skipped_bytes; /* bytes that belong to no intact chunk */
	uint64_t first_offset;  /* of the first of those */
	uint64_t missing_chunks;
	bool unfinished; /* there is no end chunk */
};

struct reader;

/* Whether the path is that of a regular file that begins as a recording does. */
bool is_recording(const char *path);

/* Fails if the file is no recording, is in a newer format, or has not one intact chunk. */
struct reader *reader_open(const char *path, struct error *err);

/* The record is valid until the next call. Returns false at the end. */
bool reader_next(struct reader *reader, struct record *record);

const struct damage *reader_damage(const struct reader *reader);

/* Returns a warning about the damage for the caller to free, or NULL if the file is whole. */
char *reader_warning(const struct reader *reader);

void reader_free(struct reader *reader);
DEFINE_CLEANUP(reader)
