/* The timeline: what the machine and the target did between one tick and the next. */
#include <math.h>

#include "base/text.h"
#include "host/gpu.h"
#include "sources/source.h"

struct timeline {
	struct source_context *context;
	struct emitter *emitter;
	struct meters *meters;
	struct gpus *gpus;
	uint64_t last_ns;
	int64_t resident_bytes; /* 0 if no process was left to measure */
	struct intern names;
	VEC(uint64_t) ids;
	VEC(uint64_t) values;
};

static void *open_state(struct source_context *context, struct error *err)
{
	(void)err;
	return alloc_copy(&(struct timeline){ context, .emitter = context->emitter },
			  sizeof(struct timeline));
}

/* Takes the first reading. */
static void start(void *state)
{
	struct timeline *timeline = state;

	timeline->gpus = gpus_new();
	timeline->meters = meters_new("");
	runtimes_read_meters(stacks_runtimes(timeline->context->stacks), 0, NULL);
}

static void on_totals(void *state, const struct event *event)
{
	((struct timeline *)state)->resident_bytes +=
		((const struct wire_totals *)event->wire)->resident_bytes;
}

static void add_value(void *context, const char *name, const char *unit, double value)
{
	struct timeline *timeline = context;
	bool added;

	if (!isfinite(value) || value < 0 || timeline->ids.count == RECORD_MAX_LIST)
		return;

	uint32_t id = intern_add(&timeline->names, name, strlen(name), &added);

	if (added)
		emit(timeline->emitter,
		     &(struct record){ RECORD_SERIES, .series = { id, name, unit } });
	vec_push(&timeline->ids, id);
	vec_push(&timeline->values, (uint64_t)llround(MIN(value, 1e15) * 1000));
}

static void tick(void *context, uint64_t now_ns)
{
	struct timeline *timeline = context;
	struct interval *interval = &timeline->context->interval;
	bool has_states = timeline->context->traces & TRACE_WAITS;
	uint64_t span_ns = now_ns - MAX(timeline->last_ns, timeline->emitter->start_ns);
	const struct meter_sink sink = { add_value, timeline };

	timeline->ids.count = timeline->values.count = 0;
	timeline->last_ns = now_ns;
	for (size_t state = 0; state < (has_states ? STATE_COUNT : STATE_CPU + 1); state++)
		meter_emit(&sink, "threads", (double)interval->state_ns[state] / (double)span_ns,
			   "target.%s", state_names[state]);
	if (timeline->resident_bytes > 0)
		meter_emit(&sink, "bytes", (double)timeline->resident_bytes, "target.rss");
	if (interval->has_heap)
		meter_emit(&sink, "bytes", interval->live_heap_bytes, "target.heap");
	meter_emit(&sink, interval->work_unit, interval->work_rate, "target.work");
	*interval = (struct interval){};
	timeline->resident_bytes = 0;
	runtimes_read_meters(stacks_runtimes(timeline->context->stacks), span_ns, &sink);
	meters_read(timeline->meters, &sink);
	gpus_read(timeline->gpus, &sink);
	emit_at(timeline->emitter, now_ns,
		&(struct record){
			RECORD_READINGS,
			.readings = { span_ns,
				      { timeline->ids.items, timeline->ids.count },
				      { timeline->values.items, timeline->values.count } } });
}

static void close_state(void *state)
{
	struct timeline *timeline = state;

	gpus_free(timeline->gpus);
	meters_free(timeline->meters);
	intern_free(&timeline->names);
	vec_free(&timeline->ids);
	vec_free(&timeline->values);
	free(timeline);
}

const struct event_source timeline_source = {
	.open = open_state,
	.start = start,
	.events = EVENT(TOTALS),
	.on_event = on_totals,
	.tick = tick,
	.close = close_state,
};
