#include "sources/heap/pace.h"

#include <math.h>

/* How well the cost of a hit is known. */
#define COST_ERROR 0.1
/* A span is busy if its work is less than this much of the cost of its hits. */
#define BUSY_SHARE 0.5
/* No call of an allocator is quicker. */
#define LEAST_WORK_NS 5.0
#define MIN_TRAPS     8
/* Events that fell into fewer bursts say little. */
#define MIN_SPANS  3
#define MIN_EVENTS 10
/* A thread that falls behind gathers its work into fewer system calls. */
static const double progress_errors[PROGRESS_KINDS] = {
	[PROGRESS_PAGES] = 0.05, [PROGRESS_SYSTEM_CALLS] = 0.3
};
/* A thread that barely ran in the bursts cannot stand for much. */
#define MIN_HITS       16
#define MAX_THIN_SCALE 30.0

static double cost_of(const struct pace *pace, const struct wire_stretch *stretch)
{
	double emulated_ns = pace->trap_ns ?: (double)pace->costs.emulated_ns;

	return (double)(stretch->hits - stretch->stepped_hits) * emulated_ns +
	       (double)stretch->stepped_hits * (double)pace->costs.stepped_ns;
}

static void add_busy(struct pace *pace, const struct span *span, const struct wire_span *wire)
{
	pace->spans++;
	pace->hits += span->hits;
	pace->hit_squares += span->hits * span->hits;
	pace->gap_ns += span->gap_ns;
	pace->work_ns += span->work_ns * span->hits;
	pace->cost_ns += cost_of(pace, &wire->bursts);
	for (size_t kind = 0; kind < PROGRESS_KINDS; kind++) {
		struct progress_sums *sums = &pace->progress[kind];
		double events = (double)wire->bursts.progress[kind];

		sums->in_bursts += events;
		sums->in_gaps += (double)wire->gaps.progress[kind];
		sums->squares += events * events;
		sums->products += events * span->hits;
	}
}

void pace_end_span(struct pace *pace, struct span *span, const struct wire_span *wire)
{
	struct span ended = { span ? span->references : 0, (double)wire->bursts.hits,
			      .has_ended = true };

	if (wire->traps >= MIN_TRAPS)
		pace->trap_ns = (double)wire->trap_ns / (double)wire->traps;

	double cost_ns = cost_of(pace, &wire->bursts),
	       work_ns = (double)wire->bursts.cpu_ns - cost_ns;

	ended.gap_ns = fmax((double)wire->gaps.cpu_ns - cost_of(pace, &wire->gaps), 0);
	ended.work_ns = ended.hits ? work_ns / ended.hits : 0;
	ended.is_busy = ended.hits && work_ns < BUSY_SHARE * cost_ns;
	pace->sampled_ns += fmax(work_ns, 0);
	pace->unsampled_ns += ended.gap_ns;
	if (ended.is_busy && ended.gap_ns)
		add_busy(pace, &ended, wire);
	if (span)
		*span = ended;
}

static struct estimate timed(double work_ns, double cost_ns)
{
	return (struct estimate){ fmax(work_ns, LEAST_WORK_NS),
				  fmax(work_ns - COST_ERROR * cost_ns, LEAST_WORK_NS),
				  fmax(work_ns, 0) + COST_ERROR * cost_ns };
}

/* The gaps give the time for each event, and the bursts the events for each hit. */
static struct estimate counted(const struct pace *pace, enum wire_progress kind)
{
	const struct progress_sums *sums = &pace->progress[kind];
	double ratio = sums->in_bursts / pace->hits;

	if (pace->spans < MIN_SPANS || sums->in_bursts < MIN_EVENTS || sums->in_gaps < MIN_EVENTS)
		return (struct estimate){ .most = INFINITY };

	double residuals =
		sums->squares - 2 * ratio * sums->products + ratio * ratio * pace->hit_squares;
	double error = sqrt(fmax(residuals, 0) * pace->spans / (pace->spans - 1)) / sums->in_bursts;
	double work_ns = pace->gap_ns / sums->in_gaps * ratio;
	double spread = exp(hypot(2 * error, progress_errors[kind]));

	return (struct estimate){ work_ns, work_ns / spread, work_ns * spread };
}

/* By whichever measure is closest, of those that the clock allows. */
static struct estimate busy_work(const struct pace *pace)
{
	const struct estimate by_clock =
		timed(pace->work_ns / pace->hits, pace->cost_ns / pace->hits);
	struct estimate best = by_clock;

	for (enum wire_progress kind = PROGRESS_PAGES; kind < PROGRESS_KINDS; kind++) {
		struct estimate work = counted(pace, kind);

		if (work.most / work.least < best.most / best.least && work.most > LEAST_WORK_NS &&
		    work.least < 2 * by_clock.most)
			best = work;
	}
	return best;
}

struct estimate pace_scale(const struct pace *pace, const struct span *span)
{
	if (!span || !span->gap_ns || !span->hits)
		return (struct estimate){ 1, 1, 1 };

	struct estimate work =
		span->is_busy
			? busy_work(pace)
			: timed(span->work_ns, pace->trap_ns ?: (double)pace->costs.stepped_ns);
	double gap_ns = span->gap_ns / span->hits,
	       cap = span->hits < MIN_HITS ? MAX_THIN_SCALE : INFINITY;

	return (struct estimate){ fmin(1 + gap_ns / work.value, cap),
				  fmin(1 + gap_ns / work.most, cap),
				  fmin(1 + gap_ns / work.least, cap) };
}

struct span *span_hold(struct span *span)
{
	if (span)
		span->references++;
	return span;
}

void span_drop(struct span *span)
{
	if (span && !--span->references)
		free(span);
}
