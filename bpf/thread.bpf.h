/* What is kept with each thread that is followed. */
#pragma once

#include "bpf/compat/build.bpf.h"

#define KEPT_REQUESTS 4

enum phase {
	PHASE_UNKNOWN, /* the thread has just come into the recording */
	PHASE_ON_CPU,
	PHASE_OFF_CPU,
	PHASE_ABSENT, /* it is not, or no longer, in the recording */
	PHASE_DEAD,
};

struct thread {
	__u32 tgid, tid;
	__u64 serial;
	__u64 stack_base;         /* its first stack pointer, if it was born while we watched */
	__u64 cgroups_seen;       /* the set of cgroups that in_scope was worked out for */
	__u64 old_thread_pointer; /* what the kernel had at its exec */
	bool in_scope;

	bool is_reclaiming;
	__u8 state; /* what it last blocked on */
	__u8 shift;
	__u32 phase;
	__u32 version; /* odd while the scheduler's hook is changing what follows */
	__u32 queue_cpu;
	__u64 entered_ns, since_ns;
	__u64 runtime_ns; /* the scheduler's count of its CPU time when it left the CPU */
	__u64 woken_ns;   /* 0 while it is blocked */
	__u64 blamed_ns;  /* its time on the run queue has been charged up to here */
	__u64 episode, stack_episode;
	bool stack_has_runtime; /* that stack was taken with the runtime known */
	__u64 cfs_rq, throttled_mark_ns;
	__u64 kernel_lock; /* that it is waiting for */
	__u64 user_lock;   /* likewise, if its episode is lock_episode */
	__u64 lock_episode;
	__u32 lock_flags;
	__u32 lock_queue;    /* the slot of the queue that it is in, plus one; or 0 */
	__u64 claimed_queue; /* likewise, of the GIL that it has just timed out on */
	__u64 claimed_ns;    /* when it ran after that timeout, put off by its time off the CPU */
	__u64 asked_sockets[KEPT_REQUESTS]; /* on which it has sent, and not read since */
	__u64 served_socket;                /* from which it last read a client's request */
	__u64 replying_socket;              /* and from which it last read a reply */
	struct budget wait_budget, event_budget;
	__u64 unsampled_events;
	__u64 state_ns[WIRE_STATES];
	__u64 roused_ns;  /* when its last wait for a socket or an event ended */
	__u64 read_bytes; /* the kernel's count, as far as it has been taken for work */
	__u64 probed_address, probed_ns; /* of its last hit of a uprobe */

	/* The resident pages that it saw, shared and on its CPU, when it last added them all up. */
	struct pages_seen {
		__s32 shared, on_cpu;
	} pages_seen[WIRE_MEMORY_KINDS];

	__s64 copied_pages; /* on a write, since its last stack for that */

	/* In a process's first thread: the counts from which growth is measured. */
	__s64 resident_pages[WIRE_MEMORY_KINDS];
	struct budget growth_budget;

	/* Only the legacy build uses the rest. */
	__u64 lock;                    /* for replace_if */
	__u64 listing, listed_episode; /* the recorder is copying its stack; or 0 */
};
