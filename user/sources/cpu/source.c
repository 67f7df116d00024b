/* CPU samples. */
#include "sources/source.h"

/* Until so much is missing, it may be only the time since each thread's last sample. */
#define MIN_UNSAMPLED_PERIODS 4
#define ANY_THREAD            "[any thread]"

struct cpu {
	struct source_context *context;
	uint64_t lead;         /* of the busiest process over the rest */
	uint64_t unsampled_ns; /* the part of the total that has no real stack */
};

static void *open_state(struct source_context *context, struct error *err)
{
	(void)err;
	return alloc_copy(&(struct cpu){ .context = context }, sizeof(struct cpu));
}

static void on_thread(void *state, const struct wire_thread *thread)
{
	struct sample_totals *totals = &((struct cpu *)state)->context->totals;

	totals->busiest = totals->busiest ?: (pid_t)thread->tgid;
}

static void put_sample(struct source_context *context, const struct wire_stack_event *wire,
		       struct stack_ref stack, uint64_t weight_ns)
{
	struct record_sample sample = {
		.thread = emit_thread(context->emitter, &wire->thread),
		.stack = stack.id,
		.cut = stack.cut,
		.cpu = wire->header.cpu,
		.weight_ns = weight_ns,
		.state = wire->detail,
	};

	emit_at(context->emitter, wire->header.time_ns,
		&(struct record){ RECORD_SAMPLE, .sample = sample });
	context->totals.samples++;
	context->totals.cpu_ns += weight_ns;
	context->totals.cuts[stack.cut]++;
	if (!(context->traces & TRACE_WAITS))
		context->interval.state_ns[STATE_CPU] += weight_ns;
}

static void on_event(void *state, const struct event *event)
{
	struct cpu *cpu = state;
	struct sample_totals *totals = &cpu->context->totals;
	const struct wire_stack_event *wire = event->wire;

	put_sample(cpu->context, wire, event->stack, cpu->context->period_ns);
	if (!cpu->lead)
		totals->busiest = (pid_t)wire->thread.tgid;
	cpu->lead += totals->busiest == (pid_t)wire->thread.tgid ? 1 : -1;
}

/*
 * What the samples lack of the true CPU time becomes one more, so that totals are right. Unless the
 * timers see the kernel, most of that time is the kernel's.
 */
static void tick(void *state, uint64_t now_ns)
{
	struct cpu *cpu = state;
	struct source_context *context = cpu->context;
	uint64_t missing_ns =
		MAX(context->true_cpu_ns, context->totals.cpu_ns) - context->totals.cpu_ns;
	const struct wire_stack_event wire = { .header.time_ns = now_ns,
					       .thread = { .process_name = ANY_THREAD,
							   .name = ANY_THREAD } };

	if (missing_ns < (cpu->unsampled_ns ? 1 : MIN_UNSAMPLED_PERIODS) * context->period_ns)
		return;
	put_sample(context, &wire,
		   stacks_label(context->stacks, !context->sees_kernel,
				context->sees_kernel ? "[not sampled]" : "[kernel, not sampled]"),
		   missing_ns);
	cpu->unsampled_ns += missing_ns;
}

static void finish(void *state)
{
	const struct cpu *cpu = state;
	const struct source_context *context = cpu->context;

	if (cpu->unsampled_ns > context->totals.cpu_ns / 10)
		emit_warning(
			context->emitter,
			"%.0f%% of the CPU time has no stack, and is shown as not sampled: without BPF the samples miss %sthreads that run for less than a sample's time",
			100 * (double)cpu->unsampled_ns / (double)context->totals.cpu_ns,
			context->sees_kernel ? "" : "time in the kernel, and ");
}

const struct event_source cpu_source = {
	.open = open_state,
	.on_thread = on_thread,
	.events = EVENT(SAMPLE),
	.on_event = on_event,
	.tick = tick,
	.finish = finish,
	.close = free,
};
