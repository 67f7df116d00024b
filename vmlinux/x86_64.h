/* The kernel's types and numbers that are particular to x86-64. Only vmlinux.h includes it. */
#pragma once

#define USER_CS_64        0x33
#define SAMPLED_REGISTERS 21

/* KASAN doubles a kernel stack, and FRED pads it. */
#define MIN_KERNEL_STACK_BYTES (16 << 10)
#define MAX_KERNEL_STACK_BYTES (32 << 10)
#define MAX_STACK_PADDING      16

#define O_DIRECT 040000

#define SYS_READ      0
#define SYS_WRITE     1
#define SYS_MMAP      9
#define SYS_MUNMAP    11
#define SYS_READV     19
#define SYS_WRITEV    20
#define SYS_MREMAP    25
#define SYS_SENDFILE  40
#define SYS_CONNECT   42
#define SYS_SENDTO    44
#define SYS_RECVFROM  45
#define SYS_SENDMSG   46
#define SYS_RECVMSG   47
#define SYS_FUTEX     202
#define SYS_RESTART   219
#define SYS_RECVMMSG  299
#define SYS_SENDMMSG  307
#define SYS_PREADV2   327
#define SYS_URETPROBE 335

struct pt_regs {
	unsigned long r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
	unsigned long orig_ax, ip, sp;
};

struct thread_struct {
	unsigned long fsbase;
};
