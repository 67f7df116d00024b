#include "sources/heap/mappings.h"

#include "base/random.h"

static struct heap_mapping part_of(struct heap_mapping mapping, uint64_t start, uint64_t end)
{
	mapping.sample.drawn_bytes *= (double)(end - start) / (double)(mapping.end - mapping.start);
	mapping.sample.size_bytes = end - start;
	mapping.start = start;
	mapping.end = end;
	return mapping;
}

static void insert(struct heap_mappings *mappings, struct heap_mapping mapping)
{
	size_t rank = vec_rank_of(mappings->items, mappings->count, sizeof(mapping), mapping.start);

	vec_reserve(mappings, mappings->count + 1);
	memmove(mappings->items + rank + 1, mappings->items + rank,
		(mappings->count++ - rank) * sizeof(mapping));
	mappings->items[rank] = mapping;
}

void mappings_remove(struct heap_mappings *mappings, uint64_t address, uint64_t size_bytes)
{
	uint64_t end = address + roundup(size_bytes, page_bytes());

	for (struct heap_mapping *last;
	     size_bytes && (last = vec_floor(mappings, end - 1)) && last->end > address;) {
		const struct heap_mapping gone = *last;

		memmove(last, last + 1, (size_t)(vec_last(mappings) - last) * sizeof(*last));
		mappings->count--;
		if (gone.end > end)
			insert(mappings, part_of(gone, end, gone.end));
		if (gone.start < address)
			insert(mappings, part_of(gone, gone.start, address));
	}
}

void mappings_add(struct heap_mappings *mappings, uint64_t address, const struct sample *sample)
{
	mappings_remove(mappings, address, sample->size_bytes);
	insert(mappings, (struct heap_mapping){ address, address + sample->size_bytes, *sample });
}

void mappings_thin(struct heap_mappings *mappings, double mean_bytes, uint64_t *random)
{
	size_t kept = 0;

	vec_each (mapping, mappings) {
		if (random_between(random, 0, mean_bytes) >= mapping->sample.drawn_bytes)
			continue;
		mapping->sample.drawn_bytes = MAX(mapping->sample.drawn_bytes, mean_bytes);
		mappings->items[kept++] = *mapping;
	}
	mappings->count = kept;
}
