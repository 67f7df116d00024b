/* What each language does as a stack is taken. Only what would be gone later is read here. */
#pragma once

#include "bpf/runtimes/go.bpf.h"
#include "bpf/runtimes/hotspot.bpf.h"
#include "bpf/runtimes/php.bpf.h"
#include "bpf/runtimes/python.bpf.h"
#include "bpf/runtimes/ruby.bpf.h"
#include "bpf/runtimes/v8.bpf.h"

static __always_inline void find_runtime_stacks(struct runtime_stacks *stacks,
						const struct wire_runtime *runtime,
						struct task_struct *task,
						const struct wire_owner *owner, __u64 sp,
						enum stack_source source)
{
	if (runtime->go.thread_slot)
		find_go_stacks(stacks, &runtime->go, task, owner, sp, source);
	if (runtime->ruby.thread_slot && !stacks->other_sp)
		find_ruby_stacks(stacks, &runtime->ruby, task, owner, sp, source);
}

/* Each sends an event of its own, which the stack's follows. */
static __always_inline void send_runtime_frames(const struct wire_runtime *runtime,
						struct task_struct *task,
						const struct wire_owner *owner, __u64 stack_end,
						__u64 now_ns, enum stack_source source)
{
	const struct frames_order order = { task, owner, now_ns };

	if (runtime->python.interpreters)
		send_python_frames(order, &runtime->python, source);
	if (runtime->ruby.thread_slot)
		send_ruby_frames(order, &runtime->ruby, source);
	if (runtime->php.current_frame)
		send_php_frames(order, &runtime->php, source);
	if (runtime->v8.shared_type)
		send_v8_frames(order, &runtime->v8, stack_end, source);
	if (runtime->go.thread_slot)
		send_goroutine(order, &runtime->go, source);
	if (runtime->hotspot.thread_slot)
		send_frozen_stack(task, owner, &runtime->hotspot, now_ns, source);
}

/* What can be told of a wait from its futex alone. */
static __always_inline __u32 runtime_lock_flags(const struct wire_runtime *runtime, __u64 futex)
{
	return futex - runtime->gil.start < runtime->gil.size_bytes ? WIRE_ON_GIL : 0;
}

/* The lock for which the current thread waits on that futex. Adds to the wait's flags. */
static __always_inline __u64 runtime_lock(const struct wire_runtime *runtime, __u64 futex,
					  __u64 thread_pointer, __u32 *flags)
{
	*flags |= runtime_lock_flags(runtime, futex);
	if (*flags & WIRE_ON_GIL)
		return runtime->gil.start;

	__u64 ractor = runtime->ruby.thread_slot
			       ? ruby_lock(&runtime->ruby, futex, thread_pointer, flags)
			       : 0;

	if (ractor)
		return ractor;
	if (runtime->parking.thread_slot)
		return java_lock(&runtime->parking, thread_pointer, flags) ?: futex;
	return futex;
}
