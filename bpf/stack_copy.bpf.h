/* Finds the live part of a thread's stack, and copies it into an event. */
#pragma once

#include "bpf/runtimes/runtimes.bpf.h"

/* The clone wrapper pops its arguments, so a thread's first frame is just above its first sp. */
#define ABOVE_BASE_BYTES 32
/* A part may begin and end inside a page. */
#define MAX_PIECES (WIRE_MAX_STACK_BYTES / PAGE_BYTES + 1)

/* What will be copied: from start[i] up to end[i]. */
struct stack_plan {
	__u64 start[2], end[2];
	__u64 base, thread_pointer;
	__u32 flags;
	bool lacks_end;
};

/* The mapping is the last resort: for coroutines, and for stacks beyond the limit. */
static __always_inline __u64 stack_end(struct task_struct *task, const struct wire_owner *owner,
				       __u64 base, __u64 sp, enum stack_source source)
{
	if (base + ABOVE_BASE_BYTES - sp <= WIRE_MAX_STACK_BYTES)
		return base + ABOVE_BASE_BYTES;
	/* C libraries put the thread pointer just above the stack of a thread. */
	if (owner->thread_pointer - sp <= WIRE_MAX_STACK_BYTES)
		return owner->thread_pointer;
	return mapping_end(task, owner, sp, source);
}

/* Adds the stack from sp up as a part, as far as the limit allows. */
static __always_inline void plan_part(struct stack_plan *plan, int part, __u64 sp, __u64 end)
{
	__u64 room = WIRE_MAX_STACK_BYTES - (part ? plan->end[0] - plan->start[0] : 0);

	plan->start[part] = sp - RED_ZONE_BYTES;
	plan->end[part] = end;
	plan->lacks_end |= !end;
	if (end - plan->start[part] > room) {
		plan->end[part] = plan->start[part] + room;
		plan->flags |= STACK_CAPPED;
	}
}

/* The plan has its base and flags, and nothing else. `runtime` may be NULL. */
static __always_inline void plan_stack(struct stack_plan *plan, struct task_struct *task,
				       const struct wire_owner *owner,
				       const struct wire_runtime *runtime, enum stack_source source)
{
	struct runtime_stacks stacks = {};
	__u64 sp = owner->sp;

	if ((plan->flags & (STACK_HAS_USER | STACK_32_BIT)) != STACK_HAS_USER || sp < PAGE_BYTES)
		return;
	plan->thread_pointer = owner->thread_pointer;

	bool is_in_handler = sp - owner->signal_stack < owner->signal_stack_bytes;

	if (is_in_handler) {
		__u64 end = owner->signal_stack + owner->signal_stack_bytes;

		plan_part(plan, 0, sp, end);
		sp = interrupted_stack_pointer(end, task, source);
		if (sp < PAGE_BYTES)
			return;
	}
	if (runtime)
		find_runtime_stacks(&stacks, runtime, task, owner, sp, source);

	__u64 end = stacks.own_end ?: stack_end(task, owner, plan->base, sp, source);

	if (is_in_handler) {
		plan_part(plan, 1, sp, end);
		return;
	}
	plan_part(plan, 0, sp, end);
	if (stacks.other_sp)
		plan_part(plan, 1, stacks.other_sp,
			  stacks.other_end
				  ?: stack_end(task, owner, plan->base, stacks.other_sp, source));
}

/* Where in the event the kernel's frames go. */
static __always_inline __u64 parts_end(const struct stack_plan *plan)
{
	return sizeof(struct wire_stack_event) + plan->end[0] - plan->start[0] + plan->end[1] -
	       plan->start[1];
}

struct copying {
	struct task_struct *task;
	event_ref event;
	__u64 address, end, offset;
	__u64 flags;
};

/* Goes on past a failure, because a page that a large frame never touched is not there to read. */
static __always_inline bool copy_page(struct copying *copying, enum stack_source source)
{
	__u64 address = copying->address, left = copying->end - address;
	__u64 length = PAGE_BYTES - address % PAGE_BYTES;
	void *piece = event_bytes(copying->event, copying->offset, PAGE_BYTES);

	if (left < length)
		length = left;
	barrier_var(length);
	if (!piece || !length || length > PAGE_BYTES)
		return true;
	if (read_user(piece, length, address, copying->task, source))
		copying->flags = STACK_HAS_HOLES;
	copying->address += length;
	copying->offset += length;
	return false;
}
DEFINE_STEP(copy_page, struct copying)

/* The event has a page beyond parts_end, since the verifier wants one wherever a piece goes. */
static __always_inline void copy_parts(event_ref event, struct wire_stack *stack,
				       const struct stack_plan *plan, struct task_struct *task,
				       enum stack_source source)
{
	stack->base = plan->base;
	stack->thread_pointer = plan->thread_pointer;
	stack->flags = plan->flags;
	for (int part = 0; part < 2; part++) {
		stack->part_address[part] = plan->start[part];
		stack->part_bytes[part] = (__u32)(plan->end[part] - plan->start[part]);
	}
	for (int part = 0; part < 2; part++) {
		LOOP_STATE(struct copying, copying);

		if (!copying)
			return;
		*copying = (struct copying){ task, event, stack->part_address[part],
					     .offset = sizeof(struct wire_stack_event) +
						       (part ? stack->part_bytes[0] : 0) };
		copying->end = copying->address + stack->part_bytes[part];
		repeat(MAX_PIECES, copy_page, copying, source);
		stack->flags |= (__u32)copying->flags;
	}
}
