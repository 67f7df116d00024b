/* A group of BPF programs that works only as a whole. A kernel may refuse one and take the rest. */
#pragma once

#include <assert.h>

#include "base/util.h"

/* What a recording must have asked for to load a feature. A set of them has a bit for each. */
enum feature_use {
	USE_ALWAYS = 1 << 0,
	USE_TRACES = 1 << 1, /* all but --cpu-only */
	USE_CALLS = 1 << 2,
	USE_WORK_CALLS = 1 << 3,
	USE_EVENT = 1 << 4,
	USE_HEAP = 1 << 5,
};

#define USES_OF_PROBES (USE_CALLS | USE_WORK_CALLS | USE_HEAP)
/* The user named these, so they are not done without. */
#define NAMED_USES (USES_OF_PROBES | USE_EVENT)
#define ALL_USES   (USE_ALWAYS | USE_TRACES | NAMED_USES)

struct feature {
	enum feature_use use;
	const char *programs; /* with commas between */
	const char *gives;    /* what is lost without it */
	const char *maps;     /* large ones that nothing else fills, with commas between; or NULL */
	const char
		*bulky; /* its one program, if any, that sends stacks from a function of its own */
	unsigned trace; /* the trace_flags that it is needed for */
	bool is_minor;  /* a kernel that lacks its tracepoints lacks what they would show */
	bool is_noted_only; /* many kernels lack them, so the recording says so but does not warn */
	const char *cure;   /* if it is refused, where there is a particular one */
	const char *off_switch;         /* an environment variable, for benchmarks; or NULL */
	const struct feature *replaces; /* it is loaded only if that earlier one does not work */
};

#define MAX_FEATURES 32

struct feature_list {
	const struct feature *items[MAX_FEATURES];
	size_t count;
};

static inline void features_add(struct feature_list *features, const struct feature *feature)
{
	assert(features->count < MAX_FEATURES);
	features->items[features->count++] = feature;
}

static inline bool features_have(const struct feature_list *features, const struct feature *feature)
{
	for (size_t i = 0; i < features->count; i++)
		if (features->items[i] == feature)
			return true;
	return false;
}

/* The trace_flags that they give. */
static inline unsigned features_traces(const struct feature_list *features)
{
	unsigned traces = 0;

	for (size_t i = 0; i < features->count; i++)
		traces |= features->items[i]->trace;
	return traces;
}
