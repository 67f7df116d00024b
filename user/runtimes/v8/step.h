/*
 * Unwinding and naming the frames of V8's generated code and of its builtins. All of them keep a
 * frame pointer, but one that was interrupted may have no frame of its own, and then it is its
 * caller's.
 */
#pragma once

#include "base/pool.h"
#include "runtimes/v8/code.h"

struct v8_walker {
	struct v8_functions functions;
	struct v8_code_cache code;
	struct pool by_bytecode; /* the address of some to that of its function, when that was first
				    seen */
};

enum v8_place {
	V8_IN_GENERATED_CODE,
	V8_IN_GLUE, /* a builtin that is not shown, or whose symbol was stripped */
	V8_IN_BUILTIN,
	V8_ELSEWHERE,
};

/* Set the thread of its functions first. */
enum unwind_step v8_step(struct v8_walker *walker, const struct taken_stack *stack,
			 enum v8_place place, struct generated_frame *frame);

void v8_walker_release(struct v8_walker *walker);
