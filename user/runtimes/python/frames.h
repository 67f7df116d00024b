/* Naming the frames that BPF sends, from the memory of their process. */
#pragma once

#include "runtimes/instances.h"
#include "runtimes/python/build.h"

struct python {
	struct instance instance;
	struct map by_code; /* an address and its hashes to an index in codes, plus one */
	VEC(struct code_object) codes;
	struct map by_instruction; /* a code's number and an instruction to a frame's ID */
	uint64_t trampolines;      /* an address among those that -X perf makes, or 0 */
};

static inline const struct python_build *python_build(const struct python *python)
{
	return (const struct python_build *)python->instance.extension;
}

uint32_t python_frame(struct python *python, const struct wire_python_frame *frame);

void python_forget_codes(struct python *python);
