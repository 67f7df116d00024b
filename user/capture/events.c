#include "capture/events.h"

#include "capture/stacks.h"
#include "capture/threads.h"

struct events {
	struct events_settings settings;
	struct writer *writer;
	struct changes *changes;
	struct spaces *spaces;
	struct stacks *stacks;
	struct threads threads;
	uint64_t start_ns;
	struct event_counts counts;
};

struct events *events_new(struct writer *writer, struct changes *changes,
			  struct events_settings settings)
{
	struct events *events = alloc_zeroed(1, sizeof(*events));

	events->settings = settings;
	events->writer = writer;
	events->changes = changes;
	events->spaces = spaces_new(settings.any_process);
	events->stacks = stacks_new(writer, events->spaces);
	return events;
}

void events_expect(struct events *events, const struct wire_thread *thread)
{
	spaces_get(events->spaces, (pid_t)thread->tgid, (pid_t)thread->tid);
}

void events_begin(struct events *events, uint64_t start_ns)
{
	events->start_ns = start_ns;
}

static void apply_changes(struct events *events, uint64_t until_ns)
{
	for (const struct change *change; (change = changes_next(events->changes, until_ns));)
		spaces_apply(events->spaces, change);
}

static struct record new_record(const struct events *events, enum record_type type,
				uint64_t time_ns)
{
	return (struct record){ .type = type,
				.time_ns = MAX(time_ns, events->start_ns) - events->start_ns };
}

static void handle_sample(struct events *events, const struct wire_sample *sample,
			  struct cursor payload)
{
	const struct wire_header *header = &sample->header;
	struct stack_ref stack =
		stacks_resolve(events->stacks, &header->thread, &sample->stack, payload);
	struct record record = new_record(events, RECORD_SAMPLE, header->time_ns);

	record.sample = (struct record_sample){
		.thread = threads_id(&events->threads, events->writer, &header->thread),
		.stack = stack.id,
		.cut = stack.cut,
		.cpu = header->cpu,
		.weight_ns = events->settings.period_ns,
	};
	writer_put(events->writer, &record);
	events->counts.samples++;
	events->counts.cuts[stack.cut]++;
}

void events_handle(struct events *events, const void *event, size_t size)
{
	const struct wire_header *header = event;
	struct cursor payload = cursor_over(event, size);

	if (size < sizeof(*header))
		return;
	apply_changes(events, header->time_ns);
	if (header->type == WIRE_SAMPLE && cursor_bytes(&payload, sizeof(struct wire_sample)))
		handle_sample(events, event, payload);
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
	stacks_free(events->stacks);
	spaces_free(events->spaces);
	threads_free(&events->threads);
	free(events);
}
