#include "capture/pipeline.h"

#include "process/thread_names.h"
#include "sources/sources.h"

struct open_source {
	const struct event_source *hooks;
	void *state;
};

struct pipeline {
	struct source_context context;
	VEC(struct open_source) sources;
	struct changes *changes;
	struct thread_names *names; /* NULL if events bring their own */
	struct map visited;         /* processes, since the last tick */
};

#define each_with(hook, source, pipeline)                                                          \
	vec_each (source, &(pipeline)->sources)                                                    \
		if ((source)->hooks->hook)

struct pipeline *pipeline_open(struct source_context context, struct changes *changes,
			       struct error *err)
{
	CLEANUP(pipeline_cleanup) struct pipeline *pipeline = alloc_zeroed(1, sizeof(*pipeline));

	pipeline->context = context;
	pipeline->changes = changes;
	pipeline->names = context.lacks_names ? thread_names_new() : NULL;
	for (const struct event_source *const *each = sources; *each; each++) {
		const struct event_source *hooks = *each;

		if (hooks->is_wanted && !hooks->is_wanted(&context))
			continue;

		void *state =
			hooks->open ? hooks->open(&pipeline->context, err) : &pipeline->context;

		if (!state)
			return NULL;
		vec_push(&pipeline->sources, { hooks, state });
	}
	return TAKE(pipeline);
}

static bool has_any_process(const struct pipeline *pipeline)
{
	return !pipeline->context.target->tgids.count;
}

void pipeline_prepare(struct pipeline *pipeline, struct kernel_code kernel)
{
	struct source_context *context = &pipeline->context;

	context->stacks = stacks_new(context->emitter, has_any_process(pipeline),
				     programs_map_fd(context->programs, "runtimes"), kernel);

	unsigned uses = source_options_uses(context->options) & USES_OF_PROBES;

	if (uses)
		stacks_expect_probes(context->stacks,
				     uses == USE_HEAP ? "[watching the heap]" : "[counting calls]");
}

static void visit(struct pipeline *pipeline, pid_t tgid)
{
	if (map_get(&pipeline->visited, (uint64_t)tgid))
		return;
	map_set(&pipeline->visited, (uint64_t)tgid, true);
	each_with (on_process, source, pipeline)
		source->hooks->on_process(source->state, tgid);
}

void pipeline_expect(struct pipeline *pipeline, const struct wire_thread *thread)
{
	stacks_expect(pipeline->context.stacks, thread);
	if (pipeline->names) /* while it is there to be asked */
		thread_names_fill(pipeline->names, &(struct wire_thread){ .tgid = thread->tgid,
									  .tid = thread->tid });
	each_with (on_thread, source, pipeline)
		source->hooks->on_thread(source->state, thread);
	if (has_any_process(pipeline))
		visit(pipeline, (pid_t)thread->tgid);
}

void pipeline_start(struct pipeline *pipeline, uint64_t start_ns)
{
	pipeline->context.youngest_ns = pipeline->context.emitter->start_ns = start_ns;
	each_with (start, source, pipeline)
		source->hooks->start(source->state);
}

static void apply_changes(struct pipeline *pipeline, uint64_t until_ns)
{
	for (const struct change *change; (change = changes_next(pipeline->changes, until_ns));) {
		stacks_apply(pipeline->context.stacks, change);
		if (pipeline->names)
			thread_names_apply(pipeline->names, change);
	}
}

void pipeline_handle(struct pipeline *pipeline, void *wire, size_t size)
{
	struct source_context *context = &pipeline->context;
	const struct wire_header *header = wire;
	struct wire_stack_event *with_stack = wire;
	struct event event = { wire, .type = header->type };
	unsigned type = 1U << header->type;

	if (type & EVENTS_WITH_ADDRESSES)
		apply_changes(pipeline, header->time_ns);
	if (type & EVENTS_WITH_STACKS) {
		event.stack =
			stacks_resolve(context->stacks, with_stack,
				       cursor_over(with_stack + 1, size - sizeof(*with_stack)));
		if (pipeline->names)
			thread_names_fill(pipeline->names, &with_stack->thread);
	} else if (event.type == WIRE_EXEC) {
		context->youngest_ns = header->time_ns;
		stacks_preload(context->stacks, &((const struct wire_exec *)wire)->thread);
	} else {
		stacks_on_event(context->stacks, header, size);
	}
	vec_each (source, &pipeline->sources)
		if (source->hooks->events & type)
			source->hooks->on_event(source->state, &event);
	if (event.type == WIRE_SAMPLE)
		visit(pipeline, (pid_t)with_stack->thread.tgid);
}

bool pipeline_gather(struct pipeline *pipeline)
{
	bool is_done = true;

	each_with (gather, source, pipeline)
		is_done &= source->hooks->gather(source->state);
	return is_done;
}

uint64_t pipeline_poll(struct pipeline *pipeline, uint64_t now_ns)
{
	uint64_t next_ns = stacks_poll(pipeline->context.stacks, false);

	each_with (poll, source, pipeline) {
		uint64_t due_ns = source->hooks->poll(source->state, now_ns);

		next_ns = MIN(next_ns, due_ns);
	}
	return next_ns;
}

void pipeline_tick(struct pipeline *pipeline, uint64_t now_ns)
{
	each_with (tick, source, pipeline)
		source->hooks->tick(source->state, now_ns);
	map_free(&pipeline->visited);
}

void pipeline_stop(struct pipeline *pipeline, uint64_t end_ns)
{
	pipeline->context.emitter->end_ns = end_ns;
	each_with (stop, source, pipeline)
		source->hooks->stop(source->state);
}

void pipeline_finish(struct pipeline *pipeline)
{
	stacks_poll(pipeline->context.stacks, true);
	each_with (finish, source, pipeline)
		source->hooks->finish(source->state);
}

void pipeline_settle(struct pipeline *pipeline, uint64_t time_ns)
{
	apply_changes(pipeline, time_ns);
	spaces_sweep(stacks_spaces(pipeline->context.stacks), time_ns);
}

struct source_context *pipeline_context(struct pipeline *pipeline)
{
	return &pipeline->context;
}

void pipeline_free(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	each_with (close, source, pipeline)
		source->hooks->close(source->state);
	vec_free(&pipeline->sources);
	stacks_free(pipeline->context.stacks);
	thread_names_free(pipeline->names);
	map_free(&pipeline->visited);
	free(pipeline);
}
