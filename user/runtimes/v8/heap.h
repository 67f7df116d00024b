/* Reading V8's objects, which may have moved or died since their addresses were seen. */
#pragma once

#include "runtimes/memory.h"
#include "runtimes/v8/build.h"

#define V8_NO_TYPE UINT16_MAX

struct v8_heap {
	pid_t pid;
	const struct v8_build *build;
	/* A map that was found to be of each type. Those that are asked about never move. */
	uint64_t maps[V8_CONSTANT_COUNT];
};

static inline bool v8_is_object(uint64_t value)
{
	return value & V8_TAG;
}

static inline int32_t v8_integer(uint64_t value)
{
	return (int32_t)(value >> 32);
}

/* The word at an offset in an object. */
static inline uint64_t v8_word(const struct v8_heap *heap, uint64_t object, uint64_t offset)
{
	return v8_is_object(object) ? memory_word(heap->pid, object - V8_TAG + offset) : 0;
}

static inline uint64_t v8_field(const struct v8_heap *heap, uint64_t object, enum v8_constant field)
{
	return v8_word(heap, object, heap->build->of[field]);
}

/* Of the objects that have that map. */
uint16_t v8_type_in(const struct v8_heap *heap, uint64_t map);
bool v8_is(struct v8_heap *heap, uint64_t object, enum v8_constant type);

uint32_t v8_length(const struct v8_heap *heap, uint64_t array);

/* An item of an array, without any mark of a weak reference; 0 beyond its end. */
uint64_t v8_item(const struct v8_heap *heap, uint64_t array, uint64_t index);

/* Appends an array's bytes, which begin at that offset in it. */
bool v8_append_bytes(const struct v8_heap *heap, uint64_t array, uint64_t offset,
		     struct buffer *out);

typedef void character_visitor(void *context, const uint8_t *bytes, size_t count, size_t width);

/* Gives the string in pieces, as far as the limit. Fails if it is no string, or cannot be read. */
bool v8_each_character(const struct v8_heap *heap, uint64_t string, size_t max_count,
		       character_visitor *visit, void *context);

/* In UTF-8, or NULL. The caller frees it. */
char *v8_string(const struct v8_heap *heap, uint64_t string);
