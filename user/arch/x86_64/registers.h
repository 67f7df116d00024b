/* The registers and conventions of x86-64. Registers go by their DWARF numbers. */
#pragma once

#include <elf.h>
#include <stdint.h>

#define ARCH_ELF_MACHINE      EM_X86_64
#define ARCH_JUMP_SLOT        R_X86_64_JUMP_SLOT
#define ARCH_GLOB_DAT         R_X86_64_GLOB_DAT
#define ARCH_TRIPLET          "x86_64-linux-gnu"
#define ARCH_PLT_HEADER_BYTES 0 /* it is as long as a stub, and leads to no function */
#define ARCH_MAX_PRECISION    3
#define ARCH_COUNTERS_USE_NMI 1
#define ARCH_BREAKPOINT       "\xcc" /* what a uprobe puts in place of an instruction's first byte */

enum {
	REG_EXCEPTION = 0, /* with the next, what a landing pad is given */
	REG_SELECTOR = 1,
	REG_FRAME_POINTER = 6,
	REG_STACK_POINTER = 7,
	REG_PC = 16,
	REG_LINK = REG_PC, /* there is none: a call pushes its return address */
	REG_COUNT = 17,
	GCC_FRAME_REGISTERS = 17, /* how many GCC's own unwinder keeps track of */
};

/* HotSpot's interpreter, as it calls, runs and leaves a method. */
enum {
	REG_JVM_RETURN = 0, /* the return address, while a frame is being made */
	REG_JVM_METHOD = 3, /* the method that is being called */
	REG_JVM_BYTECODE = 13,
	REG_JVM_LEAVING_SP = 3, /* these two once the frame is gone */
	REG_JVM_LEAVING_RETURN = 13,
	JVM_LOCALS_SLOT = 7, /* words below its frame pointer, since Java 9 */
};

/* V8's interpreter. */
enum {
	REG_V8_BYTECODE_OFFSET = 9,
	REG_V8_BYTECODE_ARRAY = 12,
};

/* The stack pointer of the caller of the method that is being called. */
#define REG_JVM_CALLER_SP(version) 13U

#define WORD_BYTES           UINT64_C(8)
#define LINK_BYTES           (2 * WORD_BYTES) /* a saved frame pointer, and the return address above it */
#define RED_ZONE_BYTES       128
#define TLS_IS_ABOVE_POINTER 0

/* Start-up code may pop a few words, and in musl, which has no rules, makes a few small frames. */
#define ENTRY_ABOVE_BYTES 32
#define ENTRY_BELOW_BYTES 96

/* The C library has a rule for a signal's frame, so none is needed to know one by. */
#define SIGNAL_REGISTERS_AT 0
#define SIGNAL_MARK_AT      0
#define SIGNAL_MARK         0
/* Go has no such rule. These are above the stack pointer, as its handler has returned. */
#define SIGNAL_FRAME_POINTER_AT 120
#define SIGNAL_STACK_POINTER_AT 160
#define SIGNAL_PC_AT            168

/* Return addresses are not signed. */
static inline uint64_t arch_code_address(uint64_t address)
{
	return address;
}
