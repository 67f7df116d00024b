/* What the user has asked the event sources for. */
#pragma once

#include "base/intern.h"

enum work_kind {
	WORK_BYTES,
	WORK_CALLS,
	WORK_FILE,
};

struct work_spec {
	enum work_kind kind;
	const char *text;    /* as the user gave it */
	const char *subject; /* the function or the path */
};

#define DEFAULT_WORK ((struct work_spec){ WORK_BYTES, "bytes", "" })

/* Takes bytes, calls:FUNCTION or file:PATH. The spec borrows the text. */
bool work_spec_parse(struct work_spec *spec, const char *text);

struct calls_options {
	struct text_list patterns;
	unsigned budget_percent;
};

#define DEFAULT_HEAP_BUDGET_PERCENT 2

struct source_options {
	bool cpu_only;
	bool is_continuous; /* it is to be left running, so it takes fewer stacks */
	const char *event;  /* to sample as well as CPU time, or NULL */
	struct work_spec work;
	struct calls_options calls;
	unsigned heap_budget_percent; /* 0 unless the heap is to be watched */
	char *const *command;         /* that ebprof starts, or NULL */
};

/* The set of enum feature_use that they ask for. */
unsigned source_options_uses(const struct source_options *options);
