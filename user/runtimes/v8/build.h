/* Recognises V8 in a program or library, and knows where each version keeps things. */
#pragma once

#include "base/buffer.h"
#include "bpf/runtimes/v8.h"
#include "symbols/extension.h"
#include "symbols/lookup.h"

#define V8_LANGUAGE "JavaScript"

/* Offsets in bytes, indexes and the numbers of types. V8 states most of them, in `v8dbg_` symbols.
 */
enum v8_constant {
	V8_FUNCTION_SHARED,
	V8_SHARED_NAME,
	V8_SHARED_SCRIPT,
	V8_SHARED_FLAGS,
	V8_SCOPE_FIRST_VARIABLE,
	V8_BYTECODE_DATA,
	V8_BYTECODE_POSITIONS,
	V8_POSITION_FLAG_BITS,
	V8_HEADER_BYTES, /* of the object that holds machine code */
	V8_CODE_DATA,    /* its bytecode if it is baseline code, and else how to deoptimize it */
	V8_CODE_POSITIONS,
	V8_CODE_START, /* 0 where the code follows its own header */
	V8_CODE_FLAGS,
	V8_CODE_SIZE,
	V8_DEOPT_LITERALS,
	V8_DEOPT_SHARED,
	V8_DEOPT_INLININGS,
	V8_KIND_REGEXP,
	V8_KIND_BASELINE,
	V8_TYPE_SHARED,
	V8_TYPE_SCRIPT,
	V8_TYPE_SCOPE,
	V8_TYPE_BYTECODE,
	V8_TYPE_CODE,
	V8_TYPE_INSTRUCTIONS,
	V8_CONSTANT_COUNT
};

struct v8_build {
	struct extension extension;
	bool is_known;
	uint16_t of[V8_CONSTANT_COUNT];
	struct buffer bytecode_sizes; /* for each of three widths of operands; empty if stripped */
};

struct extension *v8_detect(Elf *elf);
