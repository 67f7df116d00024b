/*
 * One kind of event: its BPF programs, and the records that it makes of what they send. It lives in
 * a folder of its own here, has a row in the table of sources.c, and knows nothing of the others.
 */
#pragma once

#include "base/clock.h"
#include "kernel/programs.h"
#include "process/target.h"
#include "sources/options.h"
#include "stacks/stacks.h"

/* The CPU samples so far. */
struct sample_totals {
	uint64_t samples;
	uint64_t cpu_ns;          /* that they stand for */
	uint64_t cuts[CUT_COUNT]; /* by why their stacks are truncated */
	pid_t busiest;            /* the process with most of them, if one has; otherwise any */
};

/* What the target has done since the last point of the timeline. */
struct interval {
	uint64_t state_ns[STATE_COUNT];
	double work_rate; /* NAN if it was not counted */
	const char *work_unit;
	bool has_heap;
	double live_heap_bytes; /* allocated since the start, and not yet freed */
};

/* What the sources of one recording share. It lasts until `close`. */
struct source_context {
	const struct source_options *options;
	const struct target *target;
	struct programs *programs; /* NULL without BPF */
	unsigned traces;           /* the trace_flags that are recorded */
	uint64_t period_ns;        /* the CPU time that a sample stands for */
	bool is_forced;            /* even what may harm this kernel is to be done */
	bool sees_kernel;          /* the timers may interrupt it */
	bool lacks_names;          /* threads come with only their IDs */
	struct emitter *emitter;   /* it has no sink yet in `open` */
	struct stacks *stacks;     /* NULL in `open` */

	uint64_t youngest_ns; /* when the last program began */
	uint64_t true_cpu_ns; /* the target's so far, where the samples miss some; otherwise 0 */
	struct sample_totals totals;
	struct interval interval;
};

/* A young program may exit at any moment, and take with it names that only its memory holds. */
static inline bool is_young(const struct source_context *context, uint64_t now_ns)
{
	return now_ns < context->youngest_ns + 2 * NS_PER_S;
}

struct event {
	const void *wire; /* the struct of its type, which begins with a struct wire_header */
	enum wire_type type;
	struct stack_ref stack; /* unwound and symbolized, if it is a struct wire_stack_event */
};

/* The hooks are in the order of a recording's life. Every one may be NULL. */
struct event_source {
	const struct feature *features;
	size_t feature_count;

	bool (*is_wanted)(const struct source_context *context);
	/* Returns its state, which the other hooks are given, or NULL. Without it, that is the
	 * context. */
	void *(*open)(struct source_context *context, struct error *err);

	/* A thread is there from the start. */
	void (*on_thread)(void *state, const struct wire_thread *thread);
	/* A process of the target's is running. It is called at most once a tick for each. */
	void (*on_process)(void *state, pid_t tgid);

	void (*start)(void *state);

	unsigned events; /* the set of types that it wants */
	void (*on_event)(void *state, const struct event *event);

	/*
	 * Has BPF send what would otherwise be missing at the start or the end. Returns false to be
	 * called again once those events have been handled.
	 */
	bool (*gather)(void *state);
	/* Called several times a second. Returns when it must be next, or UINT64_MAX. */
	uint64_t (*poll)(void *state, uint64_t now_ns);
	/* Called twice a second and at the end, once the threads' totals have been handled. */
	void (*tick)(void *state, uint64_t now_ns);

	/* The recording has ended. Events from before that, and the last tick, are still to come.
	 */
	void (*stop)(void *state);
	void (*finish)(void *state);
	void (*close)(void *state);
};

#define FEATURES(array) .features = (array), .feature_count = ARRAY_SIZE(array)
