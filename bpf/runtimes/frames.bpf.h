/* Sending a struct wire_frames. A runtime walks its frames once to size it, and once to fill it. */
#pragma once

#include "bpf/arch/abi.bpf.h"
#include "bpf/runtimes/wire.h"

/* A process this young may be gone before the recorder next looks, so the recorder is woken. */
#define YOUNG_NS 250000000

/* What BPF's stack is too small for is read into the event, beyond the last frame. */
#define SCRATCH_BYTES 320

struct frames_order {
	struct task_struct *task;
	const struct wire_owner *owner;
	__u64 now_ns;
};

static __always_inline event_ref reserve_frames(event_space *space, struct task_struct *task,
						__u64 size_bytes)
{
	return reserve_event(space, task, sizeof(struct wire_frames) + size_bytes + SCRATCH_BYTES);
}

/* `size` is a constant, and no more than the scratch space. Returns NULL beyond the end. */
static __always_inline void *frame_bytes(event_ref event, __u64 offset, __u32 size)
{
	return event_bytes(event, sizeof(struct wire_frames) + offset, size);
}

static __always_inline void give_up_frames(event_ref event)
{
	count_lost_trace();
	discard_event(event);
}

static __always_inline void submit_frames(event_ref event, struct frames_order order,
					  enum wire_type type, __u64 size_bytes, __u32 flags)
{
	struct wire_frames *frames = event_bytes(event, 0, sizeof(*frames));

	if (!frames) {
		give_up_frames(event);
		return;
	}
	fill_header(&frames->header, type, order.now_ns);
	frames->serial = order.owner->serial;
	frames->size_bytes = size_bytes;
	frames->flags = flags;

	/* Most names must be read from the process. Go's are in its file, and PHP's come along. */
	bool is_urgent = type != WIRE_GOROUTINE && type != WIRE_PHP &&
			 order.now_ns - process_birth_ns(order.task) < YOUNG_NS;

	if (!submit_event(event, sizeof(*frames) + size_bytes,
			  is_urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		count_lost_trace();
}

/* The hash of a text, as wire_hash_text gives it, or 0 if the text is not in memory now. */
static __always_inline __u32 hash_user_text(struct wire_text_tail *scratch, __u64 address,
					    __u64 size_bytes, struct task_struct *task,
					    enum stack_source source)
{
	__u64 size = size_bytes < sizeof(*scratch) ? size_bytes : sizeof(*scratch);

	*scratch = (struct wire_text_tail){};
	barrier_var(size);
	if (size > sizeof(*scratch) ||
	    read_user(scratch, size, address + size_bytes - size, task, source))
		return 0;
	return wire_hash_text(scratch, size_bytes);
}
