/* Copies a thread's registers and the live part of its stack into the ring. */
#pragma once

#include "bpf/shared.bpf.h"

#define RED_ZONE_BYTES 128
/* The clone wrapper pops its arguments, so a thread's first frame is just above its first sp. */
#define ABOVE_BASE_BYTES 32
/* Each part may begin and end inside a page. */
#define MAX_PIECES (WIRE_MAX_STACK_BYTES / PAGE_BYTES + 4)

/* Offsets in the signal frame, which the ABI fixes, back from the saved floating-point state. */
#define FPSTATE_POINTER_BELOW 224
#define SAVED_SP_BELOW        288
#define FPSTATE_ALIGN         64
#define FPSTATE_MIN_BYTES     512
#define FPSTATE_MAX_BYTES     (12 * 1024)

/* Constant at each use, so that a program holds only the code that it may run. */
enum stack_source {
	CURRENT_STACK,
	CURRENT_USER_STACK, /* with no kernel frames */
	SLEEPING_STACK,     /* another task's; only for a program that may sleep */
};

/* What cannot be read becomes zeros. */
static __always_inline long read_user(void *out, __u64 size, __u64 address,
				      struct task_struct *task, enum stack_source source)
{
	if (source == SLEEPING_STACK)
		return bpf_copy_from_user_task(out, size, (void *)address, task, 0);
	return bpf_probe_read_user(out, size, (void *)address);
}

/*
 * The stack pointer that the outermost handler on a signal stack interrupted, or 0. The signal
 * frame lies below the floating-point state, whose size depends on the CPU, and points at it.
 */
static __always_inline __u64 interrupted_stack_pointer(__u64 signal_stack_end,
						       struct task_struct *task,
						       enum stack_source source)
{
	__u64 state = (signal_stack_end - FPSTATE_MIN_BYTES) & -(__u64)FPSTATE_ALIGN;
	__u64 word = 0;

	for (int i = 0; i < FPSTATE_MAX_BYTES / FPSTATE_ALIGN; i++, state -= FPSTATE_ALIGN) {
		read_user(&word, sizeof(word), state - FPSTATE_POINTER_BELOW, task, source);
		if (word == state)
			return read_user(&word, sizeof(word), state - SAVED_SP_BELOW, task, source)
				       ? 0
				       : word;
	}
	return 0;
}

static long note_mapping_end(struct task_struct *task, struct vm_area_struct *vma, __u64 *end)
{
	*end = vma->vm_end;
	return 0;
}

/*
 * Where the stack that holds sp ends. Finding the mapping takes a lock and, in an interrupt, raises
 * another, so it is the last resort: for coroutines, and for stacks beyond the limit.
 */
static __always_inline __u64 stack_end(struct task_struct *task, __u64 base, __u64 sp)
{
	/* C libraries put the thread pointer just above the stack of a thread. */
	__u64 thread_pointer = task->thread.fsbase, end = sp + 2 * WIRE_MAX_STACK_BYTES;

	if (base + ABOVE_BASE_BYTES - sp <= WIRE_MAX_STACK_BYTES)
		return base + ABOVE_BASE_BYTES;
	if (thread_pointer - sp <= WIRE_MAX_STACK_BYTES)
		return thread_pointer;
	return bpf_find_vma(task, sp, note_mapping_end, &end, 0) == -ENOENT ? sp : end;
}

static __always_inline void save_registers(__u64 *out, const struct pt_regs *regs)
{
	const __u64 values[WIRE_REGISTERS] = {
		regs->ax,  regs->dx,  regs->cx,  regs->bx,  regs->si,  regs->di,
		regs->bp,  regs->sp,  regs->r8,  regs->r9,  regs->r10, regs->r11,
		regs->r12, regs->r13, regs->r14, regs->r15, regs->ip,
	};

	__builtin_memcpy(out, values, sizeof(values));
}

/* The code segment follows ip; its type changed in Linux 6.9, when it became a union for FRED. */
static __always_inline bool is_64_bit(const struct pt_regs *regs)
{
	__u16 segment;

	bpf_probe_read_kernel(&segment, sizeof(segment), (const void *)&regs->ip + sizeof(__u64));
	return segment == USER_CS_64;
}

/* Late in exec the old stack is gone and the registers still point to it. */
static __always_inline bool has_user_stack(struct task_struct *task)
{
	struct mm_struct *mm = task->mm;

	return !(task->flags & (PF_KTHREAD | PF_IO_WORKER)) && mm && mm->start_code;
}

/* What will be copied: from start[i] up to end[i]. */
struct stack_plan {
	__u64 start[2], end[2];
	__u64 base;
	__u32 flags;
};

static __always_inline void plan_stack(struct stack_plan *plan, struct task_struct *task,
				       const struct thread *thread, enum stack_source source)
{
	const struct pt_regs *regs = (void *)bpf_task_pt_regs(task);
	__u64 sp = regs->sp, room = WIRE_MAX_STACK_BYTES;

	*plan = (struct stack_plan){};
	if (!thread || !has_user_stack(task))
		return;
	plan->flags = is_64_bit(regs) ? STACK_HAS_USER : STACK_HAS_USER | STACK_32_BIT;
	plan->base = thread->stack_base ?: task->mm->start_stack;
	if (plan->flags & STACK_32_BIT || sp < PAGE_BYTES)
		return;
	if (sp - task->sas_ss_sp < task->sas_ss_size) {
		plan->start[0] = sp - RED_ZONE_BYTES;
		plan->end[0] = task->sas_ss_sp + task->sas_ss_size;
		if (plan->end[0] - plan->start[0] > room) {
			plan->end[0] = plan->start[0] + room;
			plan->flags |= STACK_CAPPED;
			return;
		}
		room -= plan->end[0] - plan->start[0];
		sp = interrupted_stack_pointer(plan->end[0], task, source);
		if (sp < PAGE_BYTES)
			return;
	}
	plan->start[1] = sp - RED_ZONE_BYTES;
	plan->end[1] = stack_end(task, plan->base, sp);
	if (plan->end[1] - plan->start[1] > room) {
		plan->end[1] = plan->start[1] + room;
		plan->flags |= STACK_CAPPED;
	}
}

/* The verifier wants a whole page to be there wherever a piece goes. Kernel frames use the last. */
static __always_inline __u64 plan_bytes(const struct stack_plan *plan)
{
	return plan->end[0] - plan->start[0] + plan->end[1] - plan->start[1] + PAGE_BYTES;
}

/*
 * Goes page by page, and on past a failure, because a page that a large frame never touched is not
 * there to read. Every path through the loop leaves the same state, so it verifies quickly.
 */
static __always_inline void copy_user_stack(struct bpf_dynptr *event, __u64 offset,
					    struct wire_stack *stack, struct stack_plan *plan,
					    struct task_struct *task, enum stack_source source)
{
	for (int i = 0; i < MAX_PIECES; i++) {
		if (plan->start[0] == plan->end[0]) {
			if (plan->start[1] == plan->end[1])
				return;
			plan->start[0] = plan->start[1];
			plan->end[0] = plan->start[1] = plan->end[1];
		}

		__u64 address = plan->start[0], left = plan->end[0] - address;
		__u64 length = PAGE_BYTES - address % PAGE_BYTES;
		void *piece = bpf_dynptr_data(event, offset, PAGE_BYTES);

		if (left < length)
			length = left;
		barrier_var(length);
		if (!piece || length > PAGE_BYTES)
			return;
		if (read_user(piece, length, address, task, source))
			stack->flags |= STACK_HAS_HOLES;
		plan->start[0] += length;
		offset += length;
	}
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
};

/*
 * Sends a struct wire_stack_event, and returns whether it could. For a task that is not a target
 * `thread` is NULL, and its memory is left alone.
 */
static __always_inline bool send_stack(void *ctx, struct task_struct *task,
				       const struct thread *thread, enum stack_source source,
				       struct stack_order order)
{
	struct stack_plan plan;
	struct bpf_dynptr space;
	struct wire_stack_event *event;

	plan_stack(&plan, task, thread, source);

	__u64 size = sizeof(*event) + plan_bytes(&plan);

	bpf_ringbuf_reserve_dynptr(&ring, size, 0, &space);
	event = bpf_dynptr_data(&space, 0, sizeof(*event));
	if (!event) {
		bpf_ringbuf_discard_dynptr(&space, 0);
		return false;
	}
	fill_header(&event->header, order.type, order.now_ns);
	event->number = order.number;
	event->detail = order.detail;
	event->serial = thread ? thread->serial : 0;
	if (thread)
		describe_thread(&event->thread, task, thread);
	else
		event->thread = (struct wire_thread){};

	struct wire_stack *stack = &event->stack;

	save_registers(stack->registers, (void *)bpf_task_pt_regs(task));
	stack->base = plan.base;
	stack->flags = plan.flags;
	for (int part = 0; part < 2; part++) {
		stack->part_address[part] = plan.start[part];
		stack->part_bytes[part] = plan.end[part] - plan.start[part];
	}
	stack->kernel_frames = copy_kernel_stack(
		ctx, bpf_dynptr_data(&space, size - PAGE_BYTES, PAGE_BYTES), task, source);
	copy_user_stack(&space, sizeof(*event), stack, &plan, task, source);
	/* A sleeper that ran meanwhile has changed its stack under the copy. */
	if (source == SLEEPING_STACK && thread &&
	    (thread->episode != order.number || task_is_on_cpu(task))) {
		bpf_ringbuf_discard_dynptr(&space, 0);
		return false;
	}
	bpf_ringbuf_submit_dynptr(&space, wakeup_flag());
	return true;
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
