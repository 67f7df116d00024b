/* Records to bytes and back, driven by one table of their fields. */
#pragma once

#include "recording/chunk.h"
#include "recording/records.h"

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

enum chunk_type record_chunk_type(enum record_type type);

void record_encode(struct encoder *encoder, const struct record *record);

/*
 * Decodes the next record of a known type; it is valid until the next call. Returns false at the
 * end of the bytes, or with bytes.failed set if they are malformed.
 */
bool record_decode(struct decoder *decoder, struct record *record);
