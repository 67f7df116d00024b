/*
 * JavaScript's frames are on the native stack, but the closure in each moves whenever garbage is
 * collected. So each is followed here to its function. Native code in between may keep no frame
 * pointer, so the frames are found by their looks.
 */
#pragma once

#include "bpf/runtimes/frames.bpf.h"

#define V8_WINDOW_WORDS    32
#define V8_MIN_FRAME_BYTES 48
#define V8_MAX_FRAME_BITS  20
#define MAX_V8_TURNS       8192

/* Below a frame pointer are the closure and its context. */
#define V8_BELOW_WORDS 2

struct v8_walk {
	struct task_struct *task;
	struct wire_v8 layout;
	event_ref event;
	__u64 window, end;
	__u64 candidates; /* a bit for each word of the window before this one */
	__u64 shared_map, script_map;
	__u64 script, script_id; /* of the last frame */
	__u64 count, room;
};

/* There is no branch in the loop, so the verifier has one path through it. */
static __always_inline void scan_window(struct v8_walk *walk, __u64 *words,
					enum stack_source source)
{
	const __u64 most = (V8_BELOW_WORDS + V8_WINDOW_WORDS) * sizeof(__u64);
	__u64 start = walk->window - V8_BELOW_WORDS * sizeof(__u64), size = walk->end - start,
	      found = 0;

	if (size > most)
		size = most;
	barrier_var(size);
	if (size <= most && !read_user(words, size, start, walk->task, source)) {
		for (__u64 i = 0; i < V8_WINDOW_WORDS; i++) {
			__u64 distance =
				words[i + V8_BELOW_WORDS] - walk->window - (i + 1) * sizeof(__u64);
			__u64 far = distance >> V8_MAX_FRAME_BITS;

			barrier_var(far);
			found |= ((far - 1) >> 63 & words[i] & words[i + 1]) << i;
		}
	}
	walk->candidates = found;
	walk->window += V8_WINDOW_WORDS * sizeof(__u64);
}

/* All objects of these types have one map, which is remembered. */
static __always_inline bool has_v8_type(const struct v8_walk *walk, __u64 object, __u16 type,
					__u64 *known_map, enum stack_source source)
{
	__u64 map = user_word(object - V8_TAG, walk->task, source);

	if (!(object & map & V8_TAG) ||
	    (map != *known_map &&
	     (__u16)user_word(map - V8_TAG + V8_MAP_TYPE, walk->task, source) != type))
		return false;
	*known_map = map;
	return true;
}

/* 0 for a builtin. */
static __always_inline __u32 v8_script_id(struct v8_walk *walk, __u64 script,
					  enum stack_source source)
{
	if (!has_v8_type(walk, script, walk->layout.script_type, &walk->script_map, source)) {
		script = user_word(script - V8_TAG + V8_DEBUG_INFO_SCRIPT, walk->task, source);
		if (!has_v8_type(walk, script, walk->layout.script_type, &walk->script_map, source))
			return 0;
	}
	return user_word(script - V8_TAG + V8_SCRIPT_ID, walk->task, source) >> 32;
}

static __always_inline void copy_v8_frame(struct v8_walk *walk, struct wire_v8_frame *out,
					  enum stack_source source)
{
	const struct wire_v8 *layout = &walk->layout;
	struct task_struct *task = walk->task;
	__u64 closure =
		user_word(out->frame_pointer - V8_BELOW_WORDS * sizeof(__u64), task, source);

	out->shared = user_word(closure - V8_TAG + layout->function_shared, task, source);
	if (!has_v8_type(walk, out->shared, layout->shared_type, &walk->shared_map, source))
		return;

	__u64 script = user_word(out->shared - V8_TAG + layout->shared_script, task, source);

	/* A caller is mostly in the script of its callee. */
	if (script != walk->script)
		walk->script_id = v8_script_id(walk, script, source);
	walk->script = script;
	out->script_id = walk->script_id;
	out->literal_id = user_word(out->shared - V8_TAG + layout->shared_literal, task, source);
	walk->count++;
}

static __always_inline bool find_v8_frame(struct v8_walk *walk, enum stack_source source)
{
	struct wire_v8_frame *out =
		frame_bytes(walk->event, walk->count * sizeof(*out), SCRATCH_BYTES);
	__u64 candidates = walk->candidates;

	if (!out || walk->count >= walk->room || (!candidates && walk->window >= walk->end))
		return true;
	if (!candidates) {
		scan_window(walk, (__u64 *)out, source);
		return false;
	}

	__u64 lower = ~candidates & (candidates - 1);

	barrier_var(lower); /* or clang counts trailing zeros, which it cannot do for BPF */

	__u64 index = __builtin_popcountll(lower);

	walk->candidates = candidates & (candidates - 1);
	out->frame_pointer = walk->window - (V8_WINDOW_WORDS - index) * sizeof(__u64);
	copy_v8_frame(walk, out, source);
	return false;
}
DEFINE_STEP(find_v8_frame, struct v8_walk)

static __always_inline void send_v8_frames(struct frames_order order, const struct wire_v8 *layout,
					   __u64 stack_end, enum stack_source source)
{
	event_space space;
	LOOP_STATE(struct v8_walk, walk);

	if (!walk)
		return;
	*walk = (struct v8_walk){ order.task, *layout, .window = order.owner->sp & -sizeof(__u64),
				  .end = stack_end };
	if (walk->window >= stack_end)
		return;
	walk->room = (stack_end - walk->window) / V8_MIN_FRAME_BYTES;
	if (walk->room > WIRE_MAX_V8_FRAMES)
		walk->room = WIRE_MAX_V8_FRAMES;
	walk->event = reserve_frames(&space, order.task, walk->room * sizeof(struct wire_v8_frame));
	walk->candidates = walk->count = opaque(&walk->count);
	walk->shared_map = walk->script_map = opaque(&walk->count);
	walk->script = walk->script_id = opaque(&walk->count);
	repeat(MAX_V8_TURNS, find_v8_frame, walk, source);
	submit_frames(walk->event, order, WIRE_V8,
		      opaque(&walk->count) * sizeof(struct wire_v8_frame), 0);
}
