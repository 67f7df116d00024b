#include "kernel/sleeper_copy.h"

#include <errno.h>
#include <linux/bpf.h>

#include "arch/arch.h"
#include "bpf/stack_source.h"

/* The signatures below are BPF's, and the code that is included after them was written for it. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

/* That code passes it along, and never looks inside. */
struct task_struct {
	pid_t tid;
	struct sleeper_copy *copy;
	struct mapping_ends *ends;
};

/* What bpf/reader.bpf.h and bpf/compat/ define. There is no verifier to hide anything from. */
#define DEFINE_STEP(step, type)
#define LOOP_STATE(type, state) type state##_room, *(state) = &state##_room
#define repeat(turns, step, state, source)                                                         \
	({                                                                                         \
		size_t left_ = (turns);                                                            \
		while (left_ && !step(state, source))                                              \
			left_--;                                                                   \
	})
#define opaque(value)      (*(value))
#define barrier_var(value) ((void)0)
#define count_lost_trace() ((void)0)

typedef struct {
	struct sleeper_copy *copy;
	struct copied_event event;
} event_space, *event_ref;

static long read_user(void *out, __u64 size, __u64 address, struct task_struct *task,
		      enum stack_source source)
{
	errno = 0;
	if (process_read(task->tid, address, out, size))
		return 0;
	task->copy->is_denied |= errno == EPERM;
	memset(out, 0, size);
	return -EFAULT;
}

static __u64 mapping_end(struct task_struct *task, const struct wire_owner *owner, __u64 sp,
			 enum stack_source source)
{
	return mapping_ends_find(task->ends, (pid_t)owner->tgid, task->tid, sp);
}

static __u64 process_birth_ns(struct task_struct *task)
{
	return 0; /* it decides only whether the recorder is woken */
}

static void fill_header(struct wire_header *header, enum wire_type type, __u64 now_ns)
{
	*header = (struct wire_header){ type, .time_ns = now_ns };
}

static event_ref reserve_event(event_space *space, struct task_struct *task, __u64 size)
{
	*space = (event_space){ task->copy, { alloc_zeroed(size, 1), size } };
	return space;
}

static void *event_bytes(event_ref space, __u64 offset, __u32 size)
{
	return offset + size <= space->event.size ? (char *)space->event.bytes + offset : NULL;
}

static bool submit_event(event_ref space, __u64 used, __u64 flags)
{
	vec_push(&space->copy->events, { space->event.bytes, used });
	space->copy->size += space->event.size;
	return true;
}

static void discard_event(event_ref space)
{
	free(space->event.bytes);
}

#include "bpf/stack_copy.bpf.h"

struct sleeper_copy sleeper_copy_make(const struct wire_sleeper *sleeper,
				      const struct wire_runtime *runtime, struct mapping_ends *ends)
{
	const struct wire_stack *stack = &sleeper->event.stack;
	struct sleeper_copy copy = { .listing = sleeper->listing };
	struct task_struct task = { (pid_t)sleeper->event.thread.tid, &copy, ends };
	struct stack_plan plan = { .base = stack->base, .flags = stack->flags };

	plan_stack(&plan, &task, &sleeper->owner, runtime, SLEEPING_STACK);
	if (runtime && plan.flags & STACK_HAS_USER)
		send_runtime_frames(runtime, &task, &sleeper->owner, plan.end[0],
				    sleeper->event.header.time_ns, SLEEPING_STACK);

	event_space space;
	size_t size = parts_end(&plan), kernel_bytes = stack->kernel_frames * sizeof(uint64_t);
	struct wire_stack_event *event =
		reserve_event(&space, &task, size + PAGE_BYTES)->event.bytes;

	*event = sleeper->event;
	memcpy((char *)event + size, sleeper->kernel_frames, kernel_bytes);
	copy_parts(&space, &event->stack, &plan, &task, SLEEPING_STACK);
	submit_event(&space, size + kernel_bytes, 0);
	return copy;
}

void sleeper_copy_release(struct sleeper_copy *copy)
{
	vec_each (event, &copy->events)
		free(event->bytes);
	vec_free(&copy->events);
}
