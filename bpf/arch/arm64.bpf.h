#pragma once

#include "bpf/user_memory.bpf.h"

#define MAX_INSTRUCTION_BYTES 4
#define PUSHED_RETURN_BYTES   0

#define INSTRUCTION_POINTER(saved) FIELD(saved, pc)
#define STACK_POINTER(saved)       FIELD(saved, sp)
#define FRAME_POINTER(saved)       FIELD(saved, regs[29])
#define RUNTIME_REGISTER(saved)    FIELD(saved, regs[28])

/* Negative outside a system call. */
#define SYSCALL_NUMBER(saved) widened(FIELD(saved, syscallno))
/* The same, for the registers that a tracepoint is given, which every build can load from. */
#define HOOKED_SYSCALL_NUMBER(saved) ((__s64)(saved)->syscallno)
#define SYSCALL_ARG1(saved)          FIELD(saved, orig_x0)
#define SYSCALL_ARG2(saved)          FIELD(saved, regs[1])
#define SYSCALL_ARG3(saved)          FIELD(saved, regs[2])
#define SYSCALL_ARG4(saved)          FIELD(saved, regs[3])
#define SYSCALL_ARG5(saved)          FIELD(saved, regs[4])

#define GO_SECOND_ARGUMENT(saved) ((saved)->regs[1])

/* A program sets this by itself, and the kernel learns of it only at the thread's next switch. */
#define THREAD_POINTER(task) FIELD(task, thread.uw.tp_value)

/* Or the compiler would check only 32 bits of an index, and the verifier wants all. */
static __always_inline __s64 widened(__s64 number)
{
	barrier_var(number);
	return number;
}

static __always_inline bool is_user_address(__u64 address)
{
	return (__s64)address >= 0;
}

/* At the first instruction of a function of the current task, before it signs the address. */
static __always_inline __u64 entry_return_address(const struct pt_regs *saved)
{
	return saved->regs[30];
}

/* The kernel keeps them in the order of their DWARF numbers. */
static __always_inline void save_registers(__u64 *out, const struct pt_regs *saved)
{
	bpf_probe_read_kernel(out, WIRE_REGISTERS * sizeof(*out), saved);
}

static __always_inline bool is_64_bit(const struct pt_regs *saved)
{
	return !(BPF_CORE_READ(saved, pstate) & PSR_MODE32_BIT);
}

/* The address may be any. */
static __always_inline bool is_in_read(const struct pt_regs *saved)
{
	return BPF_CORE_READ(saved, syscallno) == SYS_READ &&
	       BPF_CORE_READ(saved, regs[8]) == SYS_READ;
}
