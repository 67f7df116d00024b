/* Python's frames: telling BPF where to find them, and naming those that it sends. */
#pragma once

#include "bpf/wire.h"
#include "capture/frames.h"

/*
 * Returns false for a version whose layout is unknown. `bias` is run-time less link-time address.
 */
bool python_layout(const struct python_build *build, uint64_t bias, struct wire_python *layout);

struct python_frame {
	uint32_t id;
	uint64_t c_stack; /* an address in the native frame that runs it */
};

struct python;

struct python *python_new(struct frames *frames, struct modules *modules);

/* Keeps the frames until the stack that they belong to arrives. */
void python_keep(struct python *python, const struct wire_python_stack *event, size_t size);

/* Names the frames kept for that event, innermost first, and returns how many there are. */
size_t python_frames(struct python *python, const struct space *space,
		     const struct wire_stack_event *event,
		     struct python_frame frames[WIRE_MAX_PYTHON_FRAMES], bool *is_cut);

void python_free(struct python *python);
