#include "base/map.h"

#include "base/alloc.h"
#include "base/random.h"

struct map_slot {
	uint64_t key;
	uint32_t value;
} __attribute__((packed));

/* The slot that holds the key, or the free one where it would go. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, at = mix64(key) & mask;

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & mask;
	return &map->slots[at];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = old.capacity ? old.capacity * 2 : 16;
	map->slots = alloc_zeroed(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

/* Places anew the entries that follow a freed slot, so that no probe stops short of them. */
static void close_gap(struct map *map, size_t gap)
{
	size_t mask = map->capacity - 1;

	for (size_t at = (gap + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		struct map_slot moved = map->slots[at];

		map->slots[at].value = 0;
		*probe(map, moved.key) = moved;
	}
}

uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->count ? probe(map, key)->value : 0;
}

void map_set(struct map *map, uint64_t key, uint32_t value)
{
	if (map->count * 4 >= map->capacity * 3)
		grow(map);

	struct map_slot *slot = probe(map, key);
	bool was_present = slot->value;

	*slot = (struct map_slot){ key, value };
	if (value && !was_present) {
		map->count++;
	} else if (!value && was_present) {
		map->count--;
		close_gap(map, (size_t)(slot - map->slots));
	}
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){};
}
