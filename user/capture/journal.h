/* What a recording says of how it was made: its start, its steps, and what it lacks. */
#pragma once

#include "capture/events.h"
#include "capture/sources.h"

/* Set the pointers, and zero the rest. */
struct journal {
	const struct steps *steps;
	const struct sources *sources;
	struct writer *writer;
	size_t steps_put, shortfalls_put;
};

/* `node` is NULL for the host name. */
void journal_put_start(struct journal *journal, const char *node, const char *target);

/* The steps that have ended, and the shortfalls that have come up, since the last call. */
void journal_put_news(struct journal *journal);

/* Notes it if much of the CPU time has no stack. */
void journal_note_coverage(struct journal *journal, const struct event_counts *counts);
