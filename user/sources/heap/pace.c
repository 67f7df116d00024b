#include "sources/heap/pace.h"

#include <math.h>

#include "base/statistics.h"

/* A hit costs more than its trap, since it also disturbs the caches and the branch predictor. */
#define COST_FACTOR 1.2
#define COST_ERROR  0.15
/* Work is a little different in a burst, where a thread is behind. */
#define WORK_ERROR 0.1
/* A span is busy if its work is less than this much of the cost of its hits. */
#define BUSY_SHARE 0.3
/* No call of an allocator is quicker. */
#define LEAST_WORK_NS 5.0
#define VAGUE_RATIO   2
#define MIN_TRAPS     8
/* Events that fell into fewer bursts say little. */
#define MIN_SPANS  3
#define MIN_EVENTS 10
/* A thread that falls behind gathers its work into fewer system calls. */
static const double progress_errors[PROGRESS_KINDS] = {
	[PROGRESS_PAGES] = 0.05, [PROGRESS_SYSTEM_CALLS] = 0.5
};
/* A thread that barely ran in the bursts cannot stand for much. */
#define MIN_HITS       16
#define MAX_THIN_SCALE 30.0

static double cost_of(const struct pace *pace, const struct wire_stretch *stretch)
{
	double emulated_ns = COST_FACTOR * (pace->trap_ns ?: (double)pace->costs.emulated_ns);

	return (double)(stretch->hits - stretch->stepped_hits) * emulated_ns +
	       (double)stretch->stepped_hits * (double)pace->costs.stepped_ns;
}

/* What the counts of events correct by a factor. */
static double nominal_work_ns(const struct span *span)
{
	return span->is_busy ? 1 : span->work_ns;
}

static void add_span(struct span_sums *all, const struct span *span, const struct wire_span *wire)
{
	all->hits += span->hits;
	all->work_ns += span->work_ns * span->hits;
	/* In its first, a new program may be filling its heap. */
	if (!all->spans++)
		return;
	for (size_t kind = 0; kind < PROGRESS_KINDS; kind++) {
		struct progress_sums *sums = &all->progress[kind];
		double events = (double)wire->bursts.progress[kind];
		double actual = (double)wire->gaps.progress[kind];
		double foretold = events * span->gap_ns / (span->hits * nominal_work_ns(span));

		sums->in_bursts += events;
		sums->actual += actual;
		sums->foretold += foretold;
		sums->actual_squares += actual * actual;
		sums->foretold_squares += foretold * foretold;
		sums->products += actual * foretold;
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
	ended.is_busy = ended.hits && work_ns <= BUSY_SHARE * cost_ns;
	pace->sampled_ns += fmax(work_ns, 0);
	pace->unsampled_ns += ended.gap_ns;
	if (ended.hits >= MIN_HITS && ended.gap_ns) {
		struct span_sums *sums = ended.is_busy ? &pace->busy : &pace->calm;

		sums->cost_ns += cost_ns;
		add_span(sums, &ended, wire);
	}
	if (span)
		*span = ended;
}

/* Where the work is lost in the error, the middle of its range is the best guess. */
static struct estimate timed(double work_ns, double cost_ns)
{
	double error_ns = hypot(COST_ERROR * cost_ns, WORK_ERROR * work_ns);
	double least_ns = fmax(work_ns - error_ns, LEAST_WORK_NS);
	double most_ns = fmax(work_ns, LEAST_WORK_NS) + error_ns;

	return (struct estimate){ fmax(work_ns, sqrt(least_ns * most_ns)), least_ns, most_ns };
}

/* The factor for the nominal work at which the bursts would have foretold the gaps. */
static struct estimate counted(const struct span_sums *all, enum wire_progress kind)
{
	const struct progress_sums *sums = &all->progress[kind];
	double spans = all->spans - 1, ratio = sums->foretold / sums->actual;

	if (spans < MIN_SPANS || sums->in_bursts < MIN_EVENTS || sums->actual < MIN_EVENTS)
		return (struct estimate){ 1, 1, INFINITY };

	double residuals = sums->foretold_squares - 2 * ratio * sums->products +
			   ratio * ratio * sums->actual_squares;
	double error = sqrt(fmax(residuals, 0) * spans / (spans - 1)) / sums->foretold;
	double reach = Z_95 * small_sample_factor((size_t)spans) * error;
	double spread = exp(hypot(reach, progress_errors[kind]));

	return (struct estimate){ ratio, ratio / spread, ratio * spread };
}

/* By whichever measure is closest, of those that the clock allows. */
static struct estimate work_of(const struct pace *pace, const struct span *span)
{
	const struct span_sums *sums = span->is_busy ? &pace->busy : &pace->calm;
	const struct estimate by_clock =
		timed(span->is_busy && sums->hits ? sums->work_ns / sums->hits : span->work_ns,
		      sums->hits ? sums->cost_ns / sums->hits : (double)pace->costs.emulated_ns);
	struct estimate best = by_clock;
	double fitted_ns = pace->fitted_work_ns;

	for (enum wire_progress kind = PROGRESS_PAGES; kind < PROGRESS_KINDS; kind++) {
		struct estimate work = estimate_times(counted(sums, kind), nominal_work_ns(span));

		if (work.most / work.least < best.most / best.least && work.most > LEAST_WORK_NS &&
		    work.least < 2 * by_clock.most)
			best = work;
	}
	if (span->is_busy && best.most > VAGUE_RATIO * best.least &&
	    fitted_ns > best.least / VAGUE_RATIO && fitted_ns < best.most)
		return (struct estimate){ fitted_ns, fmin(best.least, fitted_ns), best.most };
	return best;
}

struct estimate pace_scale(const struct pace *pace, const struct span *span)
{
	if (!span || !span->gap_ns || !span->hits)
		return (struct estimate){ 1, 1, 1 };

	struct estimate work = work_of(pace, span);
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
