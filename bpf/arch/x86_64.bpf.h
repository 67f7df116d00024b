#pragma once

#include "bpf/user_memory.bpf.h"

#define MAX_INSTRUCTION_BYTES 15
#define PUSHED_RETURN_BYTES   8

#define INSTRUCTION_POINTER(regs) FIELD(regs, ip)
#define STACK_POINTER(regs)       FIELD(regs, sp)
#define FRAME_POINTER(regs)       FIELD(regs, bp)
#define RUNTIME_REGISTER(regs)    FIELD(regs, r15)

/* Negative outside a system call. */
#define SYSCALL_NUMBER(regs) FIELD(regs, orig_ax)
/* The same, for the registers that a tracepoint is given, which every build can load from. */
#define HOOKED_SYSCALL_NUMBER(regs) ((regs)->orig_ax)
#define SYSCALL_ARG1(regs)          FIELD(regs, di)
#define SYSCALL_ARG2(regs)          FIELD(regs, si)
#define SYSCALL_ARG3(regs)          FIELD(regs, dx)
#define SYSCALL_ARG4(regs)          FIELD(regs, r10)
#define SYSCALL_ARG5(regs)          FIELD(regs, r8)

#define GO_SECOND_ARGUMENT(regs) ((regs)->bx)

#define THREAD_POINTER(task) FIELD(task, thread.fsbase)

static __always_inline bool is_user_address(__u64 address)
{
	return (__s64)address >= 0;
}

/* At the first instruction of a function of the current task. */
static __always_inline __u64 entry_return_address(const struct pt_regs *regs)
{
	return user_word(regs->sp, NULL, CURRENT_STACK);
}

static __always_inline void save_registers(__u64 *out, const struct pt_regs *regs)
{
#define SAVE(name) (*out++ = FIELD(regs, name))
	SAVE(ax), SAVE(dx), SAVE(cx), SAVE(bx), SAVE(si), SAVE(di), SAVE(bp), SAVE(sp);
	SAVE(r8), SAVE(r9), SAVE(r10), SAVE(r11), SAVE(r12), SAVE(r13), SAVE(r14), SAVE(r15);
	SAVE(ip);
#undef SAVE
}

/* The code segment follows ip; its type changed in Linux 6.9, when it became a union for FRED. */
static __always_inline bool is_64_bit(const struct pt_regs *regs)
{
	__u16 segment = 0;

	bpf_probe_read_kernel(&segment, sizeof(segment), (const void *)&regs->ip + sizeof(__u64));
	return segment == USER_CS_64;
}

/* The address may be any. */
static __always_inline bool is_in_read(const struct pt_regs *regs)
{
	return is_64_bit(regs) && BPF_CORE_READ(regs, orig_ax) == SYS_READ;
}
