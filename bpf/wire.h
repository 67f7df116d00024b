/* All that crosses between the BPF programs and user space. None of it is stored as it is. */
#pragma once

#include <linux/types.h>

#define WIRE_NAME_BYTES        16
#define WIRE_REGISTERS         17
#define WIRE_MAX_KERNEL_FRAMES 127
/* The stated 256 KiB, and room for the red zone and a signal frame. */
#define WIRE_MAX_STACK_BYTES ((256 + 16) * 1024)

enum wire_scope {
	SCOPE_PROCESSES, /* those in the map `chosen`, and their children */
	SCOPE_COMMAND,   /* the same, from its next exec on */
	SCOPE_CGROUP,
	SCOPE_MACHINE,
};

/* Fixed before the programs are loaded. */
struct wire_settings {
	__u32 scope;
	__u32 cgroup_hierarchy; /* 0 for cgroup v2 */
	__u64 cgroup_id;
	__u64 wakeup_bytes; /* the recorder is woken early when the ring holds this much */
};

struct wire_losses {
	__u64 samples; /* the ring was full */
	__u64 threads; /* the kernel had no memory to follow them */
};

/* The IDs are those of the recorder's PID namespace. */
struct wire_thread {
	__u32 tgid, tid;
	__u64 birth_ns;
	char process_name[WIRE_NAME_BYTES];
	char name[WIRE_NAME_BYTES];
};

enum wire_stack_flags {
	STACK_HAS_USER = 1 << 0, /* not so in a kernel thread, or late in exec or exit */
	STACK_32_BIT = 1 << 1,
	STACK_CAPPED = 1 << 2,
	STACK_HAS_HOLES = 1 << 3,
};

/* It ends its event, and is followed by the bytes of each part and then the kernel's frames. */
struct wire_stack {
	__u64 registers[WIRE_REGISTERS]; /* by DWARF number */
	__u64 base;
	__u64 part_address[2];
	__u32 part_bytes[2];
	__u32 kernel_frames;
	__u32 flags;
};

enum wire_type {
	WIRE_SAMPLE = 1,
};

/* The start of every event in the ring. */
struct wire_header {
	__u32 type;
	__u32 cpu;
	__u64 time_ns;
	struct wire_thread thread;
};

struct wire_sample {
	struct wire_header header;
	struct wire_stack stack;
};
