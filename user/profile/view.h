/* What a profile weighs its stacks by. */
#pragma once

#include "base/util.h"

enum view_id {
	VIEW_CPU,
	VIEW_WALL,
	VIEW_WAIT,
	VIEW_IO,
	VIEW_MEMORY,
	VIEW_EVENT,
	VIEW_WAKERS,
	VIEW_HOLDERS,
	VIEW_NETWORK,
	VIEW_ALLOC,
	VIEW_LEAKS,
	VIEW_COUNT,
};

enum weight_unit {
	IN_NANOSECONDS,
	IN_BYTES,
	IN_EVENTS,
};

/* What its stacks are fitted to. */
enum view_totals {
	NO_TOTALS,
	TOTALS_OF_TARGET,
	TOTALS_OF_THREADS,
};

struct view {
	const char *name;
	const char *subject; /* completes "there is no ..." */
	const char *events;  /* what has a stack in it */
	enum weight_unit unit;
	unsigned trace; /* the trace_flags that it needs */
	/* Its stacks end in the same few calls, so tables rank the functions that made those. */
	bool ranks_callers;
	enum view_totals totals;
};

/* By view_id. Ends with a row that has no name. */
extern const struct view views[];
