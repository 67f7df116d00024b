/* What a profile weighs its stacks by. */
#pragma once

#include "base/util.h"

enum view_id {
	VIEW_CPU,
	VIEW_WALL,
	VIEW_WAIT,
	VIEW_IO,
	VIEW_MEMORY,
	VIEW_COUNT,
};

struct view {
	const char *name;
	const char *subject; /* completes "there is no ..." */
	bool is_bytes;       /* its weights; otherwise they are nanoseconds */
	unsigned trace;      /* the trace_flags that it needs */
};

/* By view_id. Ends with a row that has no name. */
extern const struct view views[];
