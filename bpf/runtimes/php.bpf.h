/*
 * PHP's frames live on the heap and change at once. Without opcache its names go too, at the end of
 * each request, so they are copied with the frames.
 */
#pragma once

#include "bpf/runtimes/frames.bpf.h"

/* In a zend_execute_data, which is a frame. */
#define PHP_FRAME_INSTRUCTION 0
#define PHP_FRAME_FUNCTION    24
#define PHP_FRAME_THIS        32
#define PHP_FRAME_CALL_INFO   40
#define PHP_FRAME_PREVIOUS    48
#define PHP_CALL_TOP          (1 << 17)

#define PHP_GENERATOR_FRAME    56
#define PHP_GENERATOR_DELEGATE 152 /* the one that it yields from */
#define PHP_GENERATOR_STAND_IN 184 /* a frame with no function */

#define PHP_INTERNAL_FUNCTION 1 /* a function's first byte */
#define PHP_NAME_AT           8 /* in a function, and in a class */
#define PHP_FUNCTION_CLASS    16
#define PHP_INSTRUCTION_BYTES 32
#define PHP_INSTRUCTION_LINE  24

struct php_walk {
	struct task_struct *task;
	struct wire_php layout;
	event_ref event;
	__u64 frame;
	__u64 generator;   /* the next of those that the last frame stood in for, or 0 */
	__u64 instruction; /* the innermost function's, which it keeps in a register */
	__u64 size_bytes;
};

static __always_inline bool is_internal(const struct php_walk *walk, __u64 function,
					enum stack_source source)
{
	return (__u8)user_word(function, walk->task, source) == PHP_INTERNAL_FUNCTION;
}

static __always_inline __u64 php_class_name(const struct php_walk *walk, __u64 function,
					    enum stack_source source)
{
	__u64 class = user_word(function + PHP_FUNCTION_CLASS, walk->task, source);

	return class ? user_word(class + PHP_NAME_AT, walk->task, source) : 0;
}

static __always_inline __u64 php_length(const struct php_walk *walk, __u64 string,
					enum stack_source source)
{
	return string ? user_word(string + PHP_STRING_LENGTH, walk->task, source) : 0;
}

static __always_inline __u64 php_kept(__u64 length)
{
	return length < WIRE_MAX_PHP_TEXT_BYTES ? length : WIRE_MAX_PHP_TEXT_BYTES;
}

/*
 * Returns the next frame, or 0 if this turn has none. One with no function stands in for the
 * generators that yield from the running one. They can be found only from the outermost inwards.
 */
static __always_inline __u64 next_php_frame(struct php_walk *walk, enum stack_source source)
{
	struct task_struct *task = walk->task;
	__u64 frame = walk->frame, generator = walk->generator;

	if (generator) {
		walk->generator = user_word(generator + PHP_GENERATOR_DELEGATE, task, source);
		return walk->generator ? user_word(generator + PHP_GENERATOR_FRAME, task, source)
				       : 0;
	}
	walk->frame = user_word(frame + PHP_FRAME_PREVIOUS, task, source);
	if (user_word(frame + PHP_FRAME_FUNCTION, task, source))
		return frame;
	if (user_word(frame + PHP_FRAME_THIS, task, source) == frame - PHP_GENERATOR_STAND_IN)
		walk->generator = frame - PHP_GENERATOR_STAND_IN;
	return 0;
}

static __always_inline bool is_php_walk_over(const struct php_walk *walk)
{
	return !(walk->frame | walk->generator) || walk->size_bytes > WIRE_MAX_PHP_BYTES;
}

static __always_inline void measure_php_text(struct php_walk *walk, __u64 string,
					     enum stack_source source)
{
	walk->size_bytes += php_padded(php_kept(php_length(walk, string, source)));
}

static __always_inline bool measure_php_frame(struct php_walk *walk, enum stack_source source)
{
	struct task_struct *task = walk->task;

	if (is_php_walk_over(walk))
		return true;

	__u64 frame = next_php_frame(walk, source);

	if (!frame)
		return false;

	__u64 function = user_word(frame + PHP_FRAME_FUNCTION, task, source);

	walk->size_bytes += sizeof(struct wire_php_frame);
	measure_php_text(walk, user_word(function + PHP_NAME_AT, task, source), source);
	measure_php_text(walk, php_class_name(walk, function, source), source);
	if (!is_internal(walk, function, source))
		measure_php_text(walk, user_word(function + walk->layout.file, task, source),
				 source);
	return false;
}
DEFINE_STEP(measure_php_frame, struct php_walk)

/* Returns how many bytes it has added. */
static __always_inline __u16 copy_php_text(struct php_walk *walk, __u64 string,
					   enum stack_source source)
{
	__u64 length = php_length(walk, string, source), size = php_kept(length);
	void *out = frame_bytes(walk->event, walk->size_bytes, WIRE_MAX_PHP_TEXT_BYTES);

	barrier_var(size);
	if (!out || size > WIRE_MAX_PHP_TEXT_BYTES ||
	    read_user(out, size, string + PHP_STRING_DATA + length - size, walk->task, source))
		return 0;
	walk->size_bytes += php_padded(size);
	return size;
}

static __always_inline __u32 php_line(struct php_walk *walk, __u64 frame, __u64 function,
				      enum stack_source source)
{
	struct task_struct *task = walk->task;
	__u64 first = user_word(function + walk->layout.instructions, task, source);
	__u64 size = (__u32)user_word(function + walk->layout.instruction_count, task, source) *
		     (__u64)PHP_INSTRUCTION_BYTES;
	__u64 offset = walk->instruction - first;

	walk->instruction = 0;
	if (offset >= size || offset % PHP_INSTRUCTION_BYTES)
		offset = user_word(frame + PHP_FRAME_INSTRUCTION, task, source) - first;
	return offset < size ? user_word(first + offset + PHP_INSTRUCTION_LINE, task, source) : 0;
}

static __always_inline bool copy_php_frame(struct php_walk *walk, enum stack_source source)
{
	struct task_struct *task = walk->task;
	struct wire_php_frame *out = frame_bytes(walk->event, walk->size_bytes, sizeof(*out));

	if (!out || is_php_walk_over(walk))
		return true;

	__u64 frame = next_php_frame(walk, source);

	if (!frame)
		return false;

	__u64 function = user_word(frame + PHP_FRAME_FUNCTION, task, source);

	*out = (struct wire_php_frame){};
	out->strings[PHP_NAME] = user_word(function + PHP_NAME_AT, task, source);
	out->strings[PHP_CLASS] = php_class_name(walk, function, source);
	if (is_internal(walk, function, source)) {
		out->flags = PHP_IS_INTERNAL;
		out->handler = user_word(function + walk->layout.handler, task, source);
	} else {
		if (walk->generator)
			out->flags = PHP_IS_DELEGATING;
		else if (user_word(frame + PHP_FRAME_CALL_INFO, task, source) & PHP_CALL_TOP)
			out->flags = PHP_IS_ENTRY;
		out->strings[PHP_FILE] = user_word(function + walk->layout.file, task, source);
		out->first_line = user_word(function + walk->layout.first_line, task, source);
		out->line = php_line(walk, frame, function, source);
	}
	walk->size_bytes += sizeof(*out);
	for (int text = 0; text < PHP_TEXTS; text++)
		out->sizes[text] = copy_php_text(walk, out->strings[text], source);
	return false;
}
DEFINE_STEP(copy_php_frame, struct php_walk)

static __always_inline void send_php_frames(struct frames_order order,
					    const struct wire_php *layout, enum stack_source source)
{
	event_space space;
	LOOP_STATE(struct php_walk, walk);

	if (!walk)
		return;
	*walk = (struct php_walk){ order.task, *layout,
				   .instruction = order.owner->runtime_register };
	walk->frame = user_word(layout->current_frame, order.task, source);
	walk->size_bytes = walk->generator = opaque(&walk->size_bytes);
	repeat(WIRE_MAX_PHP_FRAMES, measure_php_frame, walk, source);
	walk->event = reserve_frames(&space, order.task, opaque(&walk->size_bytes));
	walk->frame = user_word(layout->current_frame, order.task, source);
	walk->size_bytes = 0;
	walk->size_bytes = walk->generator = opaque(&walk->size_bytes);
	repeat(WIRE_MAX_PHP_FRAMES, copy_php_frame, walk, source);
	submit_frames(walk->event, order, WIRE_PHP, opaque(&walk->size_bytes),
		      opaque(&walk->frame) ? FRAMES_ARE_CUT : 0);
}
