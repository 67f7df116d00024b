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

/* Set the thread of its functions first. `symbol` is the builtin's if the code is one, or "" if
 * that was stripped; otherwise NULL. */
enum unwind_step v8_step(struct v8_walker *walker, const struct taken_stack *stack,
			 const char *symbol, struct generated_frame *frame);

void v8_walker_release(struct v8_walker *walker);
