/*
 * A virtual thread of Java's may have its outer frames in chunks on the heap, which change as it
 * runs. They are copied here, and the recorder unwinds them.
 */
#pragma once

#include "bpf/arch/abi.bpf.h"
#include "bpf/runtimes/hotspot.h"

#define ENTRY_CONTINUATION 16 /* in a ContinuationEntry */
/* A chunk's first frame has its frame pointer and its address in the two words below it. */
#define BELOW_TOP_WORDS 2
/* Further than this above the stack pointer, what was read is no entry. */
#define MAX_ENTRY_DISTANCE (16 << 20)

struct chunk_walk {
	struct task_struct *task;
	struct wire_hotspot layout;
	event_ref event;
	__u64 next_chunk;
	__u64 address, end; /* what is left of the current one */
	__u64 chunks, count;
};

static __always_inline __u64 reference_at(const struct chunk_walk *walk, __u64 address,
					  enum stack_source source)
{
	const struct wire_hotspot *layout = &walk->layout;
	__u64 word = user_word(address, walk->task, source);

	if (layout->references != REFERENCES_NARROW)
		return layout->references == REFERENCES_SHIFTED ? zgc_address(word) : word;
	word = (__u32)word;
	return word ? layout->reference_base + (word << (layout->reference_shift & 31)) : 0;
}

static __always_inline void open_chunk(struct chunk_walk *walk, enum stack_source source)
{
	const struct wire_hotspot *layout = &walk->layout;
	__u64 chunk = walk->next_chunk, words = chunk + layout->chunk_words;
	__u64 top = (__u32)user_word(chunk + layout->chunk_top, walk->task, source),
	      bottom = (__u32)user_word(chunk + layout->chunk_bottom, walk->task, source);

	walk->end = words + bottom * sizeof(__u64);
	walk->address = top < bottom ? words + (top - BELOW_TOP_WORDS) * sizeof(__u64) : walk->end;
	walk->next_chunk = reference_at(walk, chunk + layout->chunk_parent, source);
	walk->chunks++;
}

static __always_inline bool count_chunk(struct chunk_walk *walk, enum stack_source source)
{
	if (!walk->next_chunk)
		return true;
	open_chunk(walk, source);
	walk->count += (walk->end - walk->address + WIRE_PIECE_BYTES - 1) / WIRE_PIECE_BYTES;
	return false;
}
DEFINE_STEP(count_chunk, struct chunk_walk)

static __always_inline bool copy_piece(struct chunk_walk *walk, enum stack_source source)
{
	struct wire_chunk_piece *piece = event_bytes(
		walk->event, sizeof(struct wire_frozen_stack) + walk->count * sizeof(*piece),
		sizeof(*piece));
	bool is_first = walk->address == walk->end;

	if (!piece || (is_first && (!walk->next_chunk || walk->chunks == WIRE_MAX_CHUNKS)))
		return true;
	if (is_first)
		open_chunk(walk, source);

	__u64 size = walk->end - walk->address;

	if (size > WIRE_PIECE_BYTES)
		size = WIRE_PIECE_BYTES;
	barrier_var(size);
	if (!size || size > WIRE_PIECE_BYTES)
		return false;
	piece->address = walk->address;
	piece->size_bytes = size;
	piece->is_first = is_first;
	read_user(piece->bytes, size, walk->address, walk->task, source);
	walk->address += size;
	walk->count++;
	return false;
}
DEFINE_STEP(copy_piece, struct chunk_walk)

/* Makes the walk begin at a chunk, with no value that the verifier could take for a constant. */
static __always_inline void begin_chunks(struct chunk_walk *walk, __u64 chunk)
{
	walk->count = 0;
	walk->next_chunk = chunk;
	walk->address = opaque(&walk->count);
	walk->end = opaque(&walk->count);
	walk->chunks = opaque(&walk->count);
	walk->count = opaque(&walk->count);
}

static __always_inline void send_frozen_stack(struct task_struct *task,
					      const struct wire_owner *owner,
					      const struct wire_hotspot *layout, __u64 now_ns,
					      enum stack_source source)
{
	__u64 java_thread = user_word(owner->thread_pointer + layout->thread_slot, task, source);
	__u64 entry = user_word(java_thread + layout->thread_entry, task, source);

	if (entry - owner->sp > MAX_ENTRY_DISTANCE)
		return;

	event_space space;
	LOOP_STATE(struct chunk_walk, walk);

	if (!walk)
		return;
	*walk = (struct chunk_walk){ task, .layout = *layout };

	__u64 first = reference_at(
		walk, user_word(entry + ENTRY_CONTINUATION, task, source) + layout->first_chunk,
		source);

	begin_chunks(walk, first);
	repeat(WIRE_MAX_CHUNKS, count_chunk, walk, source);

	__u64 count = opaque(&walk->count);
	bool is_cut = count > WIRE_MAX_CHUNK_PIECES || opaque(&walk->next_chunk);

	if (!count)
		return;
	if (count > WIRE_MAX_CHUNK_PIECES)
		count = WIRE_MAX_CHUNK_PIECES;

	__u64 size = sizeof(struct wire_frozen_stack) + count * sizeof(struct wire_chunk_piece);

	walk->event = reserve_event(&space, task, size);

	struct wire_frozen_stack *event = event_bytes(walk->event, 0, sizeof(*event));

	if (!event) {
		discard_event(walk->event);
		return;
	}
	begin_chunks(walk, first);
	repeat(WIRE_MAX_CHUNK_PIECES + WIRE_MAX_CHUNKS, copy_piece, walk, source);
	fill_header(&event->header, WIRE_FROZEN_STACK, now_ns);
	event->tgid = owner->tgid;
	event->tid = owner->tid;
	event->entry = entry;
	event->is_cut = is_cut;
	event->count = walk->count;
	submit_event(walk->event, size, BPF_RB_NO_WAKEUP);
}

static __always_inline __u64 wide_reference_at(__u64 address, const struct wire_parking *layout)
{
	__u64 word = user_word(address, NULL, CURRENT_STACK);

	return layout->references == REFERENCES_SHIFTED ? zgc_address(word) : word;
}

/*
 * The JVM parks each thread on a futex of its own, so that does not say which threads share a
 * queue. Returns the monitor or the blocker of the current thread, or 0. A blocker's reference
 * serves only as its name, and so stays compressed.
 */
static __always_inline __u64 java_lock(const struct wire_parking *layout, __u64 thread_pointer,
				       __u32 *flags)
{
	__u64 java_thread = user_word(thread_pointer + layout->thread_slot, NULL, CURRENT_STACK);
	__u64 object = java_thread + layout->thread_object;

	if (layout->has_handle)
		object = user_word(object, NULL, CURRENT_STACK);
	object = wide_reference_at(object, layout);
	/* The JVM's own threads have something else in the slot, which does not lead back to it. */
	if (!java_thread || user_word(object + layout->peer, NULL, CURRENT_STACK) != java_thread)
		return 0;

	__u64 lock = layout->thread_monitor
			     ? user_word(java_thread + layout->thread_monitor, NULL, CURRENT_STACK)
			     : 0;

	if (lock)
		*flags |= WIRE_ON_MONITOR;
	if (lock || !layout->blocker)
		return lock;
	lock = wide_reference_at(object + layout->blocker, layout);
	return layout->references == REFERENCES_NARROW ? (__u32)lock : lock;
}
