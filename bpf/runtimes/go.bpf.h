/*
 * Where a Go thread's stacks are. The scheduler, the vDSO and C run on the thread's own stack, and
 * Go code on the goroutine's. The calls may go back and forth, so both are copied.
 */
#pragma once

#include "bpf/runtimes/frames.bpf.h"

#define G_SAVED_SP 56 /* and then the address */
/* Go 1.25 took a word out of the saved state, and these lie that much lower since. */
#define G_SAVED_LINK 96 /* and then the frame pointer */
#define M_CURRENT    192

#define MAX_VDSO_FRAMES 6
/* More than the frame of a function that calls the vDSO, or the first of a thread. */
#define SMALL_FRAME_BYTES 128

static __always_inline __u64 thread_of_g(__u64 g, struct task_struct *task,
					 enum stack_source source)
{
	__u64 m = g ? user_word(g + G_M, task, source) : 0;

	return m && user_word(user_word(m + M_G0, task, source) + G_M, task, source) == m ? m : 0;
}

/* A goroutine, or one of those that stand for the thread's own stacks; 0 if it runs no Go. */
static __always_inline __u64 current_g(const struct wire_go *go, struct task_struct *task,
				       const struct wire_owner *owner, enum stack_source source)
{
	if (HAS_GOROUTINE_REGISTER && thread_of_g(owner->runtime_register, task, source))
		return owner->runtime_register;

	__u64 g = user_word(owner->thread_pointer + go->thread_slot, task, source);

	return thread_of_g(g, task, source) ? g : 0;
}

/* Returns 0 if the thread has none. Sets how much lower than before Go 1.25 things lie. */
static __always_inline __u64 goroutine_of(__u64 m, __u64 *lower, struct task_struct *task,
					  enum stack_source source)
{
	__u64 goroutine = user_word(m + M_CURRENT, task, source);

	*lower = 0;
	if (goroutine && user_word(goroutine + G_M, task, source) == m)
		return goroutine;
	*lower = sizeof(__u64);
	goroutine = user_word(m + M_CURRENT - sizeof(__u64), task, source);
	return goroutine && user_word(goroutine + G_M, task, source) == m ? goroutine : 0;
}

static __always_inline void find_go_stacks(struct runtime_stacks *found, const struct wire_go *go,
					   struct task_struct *task, const struct wire_owner *owner,
					   __u64 sp, enum stack_source source)
{
	__u64 g = current_g(go, task, owner, source), lower;

	if (!g)
		return;

	__u64 m = user_word(g + G_M, task, source), g0 = user_word(m + M_G0, task, source);
	__u64 goroutine = goroutine_of(m, &lower, task, source);
	__u64 low = user_word(goroutine + G_STACK_LOW, task, source),
	      high = user_word(goroutine + G_STACK_HIGH, task, source);

	if (sp - low < high - low) {
		found->own_end = high;
		found->other_sp = go->has_cgo ? user_word(g0 + G_SAVED_SP, task, source) : 0;
		return;
	}

	__u64 left_sp = user_word(goroutine + G_SAVED_SP, task, source);

	/* Nothing is saved for a call of the vDSO, but frame pointers lead back. */
	if (g == goroutine) {
		__u64 frame = owner->frame_pointer;

		for (int i = 0; i < MAX_VDSO_FRAMES && frame - low >= high - low; i++)
			frame = user_word(frame, task, source);
		if (frame - low < high - low)
			left_sp = frame;
	}
	if (left_sp - low < high - low) {
		found->other_sp = left_sp - (g == goroutine ? SMALL_FRAME_BYTES : 0);
		found->other_end = high;
	}
	/* Without C, the thread's own stack is in the midst of Go's heap. */
	high = user_word(g0 + G_STACK_HIGH, task, source);
	if (!go->has_cgo && high - sp < WIRE_MAX_STACK_BYTES)
		found->own_end = high + SMALL_FRAME_BYTES;
}

static __always_inline void send_goroutine(struct frames_order order, const struct wire_go *go,
					   enum stack_source source)
{
	struct task_struct *task = order.task;
	__u64 g = current_g(go, task, order.owner, source), lower;
	__u64 m = user_word(g + G_M, task, source);

	g = g ? goroutine_of(m, &lower, task, source) : 0;
	if (!g)
		return;

	event_space space;
	event_ref event = reserve_frames(&space, task, sizeof(struct wire_goroutine));
	struct wire_goroutine *out = frame_bytes(event, 0, sizeof(*out));

	if (!out) {
		give_up_frames(event);
		return;
	}
	read_user(&out->low, 2 * sizeof(__u64), g + G_STACK_LOW, task, source);
	read_user(&out->sp, 2 * sizeof(__u64), g + G_SAVED_SP, task, source);
	read_user(&out->link, 2 * sizeof(__u64), g + G_SAVED_LINK - lower, task, source);
	out->system_sp = user_word(user_word(m + M_G0, task, source) + G_SAVED_SP, task, source);
	submit_frames(event, order, WIRE_GOROUTINE, sizeof(*out), 0);
}
