#include "base/intern.h"

#include "base/random.h"
#include "base/text.h"

uint64_t hash_bytes(const char *bytes, size_t size)
{
	uint64_t hash = size;

	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		uint64_t word = 0;

		memcpy(&word, bytes + at, MIN(size - at, sizeof(word)));
		hash = mix64(hash ^ word);
	}
	return hash;
}

/*
 * Members with equal hashes take consecutive keys. Leaves in *key the one found, or the first free.
 */
static uint32_t search(const struct intern *set, const void *bytes, size_t size, uint64_t *key)
{
	uint32_t id;

	for (*key = hash_bytes(bytes, size); (id = map_get(&set->ids, *key)); ++*key) {
		const struct intern_member *member = &set->members.items[id - 1];

		if (member->size == size && memcmp(member->bytes, bytes, size) == 0)
			break;
	}
	return id;
}

uint32_t intern_find(const struct intern *set, const void *bytes, size_t size)
{
	return search(set, bytes, size, &(uint64_t){ 0 });
}

uint32_t intern_add(struct intern *set, const void *bytes, size_t size, bool *added)
{
	uint64_t key;
	uint32_t id = search(set, bytes, size, &key);

	if (added)
		*added = !id;
	if (id)
		return id;

	void *copy = memcpy(alloc_zeroed(size + 1, 1), bytes, size);

	vec_push(&set->members, { copy, size });
	id = (uint32_t)set->members.count;
	map_set(&set->ids, key, id);
	return id;
}

const char *intern_text(struct intern *set, const char *text)
{
	return intern_get(set, intern_add(set, text, strlen(text), NULL));
}

const char *intern_printable(struct intern *set, const char *text)
{
	AUTO_FREE char *escaped = text[text_printable_bytes(text)] ? text_printable(text) : NULL;

	return intern_text(set, escaped ?: text);
}

const char *intern_printf(struct intern *set, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	AUTO_FREE char *text = alloc_vprintf(format, args);
	va_end(args);
	return intern_text(set, text);
}

void intern_free(struct intern *set)
{
	vec_each (member, &set->members)
		free(member->bytes);
	vec_free(&set->members);
	map_free(&set->ids);
}

void text_list_add_once(struct text_list *list, const char *text)
{
	vec_each (known, list)
		if (*known == text)
			return;
	vec_push(list, text);
}
