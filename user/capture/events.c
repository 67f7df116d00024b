#include "capture/events.h"

#include "capture/block_io.h"
#include "capture/chart.h"
#include "capture/thread_names.h"
#include "capture/waits.h"

_Static_assert((int)WIRE_MEMORY_KINDS == MEMORY_KIND_COUNT && (int)WIRE_FILE_BACKED == MEMORY_FILE,
	       "kinds of memory cross unchanged");

/* Less than this is only the time since each thread's last sample. */
#define MIN_UNSAMPLED_PERIODS 4
#define ANY_THREAD            "[any thread]"

struct events {
	struct events_settings settings;
	struct scribe scribe;
	struct changes *changes;
	struct spaces *spaces;
	struct stacks *stacks;
	struct thread_names *names; /* NULL if events bring their own */
	struct waits *waits;
	struct block_io *block_io;
	struct chart *chart;
	struct target_use use; /* since the last point of the timeline */
	struct event_counts counts;
	uint64_t lead;      /* of the busiest process over the rest */
	struct map visited; /* processes, since the last point */
};

struct events *events_new(struct writer *writer, struct changes *changes,
			  struct events_settings settings)
{
	struct events *events = alloc_zeroed(1, sizeof(*events));

	events->settings = settings;
	events->scribe = (struct scribe){ .writer = writer, .start_ns = UINT64_MAX };
	events->changes = changes;
	events->spaces = spaces_new(settings.any_process);
	events->stacks =
		stacks_new(writer, events->spaces, settings.tables.runtimes, settings.kernel);
	if (settings.calls || settings.work_spec->kind == WORK_CALLS)
		stacks_expect_probes(events->stacks);
	events->names = settings.lacks_names ? thread_names_new() : NULL;
	events->waits = waits_new(&events->scribe);
	events->block_io = block_io_new(&events->scribe, settings.tables);
	return events;
}

/* Looks for probed functions in the process, unless it has since the last point. */
static void visit(struct events *events, pid_t tgid)
{
	if (map_get(&events->visited, (uint64_t)tgid))
		return;
	map_set(&events->visited, (uint64_t)tgid, true);
	work_visit(events->settings.work, tgid);
	if (events->settings.calls)
		calls_visit(events->settings.calls, tgid);
}

void events_expect(struct events *events, const struct wire_thread *thread)
{
	spaces_get(events->spaces, (pid_t)thread->tgid, (pid_t)thread->tid);
	if (events->names) /* while it is there to be asked */
		thread_names_fill(events->names, &(struct wire_thread){ .tgid = thread->tgid,
									.tid = thread->tid });
	work_follow(events->settings.work, (pid_t)thread->tid);
	if (events->settings.any_process)
		visit(events, (pid_t)thread->tgid);
	events->counts.busiest = events->counts.busiest ?: (pid_t)thread->tgid;
}

void events_begin(struct events *events, uint64_t start_ns)
{
	events->scribe.start_ns = start_ns;
	events->chart = chart_new(&events->scribe, events->settings.traces & TRACE_WAITS);
	work_begin(events->settings.work, &events->scribe);
	if (events->settings.calls)
		calls_begin(events->settings.calls, &events->scribe);
	if (events->settings.traces & TRACE_IO)
		block_io_begin(events->block_io);
}

static void apply_changes(struct events *events, uint64_t until_ns)
{
	for (const struct change *change; (change = changes_next(events->changes, until_ns));) {
		stacks_apply(events->stacks, change);
		if (events->names)
			thread_names_apply(events->names, change);
	}
}

static void note_running(struct events *events, pid_t tgid)
{
	if (!events->lead)
		events->counts.busiest = tgid;
	events->lead += events->counts.busiest == tgid ? 1 : -1;
	visit(events, tgid);
}

static void put_sample(struct events *events, const struct wire_stack_event *event,
		       struct stack_ref stack, uint64_t weight_ns)
{
	struct wire_thread thread = event->thread;

	if (events->names && thread.tid)
		thread_names_fill(events->names, &thread);

	struct record_sample sample = {
		.thread = scribe_thread(&events->scribe, &thread),
		.stack = stack.id,
		.cut = stack.cut,
		.cpu = event->header.cpu,
		.weight_ns = weight_ns,
		.state = event->detail,
	};

	scribe_put(&events->scribe, event->header.time_ns,
		   &(struct record){ RECORD_SAMPLE, .sample = sample });
	events->counts.samples++;
	events->counts.cpu_ns += weight_ns;
	events->counts.cuts[stack.cut]++;
	if (thread.tid)
		note_running(events, (pid_t)thread.tgid);
	if (!(events->settings.traces & TRACE_WAITS))
		events->use.state_ns[STATE_CPU] += sample.weight_ns;
}

static void put_growth(struct events *events, const struct wire_stack_event *event,
		       struct stack_ref stack)
{
	struct record_growth growth = { scribe_thread(&events->scribe, &event->thread), stack.id,
					stack.cut, .kind = event->detail, .bytes = event->number };

	scribe_put(&events->scribe, event->header.time_ns,
		   &(struct record){ RECORD_GROWTH, .growth = growth });
}

static void handle_stack(struct events *events, const struct wire_stack_event *event, size_t size)
{
	apply_changes(events, event->header.time_ns);

	struct stack_ref stack = stacks_resolve(events->stacks, event,
						cursor_over(event + 1, size - sizeof(*event)));

	if (event->header.type == WIRE_SAMPLE)
		put_sample(events, event, stack, events->settings.period_ns);
	else if (event->header.type == WIRE_WAIT_STACK)
		waits_on_stack(events->waits, event, stack);
	else if (event->header.type == WIRE_IO_STACK)
		block_io_on_stack(
			events->block_io, event->number,
			event->serial ? scribe_thread(&events->scribe, &event->thread) : 0, stack);
	else if (event->header.type == WIRE_GROWTH)
		put_growth(events, event, stack);
}

static void handle_totals(struct events *events, const struct wire_totals *totals)
{
	events->use.resident_bytes += totals->resident_bytes;
	if (events->settings.traces & TRACE_WAITS)
		waits_on_totals(events->waits, totals, events->use.state_ns);
}

static void handle_held(struct events *events, const struct wire_io_held *held)
{
	struct stack_ref stack;
	uint32_t thread = waits_stack_of(events->waits, held->serial, held->episode, &stack);

	if (thread)
		block_io_on_stack(events->block_io, held->ticket, thread, stack);
}

void events_handle(struct events *events, const void *event, size_t size)
{
	const struct wire_header *header = event;

	switch ((enum wire_type)header->type) {
	case WIRE_WAIT_END:
		waits_on_end(events->waits, event);
		break;
	case WIRE_TOTALS:
		handle_totals(events, event);
		break;
	case WIRE_IO_END:
		block_io_on_end(events->block_io, event);
		break;
	case WIRE_IO_HELD:
		handle_held(events, event);
		break;
	case WIRE_PYTHON:
		stacks_keep_python(events->stacks, event, size);
		break;
	case WIRE_FIRST_CALL:
		apply_changes(events, header->time_ns);
		calls_on_first(events->settings.calls, event, events->stacks);
		break;
	case WIRE_EXEC:
		apply_changes(events, header->time_ns);
		stacks_preload(events->stacks, &((const struct wire_exec *)event)->thread);
		break;
	case WIRE_SAMPLE:
	case WIRE_WAIT_STACK:
	case WIRE_IO_STACK:
	case WIRE_GROWTH:
		handle_stack(events, event, size);
		break;
	}
}

void events_put_unsampled(struct events *events, uint64_t cpu_ns, bool sees_kernel, uint64_t now_ns)
{
	uint64_t missing_ns = MAX(cpu_ns, events->counts.cpu_ns) - events->counts.cpu_ns;

	const struct wire_stack_event event = { .header.time_ns = now_ns,
						.thread = { .process_name = ANY_THREAD,
							    .name = ANY_THREAD } };

	if (missing_ns < MIN_UNSAMPLED_PERIODS * events->settings.period_ns)
		return;
	put_sample(events, &event,
		   stacks_label(events->stacks, !sees_kernel,
				sees_kernel ? "[not sampled]" : "[kernel, not sampled]"),
		   missing_ns);
	events->counts.unsampled_ns += missing_ns;
}

void events_put_totals(struct events *events, uint64_t now_ns)
{
	events->use.work_rate = work_put(events->settings.work, now_ns);
	events->use.work_unit = events->settings.work_spec->kind == WORK_BYTES ? "bytes/s" : "/s";
	map_free(&events->visited);
	chart_put(events->chart, &events->use, now_ns);
	events->use = (struct target_use){};
	if (events->settings.calls)
		calls_put(events->settings.calls, now_ns);
	if (events->settings.traces & TRACE_WAITS)
		waits_put_holders(events->waits, events->settings.tables.holders, now_ns);
	if (events->settings.traces & TRACE_IO)
		block_io_put_totals(events->block_io, now_ns);
}

void events_end(struct events *events, uint64_t end_ns)
{
	events->scribe.end_ns = end_ns;
	if (events->settings.traces & TRACE_IO)
		block_io_end(events->block_io);
}

void events_catch_up(struct events *events)
{
	stacks_catch_up(events->stacks, false);
	if (events->settings.calls)
		calls_enforce_budget(events->settings.calls, events->counts.cpu_ns);
}

void events_finish(struct events *events)
{
	if (events->settings.calls)
		calls_finish(events->settings.calls);
	stacks_catch_up(events->stacks, true);
	work_finish(events->settings.work);
	if (events->settings.traces & TRACE_IO)
		block_io_put_in_flight(events->block_io);
}

void events_settle(struct events *events, uint64_t time_ns)
{
	apply_changes(events, time_ns);
	spaces_sweep(events->spaces, time_ns);
}

const struct event_counts *events_counts(const struct events *events)
{
	return &events->counts;
}

void events_free(struct events *events)
{
	if (!events)
		return;
	chart_free(events->chart);
	block_io_free(events->block_io);
	waits_free(events->waits);
	thread_names_free(events->names);
	stacks_free(events->stacks);
	spaces_free(events->spaces);
	scribe_release(&events->scribe);
	map_free(&events->visited);
	free(events);
}
