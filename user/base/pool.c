#include "base/pool.h"

void *pool_find(const struct pool *pool, uint64_t key)
{
	uint32_t slot = map_get(&pool->slots, key);

	return slot ? pool->items + (slot - 1) * pool->item_size : NULL;
}

void *pool_get(struct pool *pool, uint64_t key)
{
	void *item = pool_find(pool, key);

	if (item)
		return item;

	uint32_t slot = pool->vacant.count ? pool->vacant.items[--pool->vacant.count]
					   : (uint32_t)++pool->count;

	pool->items = vec_grown(pool->items, &pool->capacity, pool->count, pool->item_size);
	map_set(&pool->slots, key, slot);
	return memset(pool->items + (slot - 1) * pool->item_size, 0, pool->item_size);
}

void pool_remove(struct pool *pool, uint64_t key)
{
	uint32_t slot = map_get(&pool->slots, key);

	if (!slot)
		return;
	vec_push(&pool->vacant, slot);
	map_set(&pool->slots, key, 0);
}

void pool_free(struct pool *pool)
{
	map_free(&pool->slots);
	vec_free(&pool->vacant);
	vec_free(pool);
}
