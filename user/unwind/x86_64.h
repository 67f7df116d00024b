/* What the unwinder knows of x86-64. Registers go by their DWARF numbers. */
#pragma once

#include <stdint.h>

enum {
	REG_FRAME_POINTER = 6,
	REG_STACK_POINTER = 7,
	REG_RETURN_ADDRESS = 16, /* the instruction pointer */
	REG_COUNT = 17,
};

#define WORD_BYTES     UINT64_C(8)
#define RED_ZONE_BYTES 128

/* rbx, rbp and r12 to r15: a function that says nothing of them has left them alone. */
#define CALLEE_SAVED_REGS (1U << 3 | 1U << 6 | 0xfU << 12)

/* Start-up code may pop a few words, and in musl, which has no rules, makes a few small frames. */
#define ENTRY_ABOVE_BYTES 32
#define ENTRY_BELOW_BYTES 96
