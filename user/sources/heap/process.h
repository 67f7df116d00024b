/* What is known of the heap of one process, from its start or its last exec. */
#pragma once

#include "sources/heap/allocators.h"
#include "sources/heap/blocks.h"
#include "sources/heap/mappings.h"

struct open_span {
	uint64_t serial; /* its thread's */
	struct span *span;
};

/* Set the first two, the pace's costs and the blocks' table; zero the rest. */
struct heap_process {
	pid_t tgid;
	struct emitter *emitter;
	struct pace pace;
	struct blocks blocks;
	struct heap_mappings mappings;
	bool may_lack_unmappings;

	VEC(struct open_span) spans; /* of the threads that have had samples since their last */
	VEC(struct sample) waiting;  /* to be emitted, once their spans' scale has settled */

	struct allocator_set allocators;
	unsigned used_allocators; /* a bit for each that has had a sample */
	uint64_t born_ns;
	struct map call_sites; /* return addresses of operator new, to the time of their probes */
	unsigned jemalloc_searches;
	unsigned ticks_since_end;
};

/* The sample has all but its span. */
void heap_process_add(struct heap_process *process, struct sample sample,
		      const struct wire_heap_event *event, bool is_untraceable);

void heap_process_end_span(struct heap_process *process, uint64_t serial,
			   const struct wire_span *wire);

/* Emits the allocations from before that time. */
void heap_process_flush(struct heap_process *process, uint64_t before_ns);

/* What it has allocated and is known not to have freed. */
double heap_process_live_bytes(const struct heap_process *process);

/* Forgets what an exec has done away with. */
void heap_process_exec(struct heap_process *process);

/* Emits its leaks and all that is left. */
void heap_process_finish(struct heap_process *process);

void heap_process_free(struct heap_process *process);
