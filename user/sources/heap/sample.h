/* One sampled allocation. */
#pragma once

#include "emit/emitter.h"
#include "sources/heap/pace.h"

struct sample {
	uint64_t time_ns;
	uint32_t thread, stack;
	uint32_t burst;
	enum stack_cut cut;
	enum heap_kind kind;
	uint64_t size_bytes;
	double drawn_bytes; /* what it stands for within the bursts */
	struct span *span;  /* held; NULL for a mapping, since those are seen all the time */
};

static inline uint64_t whole_bytes(double bytes)
{
	return (uint64_t)MIN(bytes + 0.5, 0x1p60);
}

/* Emits it as an allocation or a leak that stands for so many times its drawn bytes. */
static inline void sample_emit(struct emitter *emitter, enum record_type type,
			       const struct sample *sample, struct estimate scale, bool is_unsure)
{
	struct record record = { type,
				 .allocation = { sample->thread, sample->stack, sample->cut,
						 sample->kind, sample->size_bytes,
						 whole_bytes(sample->drawn_bytes * scale.value),
						 whole_bytes(sample->drawn_bytes * scale.least),
						 whole_bytes(sample->drawn_bytes * scale.most),
						 scale.value > 1 ? sample->burst : 0, is_unsure } };

	emit_at(emitter, sample->time_ns, &record);
}
