#include "base/cursor.h"

static void give_up(struct cursor *cursor)
{
	cursor->at = cursor->end;
	cursor->failed = true;
}

const void *cursor_bytes(struct cursor *cursor, uint64_t size)
{
	const uint8_t *start = cursor->at;

	if (size > cursor_left(cursor)) {
		give_up(cursor);
		return NULL;
	}
	if (size)
		cursor->at += size;
	return start;
}

struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	const void *start = cursor_bytes(cursor, size);

	return cursor->failed ? (struct cursor){ .failed = true } : cursor_over(start, size);
}

uint64_t cursor_fixed(struct cursor *cursor, size_t size)
{
	const uint8_t *bytes = cursor_bytes(cursor, size);
	uint64_t value = 0;

	for (size_t i = 0; bytes && i < size; i++)
		value |= (uint64_t)bytes[i] << (8 * i);
	return value;
}

uint64_t cursor_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < 64 && cursor->at < cursor->end; shift += 7) {
		uint8_t byte = *cursor->at++;

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	give_up(cursor);
	return 0;
}

const char *cursor_text(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);
	const char *text =
		cursor_bytes(cursor, left ? strnlen((const char *)cursor->at, left) + 1 : 1);

	return text ? text : "";
}

bool cursor_skip_text(struct cursor *cursor, const char *text)
{
	size_t size = strlen(text);

	return size && size <= cursor_left(cursor) && memcmp(cursor->at, text, size) == 0 &&
	       cursor_bytes(cursor, size);
}
