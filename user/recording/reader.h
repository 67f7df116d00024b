/* Reads the records of a recording in order, going on past damage. */
#pragma once

#include "recording/damage.h"
#include "recording/limits.h"
#include "recording/records.h"

struct reader;

/* Whether the path is that of a regular file that begins as a recording does. */
bool is_recording(const char *path);

/*
 * Fails if the file is no recording, is in a newer format, has not one intact chunk, or is past the
 * limits on bytes, records or stacks.
 */
struct reader *reader_open(const char *path, struct error *err);

/* The same, for a file that messages are to call by another path. */
struct reader *reader_open_as(const char *file, const char *path, struct error *err);

/*
 * The record is valid until the next call. Returns false at the end. What a parked thread did comes
 * last, as its states and its wait.
 */
bool reader_next(struct reader *reader, struct record *record);

/* The records as they are stored. What a later version adds comes as RECORD_UNKNOWN. */
bool reader_next_of_any_type(struct reader *reader, struct record *record);

/* Goes back to the first record, and forgets the damage. */
void reader_rewind(struct reader *reader);

/* For the caller to hold what it builds to. */
const struct limits *reader_limits(const struct reader *reader);

/* It is complete once reader_next has returned false. */
const struct damage *reader_damage(const struct reader *reader);

/* Returns a warning about the damage for the caller to free, or NULL if the file is whole. */
char *reader_warning(const struct reader *reader);

void reader_free(struct reader *reader);
DEFINE_CLEANUP(reader)
