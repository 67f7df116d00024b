/*
 * A hash map from any 64-bit key to a 32-bit value, usually an ID or an index plus one. The value 0
 * means absent. A zeroed map is empty.
 */
#pragma once

#include "base/util.h"

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

uint32_t map_get(const struct map *map, uint64_t key);
/* Adds or replaces; a value of 0 removes the key. */
void map_set(struct map *map, uint64_t key, uint32_t value);
/* Releases the memory and leaves the map empty. */
void map_free(struct map *map);
