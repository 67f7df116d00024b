/* The sampled mappings of one process that are still there. */
#pragma once

#include "sources/heap/sample.h"

struct heap_mapping {
	uint64_t start, end;
	struct sample sample; /* its bytes shrink with it */
};

/* Sorted, and not overlapping. Zero it to begin, and end with vec_free. */
struct heap_mappings {
	struct heap_mapping *items;
	size_t count, capacity;
};

void mappings_add(struct heap_mappings *mappings, uint64_t address, const struct sample *sample);
void mappings_remove(struct heap_mappings *mappings, uint64_t address, uint64_t size_bytes);

/* Keeps each with a chance of its bytes over those given, and has it stand for at least those. */
void mappings_thin(struct heap_mappings *mappings, double mean_bytes, uint64_t *random);
