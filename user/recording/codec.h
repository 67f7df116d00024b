/* Records to bytes and back, driven by one table of their fields. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "recording/records.h"

#define MAX_FIELDS 20

enum chunk_type {
	CHUNK_DEFINITIONS = 1,
	CHUNK_EVENTS = 2,
	CHUNK_END = 3,
	CHUNK_TYPE_LIMIT,
};

enum field_kind {
	FIELD_END,
	FIELD_NUMBER, /* uint64_t */
	FIELD_TEXT,   /* const char * */
	FIELD_LIST,   /* struct number_list */
};

struct field {
	enum field_kind kind;
	size_t offset; /* in struct record */
	const char *member;
	/* If set, names the values of a number or the places in a list; NULL for those it lacks. */
	const char *(*name_of)(uint64_t value);
	enum record_type refers_to; /* in an event, the definition whose IDs it holds; or 0 */
};

struct layout {
	const char *name;
	enum chunk_type chunk;
	struct field fields[MAX_FIELDS + 1]; /* in their stored order, up to a FIELD_END */
};

/* The records of one chunk. A record's time is stored as a step from the one before. */
struct encoder {
	struct buffer bytes;
	struct buffer fields; /* scratch */
	uint64_t time_ns;
};

struct decoder {
	struct cursor bytes;
	uint64_t time_ns;
	VEC(uint64_t) numbers; /* holds the lists of the last record */
};

const struct layout *record_layout(enum record_type type);

static inline const char *field_name(const struct field *field)
{
	return strrchr(field->member, '.') + 1;
}

static inline const char *field_label(const struct field *field, uint64_t value)
{
	return field->name_of ? field->name_of(value) : NULL;
}

static inline const void *field_in(const struct record *record, const struct field *field)
{
	return (const char *)record + field->offset;
}

void record_encode(struct encoder *encoder, const struct record *record);

/*
 * Decodes the next record, which may be a RECORD_UNKNOWN; it is valid until the next call. Returns
 * false at the end of the bytes, or with bytes.failed set if they are malformed.
 */
bool record_decode(struct decoder *decoder, struct record *record);
