/* The BPF programs in groups that work only as a whole. A kernel may refuse any but the first. */
#pragma once

#include "base/util.h"

enum feature {
	FEATURE_SAMPLES,
	FEATURE_WAITS,
	FEATURE_KERNEL_LOCKS,
	FEATURE_RECLAIM,
	FEATURE_LIMIT_RECLAIM,
	FEATURE_IO,
	FEATURE_WRITEBACK,
	FEATURE_MEMORY,
	FEATURE_SOCKETS,
	FEATURE_SYSTEM_CALLS, /* stands in for FEATURE_SOCKETS before Linux 6.3 */
	FEATURE_CALLS,
	FEATURE_WORK_CALLS,
	FEATURE_COUNT,
};

/* A set of features has a bit for each. */
#define FEATURE(name) (1U << FEATURE_##name)

#define FEATURES_OF_CPU (FEATURE(SAMPLES) | FEATURE(SOCKETS))
#define FEATURES_OF_TRACES                                                                         \
	(FEATURE(WAITS) | FEATURE(KERNEL_LOCKS) | FEATURE(RECLAIM) | FEATURE(LIMIT_RECLAIM) |      \
	 FEATURE(IO) | FEATURE(WRITEBACK) | FEATURE(MEMORY))
#define FEATURES_OF_PROBES (FEATURE(CALLS) | FEATURE(WORK_CALLS))

struct feature_row {
	const char *programs; /* with commas between */
	const char *gives;    /* what is lost without it */
	unsigned trace;       /* the trace_flags that it is needed for */
	bool is_minor;        /* a kernel that lacks its tracepoints lacks what they would show */
};

extern const struct feature_row features[FEATURE_COUNT];

enum feature feature_of_program(const char *name);

/* The trace_flags that a set of features gives. */
unsigned features_traces(unsigned set);
