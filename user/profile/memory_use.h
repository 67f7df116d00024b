/* Adds growth and allocations to a profile's accounts, by who is responsible for each. */
#pragma once

#include "profile/builder.h"
#include "profile/waits/roles.h"

/* What one stack has gathered. */
struct stack_memory {
	uint32_t stack;
	uint64_t grown_bytes[MEMORY_KIND_COUNT];
	struct heap_estimate of[HEAP_FIGURES];
};

/* Zero it to begin, and end with memory_use_release. */
struct memory_use {
	struct intern libraries, sites; /* in step with the accounts' lists */

	/* Of the recording that is being added. */
	struct map by_stack; /* to an index plus one */
	VEC(struct stack_memory) stacks;
};

void memory_use_add(struct memory_use *use, struct builder *builder, const struct catalog *catalog,
		    const struct record *record);

/* Names the stacks, whose functions are all known only now. */
void memory_use_end(struct memory_use *use, struct builder *builder, struct roles *roles);

void memory_use_release(struct memory_use *use);
