#include "runtimes/v8/positions.h"

#define BYTES_AT 16

/* The first two bytecodes make the operands of the next one wider. */
#define PREFIXES 2
#define WIDTHS   3

/* Pairs of changes, from just before the code. That of the offset has flags in its lowest bits. */
struct v8_positions v8_positions_read(const struct v8_heap *heap, uint64_t table)
{
	struct v8_positions positions = {};
	struct buffer bytes = {};
	int64_t offset = -1;
	v8_position position = 0;

	v8_append_bytes(heap, table, BYTES_AT, &bytes);
	for (struct cursor in = cursor_over(bytes.items, bytes.count); cursor_left(&in);) {
		offset += (uint32_t)cursor_varint(&in) >> heap->build->of[V8_POSITION_FLAG_BITS];
		position += zigzag_decode(cursor_varint(&in));
		if (!in.failed)
			vec_push(&positions, { (uint64_t)MAX(offset, 0), position });
	}
	vec_free(&bytes);
	return positions;
}

struct v8_positions v8_positions_of_bytecode(struct v8_heap *heap, uint64_t bytecode)
{
	return v8_is(heap, bytecode, V8_TYPE_BYTECODE)
		       ? v8_positions_read(heap, v8_field(heap, bytecode, V8_BYTECODE_POSITIONS))
		       : (struct v8_positions){};
}

/* Returns 0 if that is unknown. */
static size_t instruction_bytes(const struct buffer *sizes, const struct buffer *code, size_t at)
{
	size_t count = sizes->count / WIDTHS, width = 0, prefix_bytes = 0;

	if (at < code->count && code->items[at] < PREFIXES) {
		width = code->items[at] + 1U;
		prefix_bytes = 1;
	}
	at += prefix_bytes;
	return at < code->count && code->items[at] < count
		       ? prefix_bytes + sizes->items[width * count + code->items[at]]
		       : 0;
}

struct v8_positions v8_positions_of_baseline(struct v8_heap *heap, uint64_t bytecode,
					     uint64_t table)
{
	struct v8_positions own = v8_positions_of_bytecode(heap, bytecode), positions = {};
	struct buffer code = {}, lengths = {};

	v8_append_bytes(heap, bytecode, heap->build->of[V8_BYTECODE_DATA], &code);
	v8_append_bytes(heap, table, BYTES_AT, &lengths);

	struct cursor in = cursor_over(lengths.items, lengths.count);
	uint64_t offset = (uint32_t)cursor_varint(&in); /* the prologue's */

	for (size_t at = 0, size; cursor_left(&in); at += size) {
		v8_position position = v8_position_at(&own, at);

		size = instruction_bytes(&heap->build->bytecode_sizes, &code, at);
		if (!size) {
			vec_free(&positions);
			break;
		}
		if (!positions.count || vec_last(&positions)->position != position)
			vec_push(&positions, { offset, position });
		offset += (uint32_t)cursor_varint(&in);
	}
	vec_free(&own);
	vec_free(&code);
	vec_free(&lengths);
	return positions;
}

v8_position v8_position_at(const struct v8_positions *positions, uint64_t code_offset)
{
	const struct v8_position_row *row = vec_floor(positions, code_offset);

	return row ? row->position : 0;
}
