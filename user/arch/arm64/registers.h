/* The registers and conventions of arm64. Registers go by their DWARF numbers. */
#pragma once

#include <elf.h>
#include <stdint.h>

#define ARCH_ELF_MACHINE      EM_AARCH64
#define ARCH_JUMP_SLOT        R_AARCH64_JUMP_SLOT
#define ARCH_GLOB_DAT         R_AARCH64_GLOB_DAT
#define ARCH_PLT_HEADER_BYTES 32
#define ARCH_TRIPLET          "aarch64-linux-gnu"
#define ARCH_BREAKPOINT       "\xa0\x00\x20\xd4" /* what a uprobe puts in place of an instruction */
#define ARCH_COUNTERS_USE_NMI 0 /* unless it was booted with irqchip.gicv3_pseudo_nmi */
#define ARCH_MAX_PRECISION    0 /* the kernel takes a request for more, and ignores it */

enum {
	REG_EXCEPTION = 0, /* with the next, what a landing pad is given */
	REG_SELECTOR = 1,
	REG_FRAME_POINTER = 29,
	REG_LINK = 30, /* a call leaves its return address here */
	REG_STACK_POINTER = 31,
	REG_PC = 32,
	REG_COUNT = 33,
	GCC_FRAME_REGISTERS = 97, /* how many GCC's own unwinder keeps track of */
};

/* HotSpot's interpreter, as it calls, runs and leaves a method. */
enum {
	REG_JVM_RETURN = REG_LINK, /* the return address, while a frame is being made */
	REG_JVM_METHOD = 12,       /* the method that is being called */
	REG_JVM_BYTECODE = 22,
	REG_JVM_LEAVING_SP = 20, /* these two once the frame is gone */
	REG_JVM_LEAVING_RETURN = REG_LINK,
	JVM_LOCALS_SLOT = 8, /* words below its frame pointer, since Java 9 */
};

/* V8's interpreter. */
enum {
	REG_V8_BYTECODE_OFFSET = 19,
	REG_V8_BYTECODE_ARRAY = 20,
};

/* The stack pointer of the caller of the method that is being called. */
#define REG_JVM_CALLER_SP(version) ((version) < 20 ? 13U : 19U)

#define WORD_BYTES           UINT64_C(8)
#define LINK_BYTES           (2 * WORD_BYTES) /* a saved frame pointer, and the return address above it */
#define RED_ZONE_BYTES       16
#define TLS_IS_ABOVE_POINTER 1

/* Start-up code may pop a few words, and in musl, which has no rules, makes a few small frames. */
#define ENTRY_ABOVE_BYTES 32
#define ENTRY_BELOW_BYTES 96

/* No rule describes a signal's frame. It has every register in order, and after those a mark. */
#define SIGNAL_REGISTERS_AT     312
#define SIGNAL_MARK_AT          592
#define SIGNAL_MARK             UINT64_C(0x21046508001)
#define SIGNAL_FRAME_POINTER_AT (SIGNAL_REGISTERS_AT + REG_FRAME_POINTER * WORD_BYTES)
#define SIGNAL_STACK_POINTER_AT (SIGNAL_REGISTERS_AT + REG_STACK_POINTER * WORD_BYTES)
#define SIGNAL_PC_AT            (SIGNAL_REGISTERS_AT + REG_PC * WORD_BYTES)

/* Takes the signature off a return address. The instruction does nothing on a CPU that signs none.
 */
static inline uint64_t arch_code_address(uint64_t address)
{
	register uint64_t link __asm__("x30") = address;

	__asm__("hint #7" : "+r"(link)); /* xpaclri */
	return link;
}
