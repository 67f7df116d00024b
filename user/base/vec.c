#include "base/vec.h"

void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	if (items && needed <= *capacity)
		return items;
	*capacity = MAX(MAX(needed, *capacity * 2), 8);
	return alloc_resized(items, *capacity, item_size);
}

size_t vec_rank_of(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const void *item = (const char *)items + middle * item_size;

		if (*(const uint64_t *)item <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int vec_compare_keys(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}
