/* Where in a script each piece of bytecode or machine code comes from. */
#pragma once

#include "runtimes/v8/heap.h"

/* An offset in a script, and above it the number of the inlined call that it is in. */
typedef uint64_t v8_position;

/* Negative if it is unknown. */
static inline int64_t v8_script_offset(v8_position position)
{
	return position & 1 ? -1 : (int64_t)(position >> 1 & ((1U << 30) - 1)) - 1;
}

/* Negative if it is in the function that was compiled. */
static inline int64_t v8_inlining(v8_position position)
{
	return (int64_t)(position >> 31 & UINT16_MAX) - 1;
}

/* Release it with vec_free. */
struct v8_positions {
	struct v8_position_row {
		uint64_t code_offset;
		v8_position position;
	} * items;
	size_t count, capacity;
};

struct v8_positions v8_positions_read(const struct v8_heap *heap, uint64_t table);
struct v8_positions v8_positions_of_bytecode(struct v8_heap *heap, uint64_t bytecode);
/* Baseline code has a table of how much of it there is for each instruction of the bytecode. */
struct v8_positions v8_positions_of_baseline(struct v8_heap *heap, uint64_t bytecode,
					     uint64_t table);

/* 0, which is unknown, before the first. */
v8_position v8_position_at(const struct v8_positions *positions, uint64_t code_offset);
