#include "base/buffer.h"

void buffer_put(struct buffer *buffer, const void *bytes, size_t size)
{
	if (!size)
		return;
	vec_reserve(buffer, buffer->count + size);
	memcpy(buffer->items + buffer->count, bytes, size);
	buffer->count += size;
}

void buffer_put_fixed(struct buffer *buffer, uint64_t value, size_t size)
{
	for (size_t i = 0; i < size; i++)
		vec_push(buffer, (uint8_t)(value >> (8 * i)));
}

void buffer_put_varint(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		vec_push(buffer, (uint8_t)(value | 0x80));
	vec_push(buffer, (uint8_t)value);
}
