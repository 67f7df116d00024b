/* Items of one size that come and go, each under a 64-bit key. Set item_size and zero the rest. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct pool {
	size_t item_size;
	struct map slots; /* a key to an index in items, plus one */
	char *items;
	size_t count, capacity;
	VEC(uint32_t) vacant;
};

/* Returns NULL if there is none. An item stays where it is until the next is added. */
void *pool_find(const struct pool *pool, uint64_t key);
/* Adds a zeroed item if there is none. */
NONNULL_RESULT void *pool_get(struct pool *pool, uint64_t key);
void pool_remove(struct pool *pool, uint64_t key);
/* Releases the memory and leaves the pool empty. */
void pool_free(struct pool *pool);
