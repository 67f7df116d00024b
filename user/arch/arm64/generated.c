/*
 * This is no disassembler. It knows the few instructions with which frames are made and left. A
 * small frame makes its room and then saves its record there. A large one pushes its record first.
 */
#include "arch/arm64/encoding.h"

#define GROW_STACK   PATTERN(0xff8003ff, 0xd10003ff) /* sub sp, sp, #bytes */
#define GROW_FAR     PATTERN(0xffe0ffff, 0xcb2063ff) /* sub sp, sp, xN */
#define SAVE_RECORD  PATTERN(0xffc07fff, 0xa9007bfd) /* stp x29, x30, [sp, #offset] */
#define PUSH_RECORD  EXACTLY(0xa9bf7bfd)
#define POP_RECORD   EXACTLY(0xa8c17bfd)
#define POINT_AT     PATTERN(0xffc003ff, 0x910003fd) /* add x29, sp, #offset */
#define PUSH_PAIR    PATTERN(0xffc003e0, 0xa98003e0) /* stp xN, xM, [sp, #-bytes]! */
#define POP_ONE_PAIR PATTERN(0xffff83e0, 0xa8c103e0) /* ldp xN, xM, [sp], #16 */
#define DROP_PAIR    EXACTLY(0x910043ff)             /* add sp, sp, #16 */
#define STACK_BANG   EXACTLY(0xf900013f)             /* str xzr, [x9] */
#define RETURN       EXACTLY(0xd65f03c0)
#define CALL_NEAR    PATTERN(0xfc000000, 0x94000000)
#define CALL_FAR     PATTERN(0xfffffc1f, 0xd63f0000)
#define ADD          PATTERN(0xffc00000, 0x91000000)
#define MOVE_ZEROING PATTERN(0xffe00000, 0xd2800000)
#define MOVE_KEEPING PATTERN(0xff800000, 0xf2800000)
#define LOAD_THREAD  PATTERN(0xffc003e0, 0xf9400380) /* ldr xN, [x28, #offset] */
#define LOAD_TARGET  EXACTLY(0x58000048)             /* ldr x8, . + 8 */
#define SET_SP       PATTERN(0xfffffc1f, 0x9100001f) /* mov sp, xN */

/* These leave the stack alone, and may come just before a return or a prologue. */
static const struct pattern checks[] = {
	{ 0xffc003ff, 0xf9400388 }, /* ldr x8, [x28, #offset] */
	{ 0xffffffff, 0xeb2863ff }, /* cmp sp, x8 */
	{ 0xff000010, 0x54000000 }, /* b.cond */
	{ 0x9f00001f, 0x90000008 }, /* adrp x8 */
	{ 0xffc003ff, 0xb940011f }, /* ldr wzr, [x8, #offset] */
	{ 0xff8003ff, 0xd10003e9 }, /* sub x9, sp, #bytes */
	{ 0xffffffff, 0xf900013f }, /* str xzr, [x9] */
	{ 0xfffff01f, 0xd503201f }, /* nop, and the other hints */
	{ 0xff80001f, 0xf280001f }, /* movk xzr, which holds data after a call */
};

static uint32_t before(struct code_window code, size_t at, size_t instructions)
{
	return instruction_at(code, at - instructions * INSTRUCTION_BYTES);
}

static size_t past_checks(struct code_window code, size_t at)
{
	for (size_t i = 0; i < ARRAY_SIZE(checks); i++)
		if (matches(instruction_at(code, at), checks[i]))
			return past_checks(code, at + INSTRUCTION_BYTES);
	return at;
}

static bool grows_stack(uint32_t instruction)
{
	return matches(instruction, GROW_STACK) || matches(instruction, GROW_FAR);
}

static enum frame_state state_in_prologue(struct code_window code, size_t prologue_bytes)
{
	for (size_t back = 1; back <= MIN(prologue_bytes, code.at) / INSTRUCTION_BYTES; back++) {
		if (grows_stack(before(code, code.at, back)))
			return FRAME_WHOLE;
		if (matches(before(code, code.at, back), PUSH_RECORD))
			return FRAME_ONLY_POINTER;
	}
	return FRAME_EMPTY;
}

enum frame_state arch_frame_state(struct code_window code, int64_t prologue_bytes)
{
	size_t at = past_checks(code, code.at);
	uint32_t next = instruction_at(code, at), last = before(code, at, 1);

	if (matches(next, RETURN) ||
	    (matches(next, GROW_STACK) &&
	     matches(instruction_at(code, at + INSTRUCTION_BYTES), SAVE_RECORD)) ||
	    (matches(next, PUSH_RECORD) && matches(last, STACK_BANG)))
		return FRAME_EMPTY;
	if (matches(next, SAVE_RECORD) && matches(last, GROW_STACK))
		return FRAME_UNSAVED;
	if (matches(next, POP_RECORD) ||
	    (matches(last, PUSH_RECORD) && matches(before(code, at, 2), STACK_BANG)))
		return FRAME_ONLY_POINTER;
	return prologue_bytes < 0 ? FRAME_WHOLE : state_in_prologue(code, (size_t)prologue_bytes);
}

uint64_t arch_call_target(struct code_window code, uint64_t address)
{
	uint32_t call = before(code, code.at, 1), last = before(code, code.at, 2),
		 second = before(code, code.at, 3), first = before(code, code.at, 4);

	if (matches(call, CALL_NEAR))
		return address + (signed_field(call, 0, 26) - 1) * INSTRUCTION_BYTES;
	if (matches(call, CALL_FAR) && matches(last, ADD) && matches(second, ADRP))
		return page_of(second, address - UINT64_C(3) * INSTRUCTION_BYTES) +
		       immediate_of(last);
	if (matches(call, CALL_FAR) && matches(last, MOVE_KEEPING) &&
	    matches(second, MOVE_KEEPING) && matches(first, MOVE_ZEROING))
		return unsigned_field(last, 5, 16) << 32 | unsigned_field(second, 5, 16) << 16 |
		       unsigned_field(first, 5, 16);
	return 0;
}

/* It loads the address that follows its jump. */
uint64_t arch_trampoline_target(struct code_window code)
{
	size_t at = code.at + (size_t)2 * INSTRUCTION_BYTES;

	if (!matches(instruction_at(code, code.at), LOAD_TARGET))
		return 0;
	return (uint64_t)instruction_at(code, at + INSTRUCTION_BYTES) << 32 |
	       instruction_at(code, at);
}

uint64_t arch_pushed_for_call(struct code_window code)
{
	uint32_t next = instruction_at(code, past_checks(code, code.at));

	return matches(before(code, code.at, 1), CALL_FAR) && !matches(next, POP_RECORD) &&
			       (matches(next, DROP_PAIR) || matches(next, POP_ONE_PAIR))
		       ? 2 * WORD_BYTES
		       : 0;
}

/* The instruction after that one saves the caller's stack pointer. */
size_t arch_frame_pointer_set_at(struct code_window code)
{
	for (size_t at = code.at; at < code.size; at += INSTRUCTION_BYTES)
		if (matches(instruction_at(code, at), POINT_AT) &&
		    immediate_of(instruction_at(code, at)))
			return at + (size_t)2 * INSTRUCTION_BYTES;
	return 0;
}

uint64_t arch_stack_switch_offset(struct code_window code)
{
	for (size_t at = code.at; at < code.size; at += INSTRUCTION_BYTES)
		if (matches(instruction_at(code, at), SET_SP) &&
		    matches(before(code, at, 1), LOAD_THREAD))
			return immediate_of(before(code, at, 1)) * WORD_BYTES;
	return 0;
}

/* All that was pushed just before, and then up to a few pairs. */
size_t arch_spilled_words(struct code_window code, uint64_t words[ARCH_MAX_SPILLS])
{
	uint64_t pushed = 0;
	size_t count = 0;

	for (size_t back = 1; back <= code.at / INSTRUCTION_BYTES && count < ARCH_MAX_SPILLS / 2;
	     back++) {
		uint32_t instruction = before(code, code.at, back);

		if (matches(instruction, GROW_STACK))
			words[count++] = pushed += immediate_of(instruction) / WORD_BYTES;
		else if (matches(instruction, PUSH_PAIR))
			words[count++] = pushed -= signed_field(instruction, 15, 7);
	}
	for (uint64_t pairs = 1; pairs <= ARCH_MAX_SPILLS / 2; pairs++)
		words[count++] = 2 * pairs;
	return count;
}

bool arch_flag_getter(struct code_window code, struct flag_path *path)
{
	const struct pattern load_pointer = PATTERN(0xffc00000, 0xf9400000),
			     load_any = PATTERN(0x3fc00000, 0x39400000),
			     extract = PATTERN(0x7f800000, 0x53000000); /* ubfx */

	for (size_t at = code.at; at < code.size; at += INSTRUCTION_BYTES) {
		uint32_t first = instruction_at(code, at),
			 second = instruction_at(code, at + INSTRUCTION_BYTES),
			 third = instruction_at(code, at + 2 * (size_t)INSTRUCTION_BYTES);

		if (!matches(first, load_pointer) || !matches(second, load_any) ||
		    !matches(third, extract))
			continue;
		path->pointer_at = immediate_of(first) * WORD_BYTES;
		path->bit = (immediate_of(second) << unsigned_field(second, 30, 2)) * CHAR_BIT +
			    unsigned_field(third, 16, 6);
		return true;
	}
	return false;
}
