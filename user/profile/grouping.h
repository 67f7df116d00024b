/* What stands for a function in the tree: itself, its module or its package, or nothing. */
#pragma once

#include "profile/builder.h"

#define FUNCTION_HIDDEN UINT32_MAX /* its weight goes to its caller */

/* Set the builder, zero the rest, and end with groups_release. */
struct groups {
	struct builder *builder;
	struct packages *packages;
	VEC(uint32_t) by_function; /* plus one */
};

/* Both take and return indexes of the profile's functions. The second hides none. */
uint32_t groups_shown(struct groups *groups, uint32_t index);
uint32_t groups_of(struct groups *groups, uint32_t index);

void groups_release(struct groups *groups);
