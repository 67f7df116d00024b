/*
 * The machine code that V8's compilers have made. It is read after its sample, when other code may
 * be at its address, so whoever uses it must check it against the function in the frame.
 */
#pragma once

#include "runtimes/v8/functions.h"

#define V8_HEADER_WORDS 4

enum v8_code_kind {
	CODE_OF_OTHER_KIND,
	CODE_REGEXP,
	CODE_BASELINE,
	CODE_OPTIMIZED,
};

struct v8_code {
	uint64_t start, size_bytes;
	enum v8_code_kind kind;
	uint32_t function; /* of baseline code, 0 until a frame has shown it */
	uint64_t bytecode; /* of baseline code, where that was */
	struct v8_positions positions;
	VEC(struct v8_inlined_call {
		v8_position position; /* in the caller */
		uint32_t function;
	}) inlined;

	uint64_t header[V8_HEADER_WORDS]; /* tells it from later code at its address */
	uint64_t read_ns, checked_ns;
};

/* A zeroed one is empty. */
struct v8_code_cache {
	VEC(struct v8_code) all; /* sorted */
	uint64_t map;            /* with which each header begins, once it is known */
	struct map barren; /* pages in which none was found, to when that was, in milliseconds */
	size_t size_bytes;
};

/* The code that was at the address then, as far as can be told, or NULL. It lasts until the next
 * call. */
struct v8_code *v8_code_find(struct v8_code_cache *cache, struct v8_functions *functions,
			     uint64_t address, uint64_t time_ns);

/* So that it is read anew. */
void v8_code_forget(struct v8_code_cache *cache, struct v8_code *code);

void v8_code_cache_release(struct v8_code_cache *cache);
