/* Naming the frames that BPF sends, from the texts that come with them. */
#pragma once

#include "runtimes/interpreted.h"
#include "runtimes/script.h"

/* A zeroed one is empty. */
struct php_names {
	struct map
		by_hash; /* of a frame's texts and first line, to an index in functions, plus one */
	VEC(struct script_function) functions;
};

/*
 * Adds the frames as far as the start of a fiber, and returns whether it stopped at one. The
 * process is read only for texts that BPF could not reach.
 */
bool php_read_frames(struct php_names *names, const struct instance *instance, struct cursor *sent,
		     struct script_stack *script);

void php_names_release(struct php_names *names);
