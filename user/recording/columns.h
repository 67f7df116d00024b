/*
 * Records as they are stored since format 2. The same field of each record of a type goes into one
 * column, which deflates a third better than whole records do.
 */
#pragma once

#include "base/buffer.h"

/* Zero it to begin, and end with columns_release. */
struct columns {
	struct buffer bytes;
	VEC(size_t) ends; /* of the long columns, each of which is worth a code of its own */
};

/* Takes any bytes: those from the first malformed record on are kept as they are. */
void columns_from_records(struct columns *out, const struct buffer *records);

/* The same, but all the records stay whole. */
void columns_of_whole_records(struct columns *out, const struct buffer *records);

/* Replaces the contents of `records`. Returns false if the columns are malformed. */
bool columns_to_records(const struct buffer *columns, struct buffer *records);

void columns_release(struct columns *columns);
