/* Allocations by their stacks, and those of them that were never freed. */
#include <bpf/bpf.h>

#include "kernel/skeleton.h"
#include "sources/heap/bursts.h"
#include "sources/heap/process.h"
#include "sources/source.h"

/* A new program is loading its libraries, and one may be an allocator. */
#define LOADING_NS (200 * NS_PER_MS)
/* Allocations wait this long, for the process's pace to become known. */
#define SETTLING_NS (5 * NS_PER_S)
/* From a sample to its entry in BPF's table. */
#define MAX_CALL_NS         (100 * NS_PER_MS)
#define INSPECTED_IN_A_TICK 512
/* Of blocks and mappings, in all processes. The rest of BPF's table is for the next tick's. */
#define MAX_KEPT         (WIRE_MAX_BLOCKS * 5 / 8)
#define MAX_STACKS_AHEAD 1024

/* A stack whose sample is the thread's next event. */
struct early_stack {
	uint64_t serial;
	struct sample sample;
};

struct heap {
	struct source_context *context;
	const struct ebprof_bpf *bpf;
	struct allocators allocators;
	struct bursts *bursts;
	VEC(struct heap_process *) processes;
	struct map by_tgid; /* to an index plus one */
	VEC(struct early_stack) stacks;
	uint64_t random;
	bool has_stopped, has_allocator;
};

static const struct feature features[] = {
	{ USE_HEAP,
	  "on_heap_call,on_heap_return,on_heap_new,on_heap_jvm,on_heap_go,on_heap_exit,on_heap_syscall,on_heap_page,on_heap_switch",
	  "--heap", "heaps,heap_slots,heap_threads,blocks,site_budgets", .trace = TRACE_HEAP },
};

static bool is_wanted(const struct source_context *context)
{
	return context->options->heap_budget_percent;
}

static void close_state(void *state)
{
	AUTO_FREE struct heap *heap = state;

	vec_each (process, &heap->processes)
		heap_process_free(*process);
	bursts_free(heap->bursts);
	allocators_release(&heap->allocators);
	vec_free(&heap->processes);
	vec_free(&heap->stacks);
	map_free(&heap->by_tgid);
}

static void *open_state(struct source_context *context, struct error *err)
{
	struct heap *heap = alloc_zeroed(1, sizeof(*heap));

	*heap = (struct heap){ context, programs_skeleton(context->programs),
			       .allocators.programs = context->programs, .random = monotonic_ns() };
	heap->bursts = bursts_new(context->programs, context->options->heap_budget_percent, err);
	if (!heap->bursts) {
		close_state(heap);
		return NULL;
	}
	if (context->options->command)
		allocators_expect(&heap->allocators, context->options->command);
	bursts_update(heap->bursts, &heap->allocators);
	return heap;
}

static void find_allocators(struct heap *heap, struct heap_process *process)
{
	struct allocator_set set = allocators_visit(&heap->allocators, process->tgid);

	bursts_update(heap->bursts, &heap->allocators);
	if (set.allocators)
		process->allocators = set;
	if (process->blocks.heap)
		process->blocks.heap->new_allocator = process->allocators.of_new;
	heap->has_allocator |= set.allocators;
}

static void find_slot(struct heap *heap, struct heap_process *process)
{
	if (!process->blocks.heap)
		process->blocks.heap = bursts_find(heap->bursts, process->tgid);
}

static struct heap_process *process_of(struct heap *heap, uint32_t tgid)
{
	uint32_t number = map_get(&heap->by_tgid, tgid);

	if (!number) {
		const struct heap_process process = {
			(pid_t)tgid,
			heap->context->emitter,
			.pace.costs = heap->bpf->bss->heap_costs,
			.blocks.table_fd = programs_map_fd(heap->context->programs, "blocks"),
		};

		vec_push(&heap->processes, alloc_copy(&process, sizeof(process)));
		number = (uint32_t)heap->processes.count;
		map_set(&heap->by_tgid, tgid, number);
		find_slot(heap, *vec_last(&heap->processes));
		find_allocators(heap, *vec_last(&heap->processes));
	}
	find_slot(heap, heap->processes.items[number - 1]);
	return heap->processes.items[number - 1];
}

/* Until its exec, a command's process is a copy of ours. */
static void on_thread(void *state, const struct wire_thread *thread)
{
	if (!((struct heap *)state)->context->options->command)
		process_of(state, thread->tgid);
}

static void start(void *state)
{
	struct heap *heap = state;
	struct error err;

	vec_each (tgid, &heap->context->target->tgids)
		bursts_add(heap->bursts, *tgid);
	if (!bursts_start(heap->bursts, &err))
		return;
	bursts_stop(heap->bursts);
	emit_warning(heap->context->emitter, "%s", err.message);
}

static void keep_stack(struct heap *heap, const struct event *event)
{
	const struct wire_stack_event *wire = event->wire;
	const struct sample sample = { wire->header.time_ns,
				       emit_thread(heap->context->emitter, &wire->thread),
				       event->stack.id, .cut = event->stack.cut };

	if (heap->stacks.count == MAX_STACKS_AHEAD) /* their samples were lost */
		heap->stacks.count = 0;
	vec_push(&heap->stacks, { wire->serial, sample });
}

/* Whether that call of operator new came before any probe where it returns. */
static bool lacks_return_probe(struct heap *heap, struct heap_process *process,
			       const struct wire_heap_event *event)
{
	uint64_t start_ns = heap->context->emitter->start_ns;
	uint32_t probed_ms = map_get(&process->call_sites, event->return_address);

	if (!probed_ms) {
		bool is_probed = allocators_add_call_site(&heap->allocators, process->tgid,
							  event->return_address);

		bursts_update(heap->bursts, &heap->allocators);
		probed_ms = is_probed ? (uint32_t)((monotonic_ns() - start_ns) / NS_PER_MS + 1)
				      : UINT32_MAX;
		map_set(&process->call_sites, event->return_address, probed_ms);
	}
	return (event->header.time_ns - start_ns) / NS_PER_MS < probed_ms;
}

static void on_sampled(struct heap *heap, struct heap_process *process,
		       const struct wire_heap_event *event)
{
	static const enum heap_kind kinds[ALLOCATOR_COUNT] = {
		[ALLOCATOR_MMAP] = HEAP_MMAP, [ALLOCATOR_JVM] = HEAP_JAVA, [ALLOCATOR_GO] = HEAP_GO
	};

	vec_each (early, &heap->stacks) {
		struct sample sample = early->sample;

		if (early->serial != event->serial || sample.time_ns != event->header.time_ns)
			continue;
		*early = heap->stacks.items[--heap->stacks.count];
		sample.kind = kinds[event->block.allocator % ALLOCATOR_COUNT];
		sample.burst = event->block.gaps + 1;
		sample.size_bytes = event->block.size_bytes;
		sample.drawn_bytes = (double)event->weight_bytes;
		heap_process_add(process, sample, event,
				 sample.kind == HEAP_MALLOC && !event->address &&
					 lacks_return_probe(heap, process, event));
		return;
	}
}

static void on_news(struct heap *heap, const struct wire_heap_event *event)
{
	struct heap_process *process = process_of(heap, event->tgid);

	if (event->news == NEWS_SAMPLED)
		on_sampled(heap, process, event);
	else if (event->news == NEWS_RELEASED)
		blocks_on_release(&process->blocks, event);
	else if (event->news == NEWS_UNMAPPED)
		mappings_remove(&process->mappings, event->address, event->block.size_bytes);
	else
		heap_process_end_span(process, event->serial, &event->span);
}

static void on_event(void *state, const struct event *event)
{
	const struct wire_exec *exec = event->wire;

	if (event->type == WIRE_ALLOCATION) {
		keep_stack(state, event);
	} else if (event->type == WIRE_HEAP) {
		on_news(state, event->wire);
	} else {
		struct heap_process *process = process_of(state, exec->thread.tgid);

		heap_process_exec(process);
		process->blocks.is_of_new_program = true;
		process->born_ns = exec->header.time_ns;
		find_allocators(state, process);
	}
}

static uint64_t poll_state(void *state, uint64_t now_ns)
{
	struct heap *heap = state;

	vec_each (process, &heap->processes)
		if (now_ns < (*process)->born_ns + LOADING_NS)
			find_allocators(heap, *process);
	return UINT64_MAX;
}

/* Keeps the samples within bounds, by having the smallest stand for more. */
static void thin(struct heap *heap)
{
	for (double mean_bytes = 64;; mean_bytes *= 2) {
		size_t count = 0;

		vec_each (process, &heap->processes)
			count += (*process)->blocks.list.count + (*process)->mappings.count;
		if (count <= MAX_KEPT || mean_bytes > 0x1p40)
			return;
		vec_each (process, &heap->processes) {
			blocks_thin(&(*process)->blocks, &(*process)->pace, mean_bytes,
				    &heap->random);
			mappings_thin(&(*process)->mappings, mean_bytes, &heap->random);
		}
	}
}

/* Its last events may still be on their way when it is first seen to have ended. */
static bool is_over(struct heap_process *process)
{
	const struct wire_heap *slot = process->blocks.heap;

	process->ticks_since_end += (!slot || slot->end) && !process_of_thread("", process->tgid);
	return process->ticks_since_end > 1;
}

static void retire(struct heap *heap, struct heap_process *process)
{
	struct wire_heap *slot = process->blocks.heap;

	heap_process_finish(process);
	heap_process_free(process);
	if (slot)
		bursts_forget(heap->bursts, slot);
}

static void sweep(struct heap *heap)
{
	size_t count = heap->processes.count;

	map_free(&heap->by_tgid);
	heap->processes.count = 0;
	for (size_t i = 0; i < count; i++) {
		struct heap_process *process = heap->processes.items[i];

		if (is_over(process)) {
			retire(heap, process);
			continue;
		}
		vec_push(&heap->processes, process);
		map_set(&heap->by_tgid, (uint64_t)process->tgid, (uint32_t)heap->processes.count);
	}
}

static void tick(void *state, uint64_t now_ns)
{
	struct heap *heap = state;
	struct interval *interval = &heap->context->interval;
	uint32_t tgids[WIRE_MAX_HEAPS];
	CLEANUP(block_table_release)
	struct block_table table =
		block_table_read(programs_map_fd(heap->context->programs, "blocks"),
				 heap->has_stopped ? UINT64_MAX : now_ns - MAX_CALL_NS);

	for (size_t i = bursts_list(heap->bursts, tgids); i--;)
		process_of(heap, tgids[i]);
	interval->has_heap = true;
	vec_each (each, &heap->processes) {
		struct heap_process *process = *each;

		find_allocators(heap, process);
		process->may_lack_unmappings = heap->bpf->bss->has_lost_unmapping;
		blocks_update(&process->blocks, &table,
			      heap->has_stopped ? SIZE_MAX : INSPECTED_IN_A_TICK);
		heap_process_flush(process, MAX(now_ns, SETTLING_NS) - SETTLING_NS);
		if (!process->ticks_since_end)
			interval->live_heap_bytes += heap_process_live_bytes(process);
	}
	thin(heap);
	sweep(heap);
}

static void stop(void *state)
{
	struct heap *heap = state;

	bursts_stop(heap->bursts);
	heap->has_stopped = true;
}

/* A thread that is running has yet to add the time since it was last seen. */
static void end_spans(struct heap *heap)
{
	CLEANUP(table_copy_release)
	struct table_copy threads =
		table_read(programs_map_fd(heap->context->programs, "heap_threads"), TABLE_KEEP);
	uint64_t end_ns = heap->context->emitter->end_ns;

	for (uint32_t i = 0; i < threads.count; i++) {
		struct wire_heap_thread *thread = (struct wire_heap_thread *)threads.values + i;
		struct heap_process *process = process_of(heap, thread->tgid);
		const struct wire_heap *slot = process->blocks.heap;
		uint64_t ran_ns = thread->since_ns && thread->since_ns < end_ns
					  ? end_ns - thread->since_ns
					  : 0;

		if (slot && slot->phase != BURST_SAMPLING)
			thread->span.gaps.cpu_ns += ran_ns;
		heap_process_end_span(process, thread->serial, &thread->span);
	}
}

static void finish(void *state)
{
	struct heap *heap = state;
	AUTO_FREE char *complaint = bursts_complaint(heap->bursts);

	end_spans(heap);
	vec_each (process, &heap->processes)
		heap_process_finish(*process);
	if (complaint)
		emit_warning(heap->context->emitter, "--heap: %s", complaint);
	if (!heap->has_allocator && !heap->allocators.in_bursts.count)
		emit_warning(
			heap->context->emitter,
			"--heap: no file of the target's has a symbol for malloc, so only its mappings were seen; record a build that is not stripped");
}

const struct event_source heap_source = {
	FEATURES(features),   .is_wanted = is_wanted,
	.open = open_state,   .on_thread = on_thread,
	.start = start,       .events = EVENT(ALLOCATION) | EVENT(HEAP) | EVENT(EXEC),
	.on_event = on_event, .poll = poll_state,
	.tick = tick,         .stop = stop,
	.finish = finish,     .close = close_state,
};
