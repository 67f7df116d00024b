#include "runtimes/v8/heap.h"

#define MAX_NAME_LENGTH 1024
#define MAX_ARRAY_BYTES (4U << 20)
#define MAX_PIECES      256
#define CHUNK_BYTES     (64U << 10)

#define ARRAY_LENGTH 8
#define ARRAY_ITEMS  16
#define WEAK_MARK    2

/* The types of strings are made of these bits. */
#define FIRST_OTHER_TYPE 128
#define FORM_MASK        7
#define IS_ONE_BYTE      8
#define IS_UNCACHED      16 /* only a virtual function knows where its characters are */

enum string_form {
	SEQUENTIAL = 0,
	CONCATENATED = 1,
	EXTERNAL = 2,
	SLICED = 3,
	THIN = 5,
};

struct string {
	uint64_t map;
	uint32_t hash, length;
	uint64_t first, second; /* or the characters */
};

uint16_t v8_type_in(const struct v8_heap *heap, uint64_t map)
{
	uint16_t type;

	return v8_is_object(map) && process_read(heap->pid, map - V8_TAG + V8_MAP_TYPE, &type,
						 sizeof(type))
		       ? type
		       : V8_NO_TYPE;
}

bool v8_is(struct v8_heap *heap, uint64_t object, enum v8_constant type)
{
	uint64_t map = v8_word(heap, object, 0);

	if (!map || (map != heap->maps[type] && v8_type_in(heap, map) != heap->build->of[type]))
		return false;
	heap->maps[type] = map;
	return true;
}

uint32_t v8_length(const struct v8_heap *heap, uint64_t array)
{
	return (uint32_t)v8_integer(v8_word(heap, array, ARRAY_LENGTH));
}

uint64_t v8_item(const struct v8_heap *heap, uint64_t array, uint64_t index)
{
	uint64_t item = index < v8_length(heap, array)
				? v8_word(heap, array, ARRAY_ITEMS + index * sizeof(item))
				: 0;

	return v8_is_object(item) ? item & ~(uint64_t)WEAK_MARK : item;
}

bool v8_append_bytes(const struct v8_heap *heap, uint64_t array, uint64_t offset,
		     struct buffer *out)
{
	return v8_is_object(array) && memory_append(out, heap->pid, array - V8_TAG + offset,
						    v8_length(heap, array), MAX_ARRAY_BYTES);
}

struct reading {
	const struct v8_heap *heap;
	character_visitor *visit;
	void *context;
	size_t pieces_left;
};

static bool visit_flat(const struct reading *reading, uint64_t address, size_t count, size_t width)
{
	AUTO_FREE uint8_t *chunk = alloc_resized(NULL, MIN(count * width, CHUNK_BYTES) + 1, 1);

	for (size_t done = 0, size; done < count * width; done += size) {
		size = MIN(count * width - done, CHUNK_BYTES);
		if (!process_read(reading->heap->pid, address + done, chunk, size))
			return false;
		reading->visit(reading->context, chunk, size / width, width);
	}
	return true;
}

/* The depth of the recursion is at most the number of pieces. */
static bool visit_range(struct reading *reading, uint64_t object, uint64_t start, uint64_t end)
{
	const struct v8_heap *heap = reading->heap;
	struct string string = {};

	if (!v8_is_object(object) || !reading->pieces_left ||
	    !process_read(heap->pid, object - V8_TAG, &string, offsetof(struct string, first)))
		return false;
	reading->pieces_left--;
	/* The collector is moving it just now, and has left its new address. */
	if (!v8_is_object(string.map))
		return visit_range(reading, string.map + V8_TAG, start, end);
	end = MIN(end, string.length);

	uint16_t type = v8_type_in(heap, string.map);
	size_t width = type & IS_ONE_BYTE ? 1 : 2;

	if (type >= FIRST_OTHER_TYPE || start >= end)
		return type < FIRST_OTHER_TYPE;
	if ((type & FORM_MASK) == SEQUENTIAL)
		return visit_flat(reading,
				  object - V8_TAG + offsetof(struct string, first) + start * width,
				  end - start, width);

	uint64_t first = v8_word(heap, object, offsetof(struct string, first)),
		 second = v8_word(heap, object, offsetof(struct string, second));

	switch (type & FORM_MASK) {
	case EXTERNAL:
		return !(type & IS_UNCACHED) &&
		       visit_flat(reading, second + start * width, end - start, width);
	case THIN:
		return visit_range(reading, first, start, end);
	case SLICED:
		return visit_range(reading, first, start + (uint32_t)v8_integer(second),
				   end + (uint32_t)v8_integer(second));
	case CONCATENATED: {
		uint64_t split = v8_word(heap, first, offsetof(struct string, hash)) >> 32;

		return visit_range(reading, first, start, MIN(end, split)) &&
		       visit_range(reading, second, start - MIN(start, split),
				   end - MIN(end, split));
	}
	default:
		return false;
	}
}

bool v8_each_character(const struct v8_heap *heap, uint64_t string, size_t max_count,
		       character_visitor *visit, void *context)
{
	return visit_range(&(struct reading){ heap, visit, context, MAX_PIECES }, string, 0,
			   max_count);
}

static void put_characters(void *text, const uint8_t *bytes, size_t count, size_t width)
{
	for (struct cursor in = cursor_over(bytes, count * width); cursor_left(&in);) {
		uint64_t unit = cursor_fixed(&in, width);

		if (unit >> 10 == 0xd800 >> 10 &&
		    cursor_left(&in)) /* the first of a surrogate pair */
			unit = 0x10000 +
			       ((unit & 0x3ff) << 10 | (cursor_fixed(&in, width) & 0x3ff));
		buffer_put_utf8(text, unit);
	}
}

char *v8_string(const struct v8_heap *heap, uint64_t string)
{
	struct buffer text = {};

	if (v8_each_character(heap, string, MAX_NAME_LENGTH, put_characters, &text))
		vec_push(&text, 0);
	else
		vec_free(&text);
	return (char *)text.items;
}
