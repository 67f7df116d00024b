#include "sources/heap/process.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "sources/heap/inspect.h"
#include "sources/heap/leaks.h"

#define MAX_JEMALLOC_SEARCHES 32
/* Beyond this, samples are emitted with the scale that they have by then. */
#define MAX_WAITING 32768

static const struct estimate once = { 1, 1, 1 };

static struct open_span *find_span(const struct heap_process *process, uint64_t serial)
{
	vec_each (open, &process->spans)
		if (open->serial == serial)
			return open;
	return NULL;
}

static struct span *span_of(struct heap_process *process, uint64_t serial)
{
	const struct open_span *open = find_span(process, serial);

	if (open)
		return open->span;
	vec_push(&process->spans, { serial, span_hold(alloc_zeroed(1, sizeof(struct span))) });
	return vec_last(&process->spans)->span;
}

static void seek_jemalloc(struct heap_process *process, const struct wire_heap_event *event)
{
	struct wire_heap *heap = process->blocks.heap;

	if (event->block.allocator == ALLOCATOR_JEMALLOC && heap && !heap->jemalloc_root &&
	    event->address && process->allocators.jemalloc_inode &&
	    process->jemalloc_searches < MAX_JEMALLOC_SEARCHES)
		process->jemalloc_searches +=
			inspect_find_jemalloc(heap, process->allocators.jemalloc_inode,
					      event->address, event->block.size_bytes);
}

void heap_process_add(struct heap_process *process, struct sample sample,
		      const struct wire_heap_event *event, bool is_untraceable)
{
	if (sample.kind == HEAP_MMAP) {
		sample_emit(process->emitter, RECORD_ALLOCATION, &sample, once, false);
		mappings_add(&process->mappings, event->address, &sample);
		return;
	}
	if (process->waiting.count == MAX_WAITING)
		heap_process_flush(process, UINT64_MAX);
	if (event->block.allocator || event->address)
		process->used_allocators |= 1U << event->block.allocator % ALLOCATOR_COUNT;
	sample.span = span_hold(span_of(process, event->serial));
	vec_push(&process->waiting, sample);
	if (sample.kind != HEAP_MALLOC)
		return;
	span_hold(sample.span);
	blocks_add(&process->blocks, (struct block){ sample, event->site, .wire = event->block,
						     .is_untraceable = is_untraceable });
	seek_jemalloc(process, event);
}

void heap_process_end_span(struct heap_process *process, uint64_t serial,
			   const struct wire_span *wire)
{
	struct open_span *open = find_span(process, serial);

	pace_end_span(&process->pace, open ? open->span : NULL, wire);
	if (!open)
		return;
	span_drop(open->span);
	*open = process->spans.items[--process->spans.count];
}

static double mapped_bytes(const struct heap_process *process)
{
	double bytes = 0;

	vec_each (mapping, &process->mappings)
		bytes += mapping->sample.drawn_bytes;
	return bytes;
}

void heap_process_flush(struct heap_process *process, uint64_t before_ns)
{
	size_t kept = 0;

	leaks_fit_pace(&process->blocks, &process->pace, mapped_bytes(process));
	vec_each (sample, &process->waiting) {
		if (sample->time_ns >= before_ns ||
		    (!sample->span->has_ended && before_ns != UINT64_MAX)) {
			process->waiting.items[kept++] = *sample;
			continue;
		}
		sample_emit(process->emitter, RECORD_ALLOCATION, sample,
			    pace_scale(&process->pace, sample->span), false);
		span_drop(sample->span);
	}
	process->waiting.count = kept;
}

static void each_leak(const struct heap_process *process, leak_visitor *visit, void *context)
{
	vec_each (mapping, &process->mappings)
		visit(context, &mapping->sample, once, process->may_lack_unmappings);
	leaks_each(&process->blocks, &process->pace, mapped_bytes(process), visit, context);
}

static void add_live(void *bytes, const struct sample *sample, struct estimate scale,
		     bool is_unsure)
{
	*(double *)bytes += is_unsure ? 0 : sample->drawn_bytes * scale.value;
}

double heap_process_live_bytes(const struct heap_process *process)
{
	double bytes = 0;

	each_leak(process, add_live, &bytes);
	return bytes;
}

void heap_process_exec(struct heap_process *process)
{
	blocks_release(&process->blocks);
	vec_free(&process->mappings);
	map_free(&process->call_sites);
	process->allocators = (struct allocator_set){};
	process->jemalloc_searches = 0;
	if (process->blocks.heap)
		process->blocks.heap->jemalloc_root = 0;
}

static void emit_leak(void *emitter, const struct sample *sample, struct estimate scale,
		      bool is_unsure)
{
	sample_emit(emitter, RECORD_LEAK, sample, scale, is_unsure);
}

void heap_process_finish(struct heap_process *process)
{
	const struct wire_heap *heap = process->blocks.heap;
	struct buffer names = {};

	heap_process_flush(process, UINT64_MAX);
	each_leak(process, emit_leak, process->emitter);
	for (unsigned i = 0; i < ALLOCATOR_COUNT; i++) {
		if (!(process->used_allocators >> i & 1))
			continue;
		buffer_put(&names, ",", !!names.count);
		buffer_put(&names, allocator_names[i], strlen(allocator_names[i]));
	}
	vec_push(&names, 0);
	emit_at(process->emitter, monotonic_ns(),
		&(struct record){ RECORD_HEAP,
				  .heap = { (uint64_t)process->tgid, (const char *)names.items,
					    (uint64_t)process->pace.sampled_ns,
					    (uint64_t)process->pace.unsampled_ns,
					    heap ? heap->spent_ns : 0, heap ? heap->gaps : 0 } });
	vec_free(&names);
}

void heap_process_free(struct heap_process *process)
{
	if (!process)
		return;
	heap_process_exec(process);
	vec_each (open, &process->spans)
		span_drop(open->span);
	vec_each (sample, &process->waiting)
		span_drop(sample->span);
	vec_free(&process->spans);
	vec_free(&process->waiting);
	free(process);
}
