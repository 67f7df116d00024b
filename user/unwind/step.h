/* Ways out of a frame that has no rule, for a runtime's step. Each that fails changes nothing. */
#pragma once

#include "unwind/chain.h"

static inline uint64_t frame_pc(const struct generated_frame *frame)
{
	return frame->regs.values[REG_PC];
}

static inline uint64_t frame_sp(const struct generated_frame *frame)
{
	return frame->regs.values[REG_STACK_POINTER];
}

static inline uint64_t frame_fp(const struct generated_frame *frame)
{
	return frame->regs.values[REG_FRAME_POINTER];
}

/* A word of the copy of the stack, or 0. */
uint64_t frame_word(const struct generated_frame *frame, uint64_t address);

/* Finds the call before a return address; false if no code is there. */
bool frame_locate_call(const struct generated_frame *frame, uint64_t return_address,
		       struct code *call);

/* The stack pointer is no higher than the caller's, and where a call pushes, is just that. */
void frame_return_to(struct generated_frame *frame, uint64_t address, uint64_t least_sp);

/* For a function that has made no frame yet, or has none left. */
bool frame_leave_empty(struct generated_frame *frame);

/* By the caller's frame pointer and the return address, which lie at `record`. */
bool frame_leave_by_record(struct generated_frame *frame, uint64_t record);

typedef bool call_test(const struct code *call, const void *context);

/*
 * For generated code that native code calls, and whose frame has no more than `max_words`: by the
 * nearest return address that passes the test, and from which a rule leads on to further code.
 */
bool frame_leave_by_search(struct generated_frame *frame, uint64_t max_words, call_test *is_caller,
			   const void *context);
