/*
 * A set of byte strings that numbers its members 1, 2, 3... in order of arrival. The set owns a
 * copy of each, which never moves, is aligned for any type and is followed by a NUL. A zeroed set
 * is empty.
 */
#pragma once

#include "base/map.h"
#include "base/vec.h"

/* Texts that belong to something else, often a set. */
struct text_list {
	const char **items;
	size_t count, capacity;
};

/* Appends a text unless the list has that very pointer. */
void text_list_add_once(struct text_list *list, const char *text);

struct intern_member {
	void *bytes;
	size_t size;
};

struct intern {
	struct map ids;
	VEC(struct intern_member) members;
};

uint64_t hash_bytes(const char *bytes, size_t size);

/* Returns the member's ID. If `added` is not NULL, it tells whether the member is new. */
uint32_t intern_add(struct intern *set, const void *bytes, size_t size, bool *added);
/* Returns 0 if it is no member. */
uint32_t intern_find(const struct intern *set, const void *bytes, size_t size);
/* Returns the set's copy of the text: equal texts give equal pointers. */
const char *intern_text(struct intern *set, const char *text);
/* The same, once the text has been made printable. */
const char *intern_printable(struct intern *set, const char *text);
const char *intern_printf(struct intern *set, const char *format, ...) PRINTF_LIKE(2, 3);
/* Releases the memory and leaves the set empty. */
void intern_free(struct intern *set);

static inline const void *intern_get(const struct intern *set, uint32_t id)
{
	return set->members.items[id - 1].bytes;
}

/*
 * For a vector kept in step with a set: the row whose key is the numbers that follow. A new row is
 * zeroed.
 */
#define intern_row(set, vec, ...)                                                                  \
	({                                                                                         \
		const uint64_t key_[] = { __VA_ARGS__ };                                           \
		uint32_t id_ = intern_add(set, key_, sizeof(key_), NULL);                          \
		vec_extend(vec, id_);                                                              \
		&(vec)->items[id_ - 1];                                                            \
	})
