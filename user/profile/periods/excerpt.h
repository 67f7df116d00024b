/*
 * Copies events into a recording of their own. Each is preceded by the definitions that it needs
 * and that are not there yet, under new IDs. Equal definitions from different sources become one.
 */
#pragma once

#include "profile/catalog.h"

struct excerpt;

typedef void record_output(void *context, const struct record *record);

/* Its IDs begin above `first_id`. A `live` source may still amend the frames that it has defined.
 */
struct excerpt *excerpt_new(record_output *output, void *context, uint64_t first_id, bool is_live);

/* What follows is defined in that catalog, which it borrows. */
void excerpt_read_from(struct excerpt *excerpt, const struct catalog *catalog);

/* The new ID of a thread, stack, frame, disk, peer or series. */
uint64_t excerpt_id(struct excerpt *excerpt, enum record_type type, uint64_t id);

void excerpt_put(struct excerpt *excerpt, const struct record *event);

/* Passes on a definition, which the catalog has just got, if it adds to one that has been copied.
 */
void excerpt_amend(struct excerpt *excerpt, const struct record *definition);

/* Calls `visit` with each of the source's IDs that excerpt_id has been given. */
void excerpt_each_id(const struct excerpt *excerpt,
		     void (*visit)(void *context, enum record_type type, uint64_t id),
		     void *context);

/* How many definitions it has copied. */
size_t excerpt_size(const struct excerpt *excerpt);

void excerpt_free(struct excerpt *excerpt);
DEFINE_CLEANUP(excerpt)
