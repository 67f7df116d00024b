/* Sends a thread's registers and the live part of its stack through the ring. */
#pragma once

#include "bpf/arch/arch.bpf.h"
#include "bpf/stack_copy.bpf.h"

#define MAX_PROBE_NS 30000

/* Late in exec the old stack is gone and the registers still point to it. */
static __always_inline bool has_user_stack(struct task_struct *task)
{
	return !is_kernel_worker(task) && BPF_CORE_READ(task, mm, start_code);
}

/*
 * A timer that comes due as the kernel returns from a probe fires just after the probed
 * instruction.
 */
static __always_inline bool is_in_probe(struct task_struct *task, const struct thread *thread,
					const struct pt_regs *regs)
{
	return BPF_CORE_READ(task, utask, active_uprobe) ||
	       (INSTRUCTION_POINTER(regs) - thread->probed_address <= MAX_INSTRUCTION_BYTES &&
		bpf_ktime_get_ns() - thread->probed_ns < MAX_PROBE_NS);
}

static __always_inline void send_probed_returns(struct task_struct *task,
						const struct thread *thread, __u64 now_ns)
{
	struct return_instance *call = BPF_CORE_READ(task, utask, return_instances);
	struct wire_probed_returns *event =
		call ? bpf_ringbuf_reserve(&ring, sizeof(*event), 0) : NULL;

	if (!event)
		return;
	fill_header(&event->header, WIRE_PROBED_RETURNS, now_ns);
	event->serial = thread->serial;
	for (int i = 0; i < WIRE_MAX_PROBED_RETURNS; i++, call = BPF_CORE_READ(call, next)) {
		event->returns[i].sp = BPF_CORE_READ(call, stack) + PUSHED_RETURN_BYTES;
		event->returns[i].address = BPF_CORE_READ(call, orig_ret_vaddr);
	}
	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
}

/* Gathers what only the kernel knows of a task that has a user stack. */
static __always_inline void begin_plan(struct stack_plan *plan, struct wire_owner *owner,
				       struct task_struct *task, const struct thread *thread)
{
	const struct pt_regs *regs = user_registers(task);

	owner->tgid = thread->tgid;
	owner->tid = thread->tid;
	owner->serial = thread->serial;
	owner->sp = STACK_POINTER(regs);
	owner->frame_pointer = FRAME_POINTER(regs);
	owner->runtime_register = RUNTIME_REGISTER(regs);
	owner->thread_pointer = THREAD_POINTER(task);
	if (owner->thread_pointer == thread->old_thread_pointer)
		owner->thread_pointer = 0;
	owner->signal_stack = FIELD(task, sas_ss_sp);
	owner->signal_stack_bytes = FIELD(task, sas_ss_size);
	plan->flags = is_64_bit(regs) ? STACK_HAS_USER : STACK_HAS_USER | STACK_32_BIT;
	if (!thread->in_scope)
		plan->flags |= STACK_OF_OUTSIDER;
	if (settings.has_probes && is_in_probe(task, thread, regs))
		plan->flags |= STACK_IN_PROBE;
	plan->base = thread->stack_base ?: BPF_CORE_READ(task, mm, start_stack);
}

static __always_inline __u32 copy_kernel_stack(void *ctx, void *frames, struct task_struct *task,
					       enum stack_source source)
{
	__u32 room = WIRE_MAX_KERNEL_FRAMES * sizeof(__u64);

	if (!frames || source == CURRENT_USER_STACK)
		return 0;

	long bytes = source == SLEEPING_STACK ? bpf_get_task_stack(task, frames, room, 0)
					      : bpf_get_stack(ctx, frames, room, 0);

	return bytes > 0 ? (__u64)bytes / sizeof(__u64) : 0;
}

struct stack_order {
	enum wire_type type;
	__u64 now_ns; /* read before the ring is reserved: mapping changes are merged in by it */
	__u64 number, detail;
	bool is_in_user_code; /* known to be, so there is a user stack and no other */
};

/* All but where the stack lies, and its bytes. */
static __always_inline void describe_event(struct wire_stack_event *event, struct task_struct *task,
					   const struct thread *thread, struct stack_order order)
{
	fill_header(&event->header, order.type, order.now_ns);
	event->number = order.number;
	event->detail = order.detail;
	event->serial = thread ? thread->serial : 0;
	if (thread)
		describe_thread(&event->thread, task, thread);
	else
		event->thread = (struct wire_thread){};
	save_registers(event->stack.registers, user_registers(task));
}

static __always_inline bool has_run_since(const struct thread *thread, struct task_struct *task,
					  __u64 episode)
{
	return thread->episode != episode || thread->phase != PHASE_OFF_CPU || task_is_on_cpu(task);
}

/* Its name says enough, and unwinding it would have it read its own binary. */
static __always_inline bool is_recorder_as_waker(const struct thread *thread,
						 struct stack_order order)
{
	return order.type == WIRE_WAKER_STACK && thread->tgid == settings.own_tgid;
}

/*
 * Sends a struct wire_stack_event, and returns whether it could. For a task that is not a target
 * `thread` is NULL, and its memory is left alone.
 */
static __always_inline bool send_stack(void *ctx, struct task_struct *task,
				       const struct thread *thread, enum stack_source source,
				       struct stack_order order)
{
	/* These are no loop's, but the stack has no room for them either. */
	LOOP_STATE(struct stack_plan, plan);
	LOOP_STATE(struct wire_owner, owner);

	if (!plan || !owner)
		return false;
	*plan = (struct stack_plan){};
	if (thread && !is_recorder_as_waker(thread, order) &&
	    (order.is_in_user_code || has_user_stack(task))) {
		const struct wire_runtime *runtime = runtime_of(thread);

		begin_plan(plan, owner, task, thread);
		make_opaque(plan, sizeof(*plan));
		plan_stack(plan, task, owner, runtime, source);
		make_opaque(plan, sizeof(*plan));
		if (source == SLEEPING_STACK && plan->lacks_end)
			return false;
		if (settings.has_probes)
			send_probed_returns(task, thread, order.now_ns);
		if (runtime)
			send_runtime_frames(runtime, task, owner, plan->end[0], order.now_ns,
					    source);
	}

	event_space space;
	__u64 size = parts_end(plan);
	event_ref reserved = reserve_event(&space, task, size + PAGE_BYTES);
	struct wire_stack_event *event = event_bytes(reserved, 0, sizeof(*event));

	if (!event) {
		discard_event(reserved);
		return false;
	}
	describe_event(event, task, thread, order);
	event->stack.kernel_frames =
		order.is_in_user_code
			? 0
			: copy_kernel_stack(ctx, event_bytes(reserved, size, PAGE_BYTES), task,
					    source);
	copy_parts(reserved, &event->stack, plan, task, source);
	/* A sleeper that ran meanwhile has changed its stack under the copy. */
	if (source == SLEEPING_STACK && thread && has_run_since(thread, task, order.number)) {
		discard_event(reserved);
		return false;
	}
	return submit_event(reserved, size + event->stack.kernel_frames * sizeof(__u64),
			    wakeup_flag());
}

/* The stacks of traced events leave half of the ring to CPU samples. */
static __always_inline bool send_traced_stack(void *ctx, struct task_struct *task,
					      const struct thread *thread, enum stack_source source,
					      struct stack_order order)
{
	if (bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) < settings.ring_bytes / 2 &&
	    send_stack(ctx, task, thread, source, order))
		return true;
	count_loss(&losses.traces);
	return false;
}
