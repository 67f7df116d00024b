/* The kernel's types and numbers that are particular to arm64. Only vmlinux.h includes it. */
#pragma once

#define PSR_MODE32_BIT    0x10
#define SAMPLED_REGISTERS 34

/* KASAN doubles a kernel stack, and it has at least one page. */
#define MIN_KERNEL_STACK_BYTES (16 << 10)
#define MAX_KERNEL_STACK_BYTES (64 << 10)
#define MAX_STACK_PADDING      16

#define O_DIRECT 0200000

#define SYS_READ      63
#define SYS_WRITE     64
#define SYS_READV     65
#define SYS_WRITEV    66
#define SYS_SENDFILE  71
#define SYS_FUTEX     98
#define SYS_RESTART   128
#define SYS_CONNECT   203
#define SYS_SENDTO    206
#define SYS_RECVFROM  207
#define SYS_SENDMSG   211
#define SYS_RECVMSG   212
#define SYS_MUNMAP    215
#define SYS_MREMAP    216
#define SYS_MMAP      222
#define SYS_RECVMMSG  243
#define SYS_SENDMMSG  269
#define SYS_PREADV2   286
#define SYS_URETPROBE 335 /* it is reserved, and not used */

struct user_pt_regs {
	__u64 regs[31];
	__u64 sp, pc, pstate;
};

struct pt_regs {
	__u64 regs[31];
	__u64 sp, pc, pstate;
	__u64 orig_x0;
	__s32 syscallno;
};

struct thread_struct {
	struct {
		unsigned long tp_value;
	} uw;
};
