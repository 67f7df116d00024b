/*
 * How many calls went by in the gaps between bursts. That is a thread's CPU time there, over its
 * own work for each hit of a probe. A hit can cost a hundred times that work, so where the work
 * cannot be timed it is measured in page faults or system calls, which probes do not change.
 */
#pragma once

#include "base/util.h"
#include "bpf/sources/heap.h"

/* Some bursts of one thread, and the gaps after them. The samples of those bursts hold it. */
struct span {
	size_t references;
	double hits, gap_ns;     /* 0 until it has ended */
	double work_ns;          /* for each hit, by the clock */
	bool has_ended, is_busy; /* in a busy one, that is lost in the cost of the hits */
};

/* For a ratio of two sums, and its error. */
struct progress_sums {
	double in_bursts, in_gaps, squares, products;
};

/* One process's. Set the costs, and zero the rest. */
struct pace {
	struct wire_heap_costs costs;
	double trap_ns;                  /* as the process itself last showed it, or 0 */
	double sampled_ns, unsampled_ns; /* its CPU time, less that in probes */

	/* Over its busy spans. */
	double spans, hits, hit_squares, gap_ns;
	double work_ns, cost_ns; /* of those hits */
	struct progress_sums progress[PROGRESS_KINDS];
};

/* An estimate, and the range that it may well lie in. */
struct estimate {
	double value, least, most;
};

/* `span` is NULL if it had no samples. */
void pace_end_span(struct pace *pace, struct span *span, const struct wire_span *wire);

/* How many calls each one in the span's bursts stands for. `span` may be NULL, for 1. */
struct estimate pace_scale(const struct pace *pace, const struct span *span);

/* These accept NULL. */
struct span *span_hold(struct span *span);
void span_drop(struct span *span);
