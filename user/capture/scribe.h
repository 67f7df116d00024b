/* What every kind of event needs to become a record: the writer, the clock, and IDs for threads. */
#pragma once

#include "base/intern.h"
#include "bpf/wire.h"
#include "recording/writer.h"

/* Set the writer, zero the rest, and end with scribe_release. */
struct scribe {
	struct writer *writer;
	uint64_t start_ns, end_ns; /* the end is 0 until it has come */
	struct intern threads;
	uint32_t forgotten_threads; /* how many IDs were given out before those in `threads` */
};

/* Brings a moment within the recording. */
uint64_t scribe_clip(const struct scribe *scribe, uint64_t time_ns);

/* Puts a record that happened at a time on the events' clock. */
void scribe_put(struct scribe *scribe, uint64_t time_ns, struct record *record);

/* The thread's ID. Defines it in the recording if it is new, or has a new name. */
uint32_t scribe_thread(struct scribe *scribe, const struct wire_thread *thread);

void scribe_release(struct scribe *scribe);
