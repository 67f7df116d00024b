/* Naming the frames that BPF sends, from the memory of their process. */
#pragma once

#include "runtimes/instances.h"
#include "runtimes/ruby/objects.h"

/* Set the heap, and zero the rest. */
struct ruby_names {
	struct ruby_heap heap;
	struct map by_frame; /* a frame's addresses and mark to an index in functions, plus one */
	VEC(struct ruby_function) functions;
	struct map by_instruction; /* a function's number and a word of its code to a frame's ID */
	/* Code is a list of the addresses at which the interpreter handles it. This is one, or 0.
	 */
	uint64_t handler;
	uint32_t sleep; /* the frame of Kernel#sleep, or 0 */
};

uint32_t ruby_frame(struct ruby_names *names, const struct instance *instance,
		    const struct wire_ruby_frame *frame);

void ruby_names_release(struct ruby_names *names);
