/*
 * Reading the machine code that a just-in-time compiler has made, which has no call-frame
 * information. Each function takes bytes of code, and an offset in them where an instruction
 * begins.
 */
#pragma once

#include "arch/arch.h"

/* How many bytes on either side of the offset are worth giving. */
#define ARCH_CODE_REACH 128

struct code_window {
	const uint8_t *bytes;
	size_t size, at;
};

/* How much of its frame a function has. */
enum frame_state {
	FRAME_WHOLE,
	FRAME_UNSAVED,      /* it has the room, but the caller's frame pointer is not yet in it */
	FRAME_ONLY_POINTER, /* the caller's frame pointer, and then the return address */
	FRAME_EMPTY,        /* at most the return address */
};

/* `prologue_bytes` is how far into its prologue the function is, or -1 if it is beyond that. */
enum frame_state arch_frame_state(struct code_window code, int64_t prologue_bytes);

/* Where the call goes that returns to `address`, which is at the offset; 0 if that is unknown. */
uint64_t arch_call_target(struct code_window code, uint64_t address);

/* If the code only jumps on to a place that a call could not reach, that place; else 0. */
uint64_t arch_trampoline_target(struct code_window code);

/* How many bytes beyond its frame the code pushes for the one call that returns to the offset. */
uint64_t arch_pushed_for_call(struct code_window code);

/* Where the frame pointer has first been set up in a function that begins at the offset, or 0. */
size_t arch_frame_pointer_set_at(struct code_window code);

/* If the code takes its stack pointer from the JVM's current thread, the offset there; else 0. */
uint64_t arch_stack_switch_offset(struct code_window code);

/* A flag that a function reads through a pointer: `return object->pointer->flag`. */
struct flag_path {
	uint64_t pointer_at, bit; /* the second counts from where the pointer leads */
};

/* For a function that begins at the offset, and does little else. Fails if it does not do that. */
bool arch_flag_getter(struct code_window code, struct flag_path *path);

/*
 * How many words may lie on the stack beyond a function's frame, because it has saved registers for
 * a call. Gives the likeliest first, and returns how many it gave.
 */
#define ARCH_MAX_SPILLS 8
size_t arch_spilled_words(struct code_window code, uint64_t words[ARCH_MAX_SPILLS]);
