/* What crosses between BPF and user space about the heap. docs/heap.md explains the method. */
#pragma once

#include "bpf/wire.h"

#define WIRE_MAX_HEAPS        256
#define WIRE_MAX_HEAP_THREADS 16384
#define WIRE_MAX_BLOCKS       16384
#define WIRE_RECENT_BLOCKS    64

/* Whose block it is, which says how to tell that it has been freed. */
enum wire_allocator {
	ALLOCATOR_UNKNOWN,
	ALLOCATOR_GLIBC,
	ALLOCATOR_JEMALLOC,
	ALLOCATOR_TCMALLOC,
	ALLOCATOR_MIMALLOC,
	ALLOCATOR_MMAP,
	ALLOCATOR_JVM,
	ALLOCATOR_GO,
	ALLOCATOR_COUNT,
};

/* What a probed function takes and gives. */
enum wire_call {
	CALL_NONE,
	CALL_FREE,
	CALL_MALLOC,
	CALL_CALLOC,
	CALL_REALLOC,
	CALL_MEMALIGN,
	CALL_POSIX_MEMALIGN,
	CALL_NEW, /* it may throw, so its return address is left alone */
};

/* The last is where the first argument is among the saved registers, in words. */
#define HEAP_COOKIE(call, allocator, word) ((call) | (allocator) << 4 | (word) << 8)
#define COOKIE_CALL(cookie)                ((cookie)&15)
#define COOKIE_ALLOCATOR(cookie)           ((cookie) >> 4 & 15)
#define COOKIE_WORD(cookie)                ((cookie) >> 8 & 63)

/* The phases of a burst, in order. */
enum wire_phase {
	BURST_OFF,
	BURST_SAMPLING,
	BURST_CLOSING, /* frees are still seen, while the last blocks get their fingerprints */
};

enum wire_heap_end {
	HEAP_IS_LIVE,
	HEAP_EXITED,
	HEAP_INSPECTED, /* it exited, and BPF looked at its blocks as it did */
	HEAP_KILLED,
	HEAP_LOST, /* its first thread has gone, and the probes with it */
};

#ifdef __bpf__
#define SHARED_BY_THREADS
#else
#define SHARED_BY_THREADS _Atomic
#endif

/* One process. The recorder has these mapped. */
struct wire_heap {
	__u32 tgid;
	__u32 phase;
	__u32 round;                  /* changes with each burst, and often while one goes on */
	SHARED_BY_THREADS __u32 gaps; /* how often the probes have gone off */
	SHARED_BY_THREADS __u32 end;
	__u32 new_allocator; /* the one that has operator new */
	__u64 clock;         /* see sampled_clock_ns */
	__u64 spent_ns;      /* by its threads, in probes */
	__u64 limit_ns;      /* of that, at which the burst closes */
	__u64 closing_hits;
	__u64 allocations, frees; /* that were seen while sampling */
	__u64 pages, least_pages; /* resident and anonymous */
	__u64 jemalloc_root;      /* of its radix tree, or 0 */
	__u32 jemalloc_quantum;   /* as a power of 2 */
	__u32 recent_count;
	__u64 recent[WIRE_RECENT_BLOCKS]; /* the addresses of blocks that lack a fingerprint */
};

#define CLOCK_IS_RUNNING (1ULL << 63)

/* For how long the process has been sampled. It is one word, so that it is never half changed. */
static inline __u64 sampled_clock_ns(__u64 clock, __u64 now_ns)
{
	return clock & CLOCK_IS_RUNNING ? now_ns - (clock & ~CLOCK_IS_RUNNING) : clock;
}

/* What a hit costs, and what a burst may. */
struct wire_heap_costs {
	__u64 emulated_ns, stepped_ns; /* by what the kernel does with the probed instruction */
	__u64 burst_ns;
};

/* Events that a thread causes at the same points of its work, however slowly it runs. */
enum wire_progress {
	PROGRESS_PAGES,
	PROGRESS_SYSTEM_CALLS,
	PROGRESS_KINDS,
};

/* Part of a thread's CPU time: inside bursts, or in the gaps after them. */
struct wire_stretch {
	__u64 cpu_ns;
	__u64 hits, stepped_hits; /* a gap begins with some, until the probes have gone */
	__u64 progress[PROGRESS_KINDS];
};

/* Over a span, the samples of the bursts stand for the gaps too. */
struct wire_span {
	struct wire_stretch bursts, gaps;
	__u64 traps, trap_ns; /* the time from a call's probe to its return's, which is all cost */
};

/* One allocation, as it is drawn. */
struct draw {
	__u64 size_bytes, site;
	__u64 address, return_address;
	__u64 allocator, gaps;
	__u64 weight_bytes, ticket;
};

struct wire_heap_thread {
	__u64 serial;
	__u32 tgid, round;
	struct wire_span span;
	__u64 since_ns, clock_ns;  /* the span is up to date until then; 0 if it is off the CPU */
	__u64 hit_ns, hit_address; /* of the end of its last hit */

	/* The call that it is in. */
	struct heap_call {
		__u32 kind, allocator;
		__u64 gaps; /* the process's, as it began */
		__u64 sp, return_address, probe_address;
		__u64 size_bytes;
		__u64 result_address; /* for posix_memalign */
		__u64 ticket;         /* for operator new, whose stack is taken as it begins */
	} call;

	/* Of the hit that is being handled. Linux 5.10 has no room for these on the stack. */
	__u64 sp, ip;
	struct draw draw;
};

struct wire_block_key {
	__u64 tgid, address;
};

enum wire_finding {
	FOUND_NOTHING_YET,
	FOUND_INTACT,
	FOUND_REWRITTEN, /* it is in use, perhaps for something else */
	FOUND_FREED,
	FOUND_NO_SIGN, /* a free would have left none */
};

/* A sampled block whose free has not been seen. */
struct wire_block {
	__u64 ticket;
	__u64 size_bytes;
	__u64 first_word, fingerprint; /* the second is 0 until they are taken */
	__u32 gaps;                    /* the process's, as it was allocated */
	__u8 allocator;
	__u8 finding; /* as the process exited */
};

enum wire_heap_news {
	NEWS_SAMPLED,  /* follows the stack of that thread */
	NEWS_RELEASED, /* a block that has been through a gap is freed, or has been */
	NEWS_UNMAPPED,
	NEWS_SPAN,
};

struct wire_heap_event {
	struct wire_header header;
	__u32 news, tgid;
	__u64 serial;
	__u64 address; /* 0 if it is not known yet, or ever */
	union {
		struct {
			struct wire_block block;
			__u64 weight_bytes; /* what it stands for within the bursts */
			__u64 site;         /* a hash of where it was called from */
			__u64 return_address;
			__u32 gaps_passed;
		};
		struct wire_span span;
	};
};
