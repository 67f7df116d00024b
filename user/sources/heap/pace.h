/*
 * How many calls went by in the gaps between bursts. That is a thread's CPU time there, over its
 * own work for each hit of a probe. A hit can cost a hundred times that work, so the work is also
 * measured in page faults and system calls, which probes do not change, and the closest wins.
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

/* Of the events in the gaps: how many there were, and how many the bursts foretold. */
struct progress_sums {
	double in_bursts, actual, foretold;
	double actual_squares, foretold_squares, products;
};

/* Sums over the busy spans, which are taken to have the same work, or over the others. */
struct span_sums {
	double spans, hits, work_ns, cost_ns;
	struct progress_sums progress[PROGRESS_KINDS];
};

/* One process's. Set the costs, and zero the rest. */
struct pace {
	struct wire_heap_costs costs;
	double trap_ns;                  /* as the process itself last showed it, or 0 */
	double sampled_ns, unsampled_ns; /* its CPU time, less that in probes */
	struct span_sums calm, busy;
	double fitted_work_ns; /* of busy spans, at which their leaks would explain the growth; or 0
				*/
};

/* An estimate, and the range that it may well lie in. */
struct estimate {
	double value, least, most;
};

static inline struct estimate estimate_times(struct estimate estimate, double factor)
{
	return (struct estimate){ estimate.value * factor, estimate.least * factor,
				  estimate.most * factor };
}

/* `span` is NULL if it had no samples. */
void pace_end_span(struct pace *pace, struct span *span, const struct wire_span *wire);

/* How many calls each one in the span's bursts stands for. `span` may be NULL, for 1. */
struct estimate pace_scale(const struct pace *pace, const struct span *span);

/* These accept NULL. */
struct span *span_hold(struct span *span);
void span_drop(struct span *span);
