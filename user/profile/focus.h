/* --focus and --ignore, which choose whole stacks by the names on them. */
#pragma once

#include "profile/call_tree.h"

/* Set the first two, zero the rest, and end with focus_release. */
struct focus {
	const struct profile_options *options;
	const struct catalog *catalog;
	struct map by_text, by_symbol; /* what matches each of the catalog's texts */
	VEC(uint8_t) by_stack;
};

/*
 * The patterns are tried on each function, inlined or not, on its symbol, source file and module,
 * and on the labels. What other options hide or merge makes no difference.
 */
bool focus_keeps(struct focus *focus, const struct tally *tally);

void focus_release(struct focus *focus);
