/*
 * CPython's frames live on the heap and change at once, so they are walked here. Only addresses are
 * sent: the recorder reads each code object's names when it first meets it.
 */
#pragma once

#include "bpf/runtimes/frames.bpf.h"

#define MAX_PYTHON_THREADS 4096
#define FOUND              1
/*
 * From 3.12, a frame with this owner or a higher stands on the C stack where a call from C begins.
 */
#define OWNED_BY_C 3

struct python_walk {
	struct task_struct *task;
	struct wire_python layout;
	event_ref event;
	__u64 thread_pointer; /* it becomes FOUND once thread_state is that thread's */
	__u64 interpreter, thread_state;
	__u64 frame, c_frame;
	__u64 count;
};

/*
 * A thread state's ID is its thread's pthread_t. A thread whose pointer is not yet known has just
 * begun the program, so its state is the oldest, which comes last.
 */
static __always_inline bool look_for_thread(struct python_walk *walk, enum stack_source source)
{
	struct task_struct *task = walk->task;

	if (!walk->thread_state) {
		if (!walk->interpreter)
			return true;
		walk->thread_state =
			user_word(walk->interpreter + walk->layout.threads, task, source);
		walk->interpreter =
			user_word(walk->interpreter + walk->layout.next_interpreter, task, source);
		return false;
	}

	__u64 id = user_word(walk->thread_state + walk->layout.thread_id, task, source),
	      next = user_word(walk->thread_state + PYTHON_NEXT_THREAD, task, source);

	if (walk->thread_pointer ? walk->thread_pointer - id <= PTHREAD_REACH_BYTES : !next) {
		walk->thread_pointer = FOUND;
		return true;
	}
	walk->thread_state = next;
	return false;
}
DEFINE_STEP(look_for_thread, struct python_walk)

static __always_inline bool count_frame(struct python_walk *walk, enum stack_source source)
{
	if (!walk->frame)
		return true;
	walk->frame = user_word(walk->frame + walk->layout.frame_previous, walk->task, source);
	walk->count++;
	return false;
}
DEFINE_STEP(count_frame, struct python_walk)

static __always_inline __u32 hash_python_string(const struct python_walk *walk, __u64 string,
						struct wire_text_tail *scratch,
						enum stack_source source)
{
	if (read_user(scratch, PYTHON_STRING_STATE + sizeof(__u64), string, walk->task, source))
		return 0;

	__u64 state = scratch->words[PYTHON_STRING_STATE / sizeof(__u64)],
	      length = scratch->words[PYTHON_LENGTH / sizeof(__u64)];

	return hash_user_text(scratch, string + python_string_data(&walk->layout, state),
			      length * python_character_bytes(state), walk->task, source);
}

/* A frame that stands for C has no code. The recorder gives its address to those before it. */
static __always_inline bool copy_frame(struct python_walk *walk, enum stack_source source)
{
	const struct wire_python *layout = &walk->layout;
	struct task_struct *task = walk->task;
	struct wire_python_frame *out = frame_bytes(walk->event, walk->count * sizeof(*out),
						    sizeof(*out) + sizeof(struct wire_text_tail));
	__u64 frame = walk->frame;

	if (!out || !frame)
		return true;

	__u8 mark = layout->frame_mark ? user_word(frame + layout->frame_mark, task, source) : 1;
	__u64 code = user_word(frame + layout->frame_code, task, source) & ~3ULL; /* 3.14 tags it */

	if (!layout->c_frame_previous && mark >= OWNED_BY_C) {
		*out = (struct wire_python_frame){ .c_stack = frame };
	} else {
		out->code = code;
		out->c_stack = layout->c_frame_previous ? walk->c_frame : 0;
		out->instruction = user_word(frame + layout->frame_instruction, task, source);
		out->first_line = (__u32)user_word(code + layout->code_first_line, task, source);
		out->name = user_word(code + layout->code_name, task, source);
		out->file = user_word(code + layout->code_file, task, source);
		out->name_hash = hash_python_string(walk, out->name, (void *)(out + 1), source);
		out->file_hash = hash_python_string(walk, out->file, (void *)(out + 1), source);
	}
	if (layout->c_frame_previous && mark)
		walk->c_frame = user_word(walk->c_frame + layout->c_frame_previous, task, source);
	walk->frame = user_word(frame + layout->frame_previous, task, source);
	walk->count++;
	return false;
}
DEFINE_STEP(copy_frame, struct python_walk)

static __always_inline void send_python_frames(struct frames_order order,
					       const struct wire_python *layout,
					       enum stack_source source)
{
	struct task_struct *task = order.task;
	event_space space;
	LOOP_STATE(struct python_walk, walk);

	if (!walk)
		return;
	*walk = (struct python_walk){ task, *layout,
				      .thread_pointer = order.owner->thread_pointer };
	walk->interpreter = user_word(layout->interpreters, task, source);
	walk->thread_state = opaque(&walk->thread_state);
	repeat(MAX_PYTHON_THREADS, look_for_thread, walk, source);

	__u64 state = opaque(&walk->thread_state);

	if (!state || opaque(&walk->thread_pointer) != FOUND)
		return;
	walk->c_frame = user_word(state + layout->thread_c_frame, task, source);

	__u64 innermost = user_word(layout->thread_frame ? state + layout->thread_frame
							 : walk->c_frame + layout->c_frame_current,
				    task, source);

	walk->frame = innermost;
	repeat(WIRE_MAX_PYTHON_FRAMES, count_frame, walk, source);

	__u64 count = opaque(&walk->count);
	__u32 flags = opaque(&walk->frame) ? FRAMES_ARE_CUT : 0;

	walk->event = reserve_frames(&space, task, count * sizeof(struct wire_python_frame));
	walk->frame = innermost;
	walk->count = 0;
	repeat(WIRE_MAX_PYTHON_FRAMES, copy_frame, walk, source);
	submit_frames(walk->event, order, WIRE_PYTHON,
		      opaque(&walk->count) * sizeof(struct wire_python_frame), flags);
}
