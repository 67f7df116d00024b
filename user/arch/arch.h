/* What is particular to one kind of CPU. Its folder here defines each of these. */
#pragma once

#include "base/util.h"
#include "bpf/wire.h"

#if defined(__x86_64__)
#include "arch/x86_64/registers.h"
#elif defined(__aarch64__)
#include "arch/arm64/registers.h"
#else
#error "ebprof does not know this CPU"
#endif

_Static_assert(WIRE_REGISTERS == REG_COUNT, "registers cross by their DWARF numbers");

#define HAS_LINK_REGISTER (REG_LINK != REG_PC)

/* Whether the registers of a frame that returns to no call are as makecontext set them up. */
bool arch_begins_context(const uint64_t registers[REG_COUNT]);

/* The registers of a perf sample, in the order in which the kernel sends them. */
struct perf_register {
	uint8_t perf_number, dwarf_number;
};

struct perf_register arch_perf_register(size_t index);

/* Says for each system call what a thread that blocks in it is waiting for. */
void arch_syscall_waits(uint8_t table[WIRE_SYSCALLS]);

/* Whether a kernel function of that name is where a stack begins, or takes a probe's trap. */
bool arch_is_kernel_entry(const char *name);
bool arch_is_probe_trap(const char *name);

/* Its name, "none", or NULL if the CPU does not say. The caller frees it. */
char *arch_hypervisor(void);

/*
 * Takes the offset and size of a function in the file, and returns where a probe must go to be hit
 * once for each call. If there is no such place it returns 0, and *obstacle completes "it ...".
 */
uint64_t arch_probe_offset(int fd, uint64_t offset, uint64_t size_bytes, const char **obstacle);

/* What a probe must still be able to read. */
enum probe_need {
	NEEDS_FIRST_ARGUMENT, /* which may have been moved to another register */
	NEEDS_ARGUMENTS,      /* the first three */
	NEEDS_RESULT,         /* of the call that ends where the code begins */
};

struct probe_place {
	uint64_t offset;     /* in the file; 0 if no probe is safe there */
	unsigned first_word; /* where the kernel saves the first argument's register, in words */
};

/*
 * Where a hit costs least, at or just after an instruction: the kernel emulates some, and steps
 * over the others at several times the cost. The stack pointer is the same there.
 */
struct probe_place arch_cheap_probe(int fd, uint64_t offset, enum probe_need need);

/* Whether the function at that offset only jumps to another. */
bool arch_is_thunk(int fd, uint64_t offset);

/* These do nothing. The kernel must step over the first instruction of one, and emulates the
 * other's.
 */
void arch_probe_specimen(void);
void arch_emulated_specimen(void);

/* How long each stub is in a section of the PLT, past any header of its own, given the size that
 * its header states. */
size_t arch_stub_bytes(const uint8_t *section, size_t size, uint64_t stated_bytes);

/* If the code at that address begins with a jump through a slot of the GOT, that slot; else 0. */
uint64_t arch_stub_slot(const uint8_t *code, size_t size, uint64_t address);

/* The loops of the probes. They are in assembly, so that every compiler gives the same. */
uint64_t arch_multiply_integers(uint64_t value, uint64_t steps);
void arch_multiply_reals(uint64_t steps);
/* Follows that many links from an index of `memory`, and returns the last. */
uint64_t arch_chase_pointers(const uint64_t *memory, uint64_t index, uint64_t loads);
/* Adds a word from each of that many cache lines to `sum`. */
uint64_t arch_stream_memory(const void *memory, uint64_t lines, uint64_t sum);
