/*
 * How far a recording may expand as it is read. Each limit is an allowance and so much for each
 * byte of the file: a long recording is not refused for its length, and a small one cannot take the
 * machine's memory. docs/file-format.md gives the figures.
 */
#pragma once

#include "base/error.h"

enum limit {
	LIMIT_INFLATED_BYTES,
	LIMIT_RECORDS,
	LIMIT_STACKS,
	LIMIT_TREE_NODES,
	LIMIT_NAME_BYTES,
	LIMIT_TIMELINE_VALUES,
	LIMIT_COUNT,
};

struct limits {
	const char *path; /* borrowed */
	uint64_t file_bytes;
	uint64_t most[LIMIT_COUNT];
};

/* There are none if the environment has EBPROF_NO_LIMITS=1. */
struct limits limits_for(const char *path, uint64_t file_bytes);

/* Fails with EFBIG if the amount is past the limit. */
int limits_check(const struct limits *limits, enum limit limit, uint64_t amount, struct error *err);
