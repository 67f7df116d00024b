/* Puts the stacks of one recording into a profile's tree of calls. */
#pragma once

#include "profile/builder.h"
#include "profile/waits/roles.h"

#define TRUNCATED_LABEL "[truncated]"
#define UNSAMPLED_LABEL "[unsampled]"

struct tally_stack {
	const char *process;
	uint32_t frames; /* the catalog's stack, or 0 if none was taken */
	bool is_truncated;
};

/* The weight that one recording gives to one of its stacks. Each label may be NULL. */
struct tally {
	struct tally_stack stack;
	const char *prefix;          /* before the frames */
	const char *detail, *suffix; /* after them */
	bool suffix_is_minor;        /* it is left out unless all labels are asked for */
	bool is_idle;
	/* In the wakers view. An interrupt has a label for its process, and no frames. */
	const char *ending;
	struct tally_stack waker;
	uint64_t weight;
	uint32_t node; /* where call_tree_add has put it */
};

/* Stops early once the builder is past a limit. */
void call_tree_add(struct builder *builder, struct roles *roles, struct tally *tallies,
		   size_t count);
