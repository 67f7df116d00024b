/*
 * The Trace Event format, which Perfetto opens: threads' states as slices, samples as instants, and
 * the timeline as counters.
 */
#include "base/buffer.h"
#include "base/clock.h"
#include "render/common/json_values.h"
#include "render/profile/formats.h"

#define MAX_FRAMES 64
/*
 * The time between a thread's recorded waits is called running if less than this part of it is
 * other waits.
 */
#define MAX_UNRECORDED 0.02
#define MIN_GAP_NS     NS_PER_US
/* No process has this ID. */
#define MACHINE_PID 4194305

struct tracing {
	FILE *out;
	const struct profile *profile;
	const char *separator;
};

static void put_event(struct tracing *tracing, json_t *event)
{
	fputs(tracing->separator, tracing->out);
	tracing->separator = ",\n";
	json_dumpf(event, tracing->out, JSON_COMPACT | JSON_REAL_PRECISION(15));
	json_decref(event);
}

static double microseconds(uint64_t time_ns)
{
	return (double)time_ns / (double)NS_PER_US;
}

static void put_name(struct tracing *tracing, const char *kind, uint32_t pid, uint32_t tid,
		     const char *name)
{
	put_event(tracing, json_pack("{ss ss si si s{ss}}", "ph", "M", "name", kind, "pid", pid,
				     "tid", tid, "args", "name", name));
}

/* Innermost first, one frame to a line. */
static json_t *stack_json(const struct profile *profile, uint32_t node)
{
	struct buffer text = {};

	for (int depth = 0; profile->nodes.items[node].parent && depth < MAX_FRAMES;
	     depth++, node = profile->nodes.items[node].parent) {
		const char *name = node_function(profile, node)->name;

		buffer_put(&text, "\n", depth != 0);
		buffer_put(&text, name, strlen(name));
	}
	vec_push(&text, 0);

	AUTO_FREE char *stack = (char *)text.items;

	return json_pack("{ss}", "stack", stack);
}

static const struct moment_thread *thread_of(const struct profile *profile,
					     const struct moment *moment)
{
	return &profile->moment_threads.items[moment->thread - 1];
}

static void put_slice(struct tracing *tracing, const struct moment *moment, const char *name,
		      uint64_t begin_ns, uint64_t end_ns, json_t *args)
{
	const struct moment_thread *thread = thread_of(tracing->profile, moment);

	put_event(tracing,
		  json_pack("{ss ss ss si si sf sf so*}", "ph", "X", "cat", "state", "name", name,
			    "pid", thread->tgid, "tid", thread->tid, "ts", microseconds(begin_ns),
			    "dur", microseconds(end_ns - begin_ns), "args", args));
}

static void put_sample(struct tracing *tracing, const struct moment *moment)
{
	const struct moment_thread *thread = thread_of(tracing->profile, moment);

	put_event(tracing,
		  json_pack("{ss ss ss ss si si sf so}", "ph", "I", "s", "t", "cat", "sample",
			    "name", node_function(tracing->profile, moment->node)->name, "pid",
			    thread->tgid, "tid", thread->tid, "ts", microseconds(moment->end_ns),
			    "args", stack_json(tracing->profile, moment->node)));
}

/* A thread that waits very often has only some of its waits recorded. */
static const char *gap_name(const struct profile *profile, const struct moment *first,
			    const struct moment *end)
{
	double waits_ns = 0, cpu_ns = 0;

	if (profile->is_focused)
		return "cpu, or left out";
	vec_each (thread, &profile->accounts.threads) {
		if (thread->tid != thread_of(profile, first)->tid)
			continue;
		cpu_ns += (double)thread->state_ns[STATE_CPU];
		waits_ns += (double)(SUM(thread->state_ns) - thread->state_ns[STATE_CPU]);
	}
	for (const struct moment *moment = first; moment < end; moment++)
		waits_ns -= (double)moment->duration_ns;
	return waits_ns <= MAX_UNRECORDED * cpu_ns + (double)NS_PER_MS ? state_names[STATE_CPU]
								       : "cpu and short waits";
}

static void put_thread(struct tracing *tracing, const struct moment *first,
		       const struct moment *end)
{
	const struct profile *profile = tracing->profile;
	const char *gap = gap_name(profile, first, end);
	uint64_t shown_ns = moment_begin_ns(first);
	const struct moment_thread *thread = thread_of(profile, end - 1);

	put_name(tracing, "process_name", thread->tgid, 0, thread->process);
	put_name(tracing, "thread_name", thread->tgid, thread->tid, thread->name);
	for (const struct moment *moment = first; moment < end; moment++) {
		uint64_t begin_ns = MAX(moment_begin_ns(moment), shown_ns);

		if (profile->accounts.traces & TRACE_WAITS &&
		    (moment->duration_ns || moment + 1 == end) && begin_ns >= shown_ns + MIN_GAP_NS)
			put_slice(tracing, moment, gap, shown_ns, begin_ns, NULL);
		if (!moment->duration_ns) {
			put_sample(tracing, moment);
		} else if (moment->end_ns > begin_ns) {
			put_slice(tracing, moment, state_names[moment->state], begin_ns,
				  moment->end_ns, stack_json(profile, moment->node));
			shown_ns = moment->end_ns;
		}
	}
}

static uint64_t thread_key(const struct profile *profile, const struct moment *moment)
{
	return pair_key(thread_of(profile, moment)->tgid, thread_of(profile, moment)->tid);
}

static int by_thread_and_time(const void *a, const void *b, void *profile)
{
	return COMPARE(thread_key(profile, a), thread_key(profile, b))
		       ?: COMPARE(moment_begin_ns(a), moment_begin_ns(b));
}

static void put_counters(struct tracing *tracing, const struct timeline *timeline)
{
	put_name(tracing, "process_name", MACHINE_PID, 0, timeline->node);
	vec_each (series, &timeline->series) {
		size_t points = series_peak(series) > 0 ? timeline->points.count : 0;

		for (size_t i = 0; i < points; i++) {
			const struct point *point = &timeline->points.items[i];

			if (!isnan(series->values.items[i]))
				put_event(tracing,
					  json_pack("{ss ss si sf s{sf}}", "ph", "C", "name",
						    series->name, "pid", MACHINE_PID, "ts",
						    microseconds(point->end_ns - point->span_ns),
						    "args", series->unit, series->values.items[i]));
		}
	}
}

void render_trace(FILE *out, const struct profile *profile, const struct render_options *options)
{
	struct tracing tracing = { out, profile, "\n" };
	AUTO_FREE struct moment *moments = alloc_zeroed(profile->moments.count, sizeof(*moments));
	size_t count = 0;

	vec_each (moment, &profile->moments)
		if (moment->node && moment->thread && !moment->is_total)
			moments[count++] = *moment;
	qsort_r(moments, count, sizeof(*moments), by_thread_and_time, (void *)profile);
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", out);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count &&
		       thread_key(profile, &moments[end]) == thread_key(profile, &moments[first]))
			end++;
		put_thread(&tracing, moments + first, moments + end);
	}
	if (options->timeline)
		put_counters(&tracing, options->timeline);
	fputs("\n]}\n", out);
}
