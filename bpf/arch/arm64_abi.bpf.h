#pragma once

#include "bpf/user_memory.bpf.h"

/* The ABI has no red zone, but Go keeps its frame pointer just below the stack pointer. */
#define RED_ZONE_BYTES 16

/* The thread pointer is just past the thread's descriptor, whose size depends on the C library. */
#define PTHREAD_REACH_BYTES 4096
/* Go keeps a thread-local copy of it only in programs that use C. */
#define HAS_GOROUTINE_REGISTER 1

/* Offsets in the signal frame, which the ABI fixes. A frame record lies just above it. */
#define SAVED_SP_AT      560
#define FPSIMD_AT        592
#define FPSIMD_HEADER    0x21046508001ULL
#define FRAME_ALIGN      16
#define FRAME_MIN_BYTES  (FPSIMD_AT + 4096 + 16)
#define FRAME_MORE_BYTES (8 * 1024) /* for the longest vectors of SVE */

struct frame_search {
	struct task_struct *task;
	__u64 frame; /* where to look next */
	__u64 found_sp;
};

static __always_inline bool look_for_frame(struct frame_search *search, enum stack_source source)
{
	if (user_word(search->frame + FPSIMD_AT, search->task, source) != FPSIMD_HEADER) {
		search->frame -= FRAME_ALIGN;
		return false;
	}
	search->found_sp = user_word(search->frame + SAVED_SP_AT, search->task, source);
	return true;
}
DEFINE_STEP(look_for_frame, struct frame_search)

/* The stack pointer that the outermost handler on a signal stack interrupted, or 0. */
static __always_inline __u64 interrupted_stack_pointer(__u64 signal_stack_end,
						       struct task_struct *task,
						       enum stack_source source)
{
	LOOP_STATE(struct frame_search, search);

	if (!search)
		return 0;
	*search = (struct frame_search){ task,
					 (signal_stack_end - FRAME_MIN_BYTES) & -(__u64)FRAME_ALIGN,
					 0 };
	repeat(FRAME_MORE_BYTES / FRAME_ALIGN, look_for_frame, search, source);
	return opaque(&search->found_sp);
}
