/*
 * The JavaScript functions of one process. Each is known by its thread, its script's ID and its
 * place among that script's functions, since those stay the same however often it is moved.
 */
#pragma once

#include "runtimes/script.h"
#include "runtimes/v8/positions.h"

/* Set the heap and the context, and zero the rest. Functions are numbered from 1. */
struct v8_functions {
	struct v8_heap heap;
	const struct runtime_context *context;
	uint64_t thread; /* the serial number of the one whose stack is being resolved */
	struct map scripts_by_id, by_id;
	VEC(struct v8_script) scripts;
	VEC(struct v8_function) all;
	size_t size_bytes; /* of their tables */
};

/* These return 0 if it is not known, and is no longer there to be read. */
uint32_t v8_function_sent(struct v8_functions *functions, const struct wire_v8_frame *frame);
uint32_t v8_function_at(struct v8_functions *functions, uint64_t shared);

/* A builtin has none. */
bool v8_has_script(const struct v8_functions *functions, uint32_t number);

/* The position of an offset in the function's bytecode, which is read from there if need be. */
v8_position v8_function_position(struct v8_functions *functions, uint32_t number, uint64_t bytecode,
				 uint64_t offset);

/* A position that is unknown, or not in the function, gives its first line. Number 0 gives `[js]`.
 */
uint32_t v8_function_frame(const struct v8_functions *functions, uint32_t number,
			   v8_position position, bool is_inlined);

/* Forgets them all. */
void v8_functions_release(struct v8_functions *functions);
