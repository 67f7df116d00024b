/* What the numbers in records mean. They are stored on disk: add to an enum only at its end. */
#pragma once

#include "base/util.h"

enum module_kind {
	MODULE_UNKNOWN = 0, /* memory with no file, or a file that could not be read */
	MODULE_PROGRAM = 1,
	MODULE_LIBRARY = 2,
	MODULE_VDSO = 3,
	MODULE_KERNEL = 4,
	MODULE_GENERATED = 5,   /* by a just-in-time compiler */
	MODULE_INTERPRETED = 6, /* a source file; its functions start at a line */
	MODULE_KIND_LIMIT,
};

/* Why a stack does not reach its root. */
enum stack_cut {
	CUT_NONE = 0,
	CUT_FRAME_LIMIT = 1,
	CUT_BYTE_LIMIT = 2,
	CUT_NO_RULE = 3,
	CUT_NO_MAPPING = 4,
	CUT_UNREADABLE = 5,
	CUT_NOT_64_BIT = 6,
	CUT_ON_HEAP = 7,
	CUT_SKID = 8,
	CUT_OTHER,   /* not stored: stands for reasons that a later version adds */
	CUT_DAMAGED, /* not stored: the stack was defined in a damaged chunk */
	CUT_COUNT,
};

/* A thread is in exactly one at any time. */
enum state {
	STATE_CPU,
	STATE_RUNQUEUE,
	STATE_THROTTLED,
	STATE_DISK,
	STATE_MEMORY,
	STATE_LOCK,
	STATE_NETWORK,
	STATE_POLL,
	STATE_SLEEP,
	STATE_OTHER,
	STATE_COUNT,
};

/* What is known of a blocked wait besides its state and its stack. */
enum wait_flags {
	WAIT_ON_GIL = 1 << 0,
	WAIT_ON_MONITOR = 1 << 1, /* of Java's */
	WAIT_IN_QUEUE = 1 << 2,   /* its time is charged to the releases of its lock */
	WAIT_FOR_PEER = 1 << 3,   /* for a reply, or for room to send */
	WAIT_FOR_CLIENT = 1 << 4, /* for a connection or a request */
	WAIT_OWES_REPLY = 1 << 5, /* a client is waiting for the thread meanwhile */
	/* Its futex had the value 2, which in glibc and in Rust means a contended mutex. */
	WAIT_ON_MUTEX_VALUE = 1 << 6,
	WAIT_KILLED = 1 << 7, /* it ended because its process did */
	WAIT_NOT_RELEASED =
		1 << 8, /* it was on a futex, and something other than a futex call ended it */
	WAIT_ON_GVL = 1 << 9, /* with WAIT_ON_GIL, where that is Ruby's */
	WAIT_ENDS_WITH_GVL =
		1 << 10, /* it is for something else, but whoever ends it hands over the GVL */
};

/* How a blocked wait ended. Only its last record says. */
enum wait_ending {
	ENDING_NOT_YET,
	ENDING_UNSEEN,
	ENDING_BY_THREAD,
	ENDING_BY_INTERRUPT,
	ENDING_NEVER,     /* it outlasted the recording */
	ENDING_NOT_DRAWN, /* the wakers of other waits stand for its own */
	ENDING_COUNT,
};

enum protocol {
	PROTOCOL_UNKNOWN,
	PROTOCOL_TCP,
	PROTOCOL_UDP,
	PROTOCOL_UNIX,
	PROTOCOL_COUNT,
};

/* The name of all the peers that found no room of their own. */
#define OTHER_PEERS "others"

enum memory_kind {
	MEMORY_ANONYMOUS,
	MEMORY_FILE,
	MEMORY_SHARED,
	MEMORY_COPIED, /* on a write, from a page that a fork had left shared */
	MEMORY_KIND_COUNT,
};

enum heap_kind {
	HEAP_MALLOC,
	HEAP_MMAP,
	HEAP_JAVA, /* these two are collected, so they have no leaks */
	HEAP_GO,
	HEAP_KIND_COUNT,
};

/* What a process runs as, by the names that systemd and the container runtimes give it. */
enum workload_label {
	WORKLOAD_UNIT,
	WORKLOAD_CONTAINER,
	WORKLOAD_POD,
	WORKLOAD_NAMESPACE,
	WORKLOAD_LABELS,
};

struct workload {
	const char *names[WORKLOAD_LABELS]; /* each "" if it has none */
};

#define NO_WORKLOAD ((struct workload){ { "", "", "", "" } })

/* Whether a name that a user typed means that one. A unit's ".service" may be left out. */
bool workload_is_named(enum workload_label label, const char *name, const char *typed);

enum io_operation {
	IO_READ,
	IO_WRITE,
	IO_FLUSH,
	IO_OTHER,
	IO_OPERATION_COUNT,
};

enum io_flags {
	IO_FROM_TARGET = 1 << 0,
	IO_WRITEBACK = 1 << 1,
	IO_LIMITED = 1 << 2, /* a cgroup's limit held it back */
};

/* How far a request in flight has come. */
enum io_stage {
	STAGE_QUEUED,
	STAGE_AT_DEVICE,
	STAGE_INHERITED, /* it was in flight before the recording, and nothing more is known */
	STAGE_COUNT,
};

/* From best to worst. */
enum count_kind {
	COUNT_EXACT,
	COUNT_PARTIAL, /* some calls may have gone unseen */
	COUNT_TOO_HOT, /* counting was stopped */
};

enum probe_kind {
	PROBE_INTEGER,
	PROBE_FLOATING,
	PROBE_LATENCY,
	PROBE_BANDWIDTH,
	PROBE_SYSCALL,
	PROBE_SYNC,
	PROBE_READ,
	PROBE_KIND_COUNT,
};

/* What can be traced besides CPU samples. */
enum trace_flags {
	TRACE_WAITS = 1 << 0,
	TRACE_IO = 1 << 1,
	TRACE_MEMORY = 1 << 2,
	TRACE_WAKERS = 1 << 3,
	TRACE_NETWORK = 1 << 4,
	TRACE_HEAP = 1 << 5,
	/* A traced recording has these unless it says that they were refused. */
	TRACE_BASIC = TRACE_WAITS | TRACE_IO | TRACE_MEMORY,
	TRACE_DEFAULT = TRACE_BASIC | TRACE_WAKERS | TRACE_NETWORK,
	TRACE_ALL = TRACE_DEFAULT | TRACE_HEAP,
};

/* Latencies are counted in buckets, four for each doubling. */
#define LATENCY_BUCKETS 112

/* A key for JSON, and a phrase that follows a count of stacks. */
const char *stack_cut_key(enum stack_cut cut);
const char *stack_cut_phrase(enum stack_cut cut);

extern const char *const state_names[STATE_COUNT];
extern const char *const wait_ending_names[ENDING_COUNT];
extern const char *const protocol_names[PROTOCOL_COUNT];
extern const char *const memory_kind_names[MEMORY_KIND_COUNT];
extern const char *const workload_label_names[WORKLOAD_LABELS];
extern const char *const heap_kind_names[HEAP_KIND_COUNT];
extern const char *const io_operation_names[IO_OPERATION_COUNT];
extern const char *const io_stage_names[STAGE_COUNT];

/* The least latency that falls into the bucket. */
uint64_t latency_bucket_floor_ns(size_t bucket);
