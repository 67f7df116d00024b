#pragma once

#include "bpf/user_memory.bpf.h"

#define RED_ZONE_BYTES 128

#define PTHREAD_REACH_BYTES 0 /* a pthread_t is the thread pointer itself */
#define HAS_GOROUTINE_REGISTER                                                                     \
	0 /* that is, Go always keeps its thread-local copy of it current                          \
	   */

/* Offsets in the signal frame, which the ABI fixes, back from the saved floating-point state. */
#define FPSTATE_POINTER_BELOW 224
#define SAVED_SP_BELOW        288
#define FPSTATE_ALIGN         64
#define FPSTATE_MIN_BYTES     512
#define FPSTATE_MAX_BYTES     (12 * 1024)

struct frame_search {
	struct task_struct *task;
	__u64 fpstate; /* where to look next */
	__u64 found_sp;
};

static __always_inline bool look_for_frame(struct frame_search *search, enum stack_source source)
{
	if (user_word(search->fpstate - FPSTATE_POINTER_BELOW, search->task, source) !=
	    search->fpstate) {
		search->fpstate -= FPSTATE_ALIGN;
		return false;
	}
	search->found_sp = user_word(search->fpstate - SAVED_SP_BELOW, search->task, source);
	return true;
}
DEFINE_STEP(look_for_frame, struct frame_search)

/*
 * The stack pointer that the outermost handler on a signal stack interrupted, or 0. The signal
 * frame lies below the floating-point state, whose size depends on the CPU, and points at it.
 */
static __always_inline __u64 interrupted_stack_pointer(__u64 signal_stack_end,
						       struct task_struct *task,
						       enum stack_source source)
{
	LOOP_STATE(struct frame_search, search);

	if (!search)
		return 0;
	*search = (struct frame_search){
		task, (signal_stack_end - FPSTATE_MIN_BYTES) & -(__u64)FPSTATE_ALIGN, 0
	};
	repeat(FPSTATE_MAX_BYTES / FPSTATE_ALIGN, look_for_frame, search, source);
	return opaque(&search->found_sp);
}
