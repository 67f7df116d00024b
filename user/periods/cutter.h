/*
 * Cuts a recorder's records into periods, each a recording that stands alone. It keeps the
 * definitions, and copies into each period those that it uses.
 */
#pragma once

#include "recording/writer.h"

/* Where periods go. */
struct period_store {
	/* Returns NULL if there is nowhere to write just now. */
	struct writer *(*begin)(void *context, uint64_t unix_time_ns);
	/* Takes the writer, which has had its last record. */
	void (*end)(void *context, struct writer *writer);
	void *context;
};

struct cutter;

/* It serves one recorder. */
struct cutter *cutter_new(uint64_t period_ns, struct period_store store);

/* These are the hooks of a sink, and take the cutter. */
void cutter_put(void *context, const struct record *record);
bool cutter_flush(void *context);
bool cutter_is_due(void *context, uint64_t time_ns);
bool cutter_cut(void *context);

void cutter_free(struct cutter *cutter);
