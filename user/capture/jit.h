/*
 * Names for generated code, from each process's perf map. An address that the map does not cover
 * yet gets a frame with no name, which is defined again if the name turns up.
 */
#pragma once

#include "capture/frames.h"

struct jit;

struct jit *jit_new(struct writer *writer, struct frames *frames, struct modules *modules);

/* Whether the process's generated code is known to do without frame pointers. */
bool jit_lacks_frame_pointers(struct jit *jit, const struct space *space);

/* The frame for a run-time address in a module that has no binary. */
uint32_t jit_frame(struct jit *jit, const struct space *space, struct module *module,
		   uint64_t address);

/* Looks again for missing names. At the end it waits a few seconds at most for JVMs. */
void jit_catch_up(struct jit *jit, bool is_end);

/* Forgets the processes that have ended or executed another program. */
void jit_sweep(struct jit *jit, struct spaces *spaces);

void jit_free(struct jit *jit);
