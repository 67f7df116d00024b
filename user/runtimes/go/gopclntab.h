/* The table that Go 1.18 and later keep for their own tracebacks, even in a stripped program. */
#pragma once

#include "base/vec.h"

struct go_function {
	uint64_t start, size_bytes;
	const char *name;
	uint64_t frame_sizes; /* where its table of them is */
	uint32_t files, unit; /* the same for its files, and the first of its package's among all */
	bool sets_sp;         /* in some way that the table of sizes does not follow */
};

/* It points into the bytes that it was loaded from. A zeroed table is empty. */
struct gopclntab {
	const uint8_t *bytes;
	size_t size;
	uint64_t instruction_bytes;        /* the unit of its lengths of code */
	uint64_t steps, units, file_names; /* where these begin */
	VEC(struct go_function) functions;
};

/*
 * `text_start` stands in for the one in the header where that is 0. Anything else leaves it empty.
 */
void gopclntab_load(struct gopclntab *table, const void *bytes, size_t size, uint64_t text_start);

const struct go_function *gopclntab_find(const struct gopclntab *table, uint64_t address);

/* The source file in which it begins, or "". */
const char *gopclntab_file(const struct gopclntab *table, const struct go_function *function);

/*
 * How far the stack pointer has moved there since the function began; negative if the table does
 * not say.
 */
int64_t gopclntab_frame_bytes(const struct gopclntab *table, const struct go_function *function,
			      uint64_t address);
