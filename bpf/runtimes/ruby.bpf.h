/*
 * Ruby's control frames are an array that changes at once, so they are walked here. Only addresses
 * are sent: the recorder reads each function's names when it first meets it.
 */
#pragma once

#include "bpf/runtimes/frames.bpf.h"

/* In the flags of an environment, which holds a frame's variables. */
#define RUBY_ENV_IS_LOCAL   2 /* it is not a block's, and so has no outer one */
#define RUBY_ENV_FINISHES   32
#define RUBY_ENV_IS_DEFINED 64 /* by define_method */
#define RUBY_ENV_KIND       0x7fff0001
#define RUBY_KIND_METHOD    0x11110001
#define RUBY_KIND_FILE      0x44440001
#define RUBY_KIND_C         0x55550001
#define RUBY_KIND_C_BLOCK   0x66660001
#define RUBY_KIND_EVAL      0x77770001
#define RUBY_KIND_DUMMY     0x79990001

#define MAX_RUBY_TURNS (4 * WIRE_MAX_RUBY_FRAMES)
/* A thread's futexes are within this many bytes of the start of what holds them. */
#define RUBY_FUTEX_REACH 256
/* Without a scheduler, the GVL ends in two conditions, and the context that has it comes next. */
#define RUBY_YIELD_BYTES 112
/* The most that lies between a thread's array of frames and its thread-local data. */
#define RUBY_THREAD_START_BYTES (64 * 1024)

struct ruby_control_frame {
	__u64 instruction, sp, sequence, self, env;
};

/* An environment's address is that of its flags. */
struct ruby_env {
	__u64 method, outer, flags;
};

union ruby_scratch {
	struct ruby_control_frame control;
	struct ruby_env env;
	struct wire_text_tail text;
};

struct ruby_walk {
	struct task_struct *task;
	struct wire_ruby layout;
	event_ref event;
	__u64 control, end;
	__u64 env; /* where to look next for the current frame's method, or 0 between frames */
	__u64 count;
};

/* 0 unless the thread is one of Ruby's. */
static __always_inline __u64 ruby_context(const struct wire_ruby *layout, __u64 thread_pointer,
					  struct task_struct *task, enum stack_source source)
{
	__u64 context = user_word(thread_pointer + layout->thread_slot, task, source);
	__u64 thread = user_word(context + RUBY_THREAD, task, source);

	return user_word(thread + layout->thread_context, task, source) == context ? context : 0;
}

static __always_inline __u64 ruby_stack_end(__u64 context, struct task_struct *task,
					    enum stack_source source)
{
	return user_word(context + RUBY_STACK, task, source) +
	       user_word(context + RUBY_STACK_WORDS, task, source) * sizeof(__u64);
}

/* A fiber has its array of frames above its native stack, and before 3.3 a thread has it in the
 * midst. */
static __always_inline void find_ruby_stacks(struct runtime_stacks *found,
					     const struct wire_ruby *layout,
					     struct task_struct *task,
					     const struct wire_owner *owner, __u64 sp,
					     enum stack_source source)
{
	__u64 context = ruby_context(layout, owner->thread_pointer, task, source);
	__u64 start = user_word(context + RUBY_STACK, task, source);

	if (start - sp > WIRE_MAX_STACK_BYTES || owner->thread_pointer - sp < start - sp)
		return;
	found->own_end = start;

	__u64 end = ruby_stack_end(context, task, source);

	if (owner->thread_pointer - end < RUBY_THREAD_START_BYTES)
		found->other_sp = end;
}

static __always_inline __u32 hash_ruby_string(const struct ruby_walk *walk, __u64 string,
					      struct wire_text_tail *scratch,
					      enum stack_source source)
{
	read_user(scratch, RUBY_OBJECT_WORDS * sizeof(__u64), string, walk->task, source);

	struct ruby_text text = ruby_text_of(&walk->layout, string, scratch->words);

	return hash_user_text(scratch, text.address, text.size_bytes, walk->task, source);
}

static __always_inline void mark_sequence(const struct ruby_walk *walk, struct wire_ruby_frame *out,
					  struct wire_text_tail *scratch, enum stack_source source)
{
	struct task_struct *task = walk->task;
	__u64 body = user_word(out->sequence + RUBY_BODY, task, source);

	out->mark = user_word(body + RUBY_FIRST_LINE, task, source);
	out->mark +=
		hash_ruby_string(walk, user_word(body + RUBY_LABEL, task, source), scratch, source);

	__u64 path = user_word(body + RUBY_PATH, task, source);

	if ((user_word(path, task, source) & RUBY_TYPE_MASK) == RUBY_ARRAY)
		path = user_word(path + RUBY_ARRAY_ITEMS, task, source);
	out->mark += hash_ruby_string(walk, path, scratch, source);
}

/* What an environment has in the place for it may be something else, or may have been moved aside.
 */
static __always_inline __u64 method_entry_in(__u64 object, struct task_struct *task,
					     enum stack_source source)
{
	__u64 type = object ? ruby_internal_type(user_word(object, task, source)) : 0;

	if (type == RUBY_SPECIAL_VARIABLES) {
		object = user_word(object + sizeof(__u64), task, source);
		type = object ? ruby_internal_type(user_word(object, task, source)) : 0;
	}
	return type == RUBY_METHOD_ENTRY ? object : 0;
}

static __always_inline __u32 ruby_frame_flags(__u64 env_flags)
{
	__u64 kind = env_flags & RUBY_ENV_KIND;

	if (kind == RUBY_KIND_C)
		return RUBY_IS_IN_C;
	return (env_flags & RUBY_ENV_FINISHES ? RUBY_IS_ENTRY : 0) |
	       (kind == RUBY_KIND_METHOD || env_flags & RUBY_ENV_IS_DEFINED ? RUBY_IS_METHOD : 0);
}

/* A block finds its method through the environments around it, and each of those takes a turn. */
static __always_inline bool copy_ruby_frame(struct ruby_walk *walk, enum stack_source source)
{
	struct task_struct *task = walk->task;
	struct wire_ruby_frame *out = frame_bytes(walk->event, walk->count * sizeof(*out),
						  sizeof(*out) + sizeof(union ruby_scratch));

	if (!out || walk->count == WIRE_MAX_RUBY_FRAMES ||
	    (!walk->env && walk->control >= walk->end))
		return true;

	union ruby_scratch *scratch = (void *)(out + 1);
	bool is_own = !walk->env;

	if (is_own) {
		read_user(scratch, sizeof(scratch->control), walk->control, task, source);
		walk->control += walk->layout.frame_bytes;
		walk->env = scratch->control.env;
		out->sequence = scratch->control.sequence;
		out->instruction = scratch->control.instruction;
	}
	read_user(scratch, sizeof(scratch->env), walk->env - offsetof(struct ruby_env, flags), task,
		  source);
	walk->env = 0;

	__u64 kind = scratch->env.flags & RUBY_ENV_KIND;

	/* As an extension is loaded, a frame with no code stands for its file. */
	if (is_own && (!kind || kind == RUBY_KIND_DUMMY || kind == RUBY_KIND_C_BLOCK ||
		       (kind == RUBY_KIND_FILE && !out->instruction)))
		return false;
	if (is_own)
		out->flags = ruby_frame_flags(scratch->env.flags);
	/* Evaluated code comes and goes while its method stays. */
	out->method =
		kind == RUBY_KIND_EVAL ? 0 : method_entry_in(scratch->env.method, task, source);
	if (out->method) {
		__u64 definition = user_word(out->method + RUBY_DEFINITION, task, source);

		out->mark = user_word(definition + RUBY_SERIAL, task, source);
		if (out->flags & RUBY_IS_IN_C)
			out->instruction = user_word(definition + RUBY_C_FUNCTION, task, source);
	} else if (kind != RUBY_KIND_EVAL && !(scratch->env.flags & RUBY_ENV_IS_LOCAL) &&
		   scratch->env.outer > 3) {
		walk->env = scratch->env.outer & ~3ULL;
		return false;
	} else {
		mark_sequence(walk, out, &scratch->text, source);
	}
	walk->count++;
	return false;
}
DEFINE_STEP(copy_ruby_frame, struct ruby_walk)

/* The flag is the process's, so it speaks of whoever has the GVL. */
static __always_inline bool is_ruby_collecting(const struct wire_ruby *layout, __u64 context,
					       struct task_struct *task, enum stack_source source)
{
	__u64 thread = user_word(context + RUBY_THREAD, task, source);
	__u64 objects =
		user_word(user_word(thread + RUBY_THREAD_VM, task, source) + layout->vm_objects,
			  task, source);

	return user_word(objects + layout->collecting_byte, task, source) &
		       layout->collecting_mask &&
	       user_word(user_word(thread + RUBY_THREAD_RACTOR, task, source) +
				 layout->ractor_context,
			 task, source) == context;
}

static __always_inline void send_ruby_frames(struct frames_order order,
					     const struct wire_ruby *layout,
					     enum stack_source source)
{
	struct task_struct *task = order.task;
	__u64 context = ruby_context(layout, order.owner->thread_pointer, task, source);

	if (!context || !layout->frame_bytes)
		return;

	event_space space;
	LOOP_STATE(struct ruby_walk, walk);

	if (!walk)
		return;
	*walk = (struct ruby_walk){ task, .layout = *layout };

	__u32 flags = is_ruby_collecting(layout, context, task, source) ? FRAMES_IN_COLLECTION : 0;

	walk->control = user_word(context + RUBY_FRAME, task, source);
	walk->end = ruby_stack_end(context, task, source);
	walk->env = opaque(&walk->count);
	walk->count = opaque(&walk->count);

	__u64 count =
		walk->control < walk->end ? (walk->end - walk->control) / layout->frame_bytes : 0;

	if (count > WIRE_MAX_RUBY_FRAMES)
		count = WIRE_MAX_RUBY_FRAMES;
	walk->event = reserve_frames(&space, task, count * sizeof(struct wire_ruby_frame));
	repeat(MAX_RUBY_TURNS, copy_ruby_frame, walk, source);
	if (opaque(&walk->control) < walk->end)
		flags |= FRAMES_ARE_CUT;
	submit_frames(walk->event, order, WIRE_RUBY,
		      opaque(&walk->count) * sizeof(struct wire_ruby_frame), flags);
}

/*
 * Each thread waits for the GVL on a futex of its own, and is in a queue meanwhile. If the current
 * thread's wait has to do with the GVL, this adds to its flags and returns the GVL's ractor; else
 * 0.
 */
static __always_inline __u64 ruby_lock(const struct wire_ruby *layout, __u64 futex,
				       __u64 thread_pointer, __u32 *flags)
{
	__u64 context = ruby_context(layout, thread_pointer, NULL, CURRENT_STACK);
	__u64 thread = user_word(context + RUBY_THREAD, NULL, CURRENT_STACK);
	__u64 ractor = user_word(thread + RUBY_THREAD_RACTOR, NULL, CURRENT_STACK);
	__u64 node = thread + layout->thread_queue, next = user_word(node, NULL, CURRENT_STACK);
	__u64 native = layout->thread_native
			       ? user_word(thread + layout->thread_native, NULL, CURRENT_STACK)
			       : thread;
	bool is_own = futex - native < RUBY_FUTEX_REACH;
	bool is_yielding = !layout->has_scheduler &&
			   ractor + layout->ractor_context - futex < RUBY_YIELD_BYTES;

	if (is_yielding || (is_own && next && next != node))
		*flags |= WIRE_ON_GIL | WIRE_ON_GVL;
	else if (is_own && layout->has_scheduler)
		*flags |= WIRE_ENDS_WITH_GVL;
	else
		return 0;
	return ractor;
}
