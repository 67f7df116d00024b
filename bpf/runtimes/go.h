/* What crosses between BPF and user space about Go. */
#pragma once

#include "bpf/wire.h"

/* In the runtime's structs g and m, which are a goroutine and a thread. */
#define G_STACK_LOW  0
#define G_STACK_HIGH 8
#define G_M          48
#define M_G0         0

struct wire_go {
	__s32 thread_slot; /* from the thread pointer to the current g */
	__u32 has_cgo;
};

/* Follows a struct wire_frames, if the thread has a goroutine. */
struct wire_goroutine {
	__u64 low, high;                   /* its stack */
	__u64 sp, pc, link, frame_pointer; /* as it last left that stack */
	__u64 system_sp;                   /* where the thread's own stack, g0's, is entered */
};
