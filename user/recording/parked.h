/* Makes up the states and the waits of the threads that are still parked as a recording ends. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "recording/records.h"

struct parked_thread {
	uint64_t since_ns;
	struct record_parked record; /* its thread is 0 once that has gone on */
};

/* Zero it to begin, and end with parked_release. */
struct parked {
	VEC(struct parked_thread) threads;
	struct map by_id; /* to an index plus one */
	uint64_t end_ns;
	size_t made;
	uint64_t state_ns[STATE_COUNT];
};

void parked_note(struct parked *parked, const struct record *record);

/* After the last record. The record is valid until the next call. Returns false at the end. */
bool parked_next(struct parked *parked, struct record *record);

void parked_release(struct parked *parked);
