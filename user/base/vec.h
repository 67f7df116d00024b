/* Growable arrays of any type. A zeroed vector is empty. Growing moves the items. */
#pragma once

#include "base/alloc.h"

#define VEC(type)                                                                                  \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Returns items, moved if need be, with room for at least `needed` of them. */
NONNULL_RESULT void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size);

#define vec_reserve(vec, needed)                                                                   \
	((vec)->items =                                                                            \
		 vec_grown((vec)->items, &(vec)->capacity, needed, sizeof(typeof(*(vec)->items))))

/* Appends a value, which may be a compound literal. */
#define vec_push(vec, ...)                                                                         \
	({                                                                                         \
		typeof(*(vec)->items) pushed_ = __VA_ARGS__;                                       \
		vec_reserve(vec, (vec)->count + 1);                                                \
		(vec)->items[(vec)->count++] = pushed_;                                            \
		(void)0;                                                                           \
	})

/* Appends zeroed items until there are that many. */
#define vec_extend(vec, wanted)                                                                    \
	({                                                                                         \
		vec_reserve(vec, wanted);                                                          \
		for (; (vec)->count < (wanted); (vec)->count++)                                    \
			memset(&(vec)->items[(vec)->count], 0, sizeof(typeof(*(vec)->items)));     \
	})

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* Loops with `item` pointing at each item in turn. */
#define vec_each(item, vec)                                                                        \
	for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)

#define vec_sort(vec, compare)                                                                     \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(typeof(*(vec)->items)), compare)  \
		      : (void)0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/*
 * For items that begin with a uint64_t and are sorted by it: how many have a key of at most `key`.
 * The last of those is the only range that can hold an address.
 */
size_t vec_rank_of(const void *items, size_t count, size_t item_size, uint64_t key);

#define vec_floor(vec, key)                                                                        \
	({                                                                                         \
		size_t rank_ =                                                                     \
			vec_rank_of((vec)->items, (vec)->count, sizeof(*(vec)->items), key);       \
		rank_ ? &(vec)->items[rank_ - 1] : NULL;                                           \
	})

/* Orders such items for vec_sort. */
int vec_compare_keys(const void *a, const void *b);
