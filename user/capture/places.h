/*
 * Looks up frames' source lines and inlined calls on a thread of its own, so the ring never waits.
 */
#pragma once

#include "recording/writer.h"
#include "symbols/binary.h"

struct places;

struct places *places_new(struct writer *writer);

/* Takes ownership of the files, and returns their number for places_ask; 0 if there are none. */
uint32_t places_add_files(struct places *places, struct dwarf_files files);

void places_ask(struct places *places, uint32_t files, uint32_t frame, uint64_t address);

/* Writes the answers that are ready, waiting that long for the rest. Returns whether all were. */
bool places_put(struct places *places, uint64_t wait_ns);

/* Does not wait for a lookup in progress. */
void places_free(struct places *places);
