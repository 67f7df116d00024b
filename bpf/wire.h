/*
 * What crosses between the BPF programs and user space; runtimes/ has each language's part. None of
 * it is stored as it is.
 */
#pragma once

#include <linux/types.h>

#if defined(__TARGET_ARCH_arm64) || defined(__aarch64__)
#define WIRE_REGISTERS 33
#else
#define WIRE_REGISTERS 17
#endif

#define WIRE_NAME_BYTES        16
#define WIRE_DISK_NAME_BYTES   32
#define WIRE_SYSCALLS          512
#define WIRE_MAX_KERNEL_FRAMES 127
/* The stated 256 KiB, and room for the red zone and a signal frame. */
#define WIRE_MAX_STACK_BYTES ((256 + 16) * 1024)
/* A stack, with a page for the kernel's frames and one for all else. */
#define WIRE_MAX_EVENT_BYTES (WIRE_MAX_STACK_BYTES + 2 * 4096)

enum wire_scope {
	SCOPE_PROCESSES, /* those in the map `chosen`, and their children */
	SCOPE_COMMAND,   /* the same, from its next exec on */
	SCOPE_CGROUP,
	SCOPE_MACHINE,
};

enum wire_state {
	WIRE_CPU,
	WIRE_RUNQUEUE,
	WIRE_THROTTLED,
	WIRE_DISK,
	WIRE_MEMORY,
	WIRE_LOCK,
	WIRE_NETWORK,
	WIRE_POLL,
	WIRE_SLEEP,
	WIRE_OTHER,
	WIRE_STATES,
	/* In syscall_waits only: calls whose waits depend on more than their number. */
	WAIT_BY_DESCRIPTOR, /* the first argument is a socket, a file or something else */
	WAIT_BY_PATH,       /* disk, if it cannot be interrupted */
	WAIT_SELECT,        /* a sleep if it has no descriptors, by its first argument */
	WAIT_POLL,          /* likewise, by its second */
	WAIT_SPLICE,        /* like WAIT_BY_DESCRIPTOR, by its first or third */
	WAIT_RESTARTED,     /* a timed wait that a stop interrupted */
};

/* Fixed before the programs are loaded. */
struct wire_settings {
	__u32 scope;
	__u32 cgroup_hierarchy; /* 0 for cgroup v2 */
	__u64 cgroup_id;
	__u64 ring_bytes;
	__u64 period_ns;
	__u32 page_bytes;
	__u32 traces; /* false for --cpu-only */
	__u32 tracks_sockets;
	__u32 jiffy_ns;
	__u32 own_tgid; /* the recorder's */
	__u32 has_probes;
	__u32 has_tree; /* the descendants of the chosen processes are chosen too */
	__u32 event_buffers, peer_stripes;
	/* These tracepoints took the queue as their first argument before Linux 5.11. */
	__u16 bios_follow_queue, requests_follow_queue;
	__u32 cpu_stack_step, step_shift;  /* see sampling_shift */
	__u8 syscall_waits[WIRE_SYSCALLS]; /* what a wait in each system call is */
};

/* Only time between these two moments counts. */
struct wire_window {
	__u64 start_ns, end_ns;
};

/* How many stacks have been taken in the current stretch of time. */
struct budget {
	__u32 stretch, count;
};

struct wire_losses {
	__u64 samples; /* the ring was full */
	__u64 threads; /* the kernel had no memory to follow them */
	__u64 traces;  /* waits, I/O or growth that found the ring or a table full */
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
	/* stepping over the instruction that a uprobe displaced, or just back from that */
	STACK_IN_PROBE = 1 << 4,
	STACK_OF_OUTSIDER = 1 << 5, /* its thread is no target, but woke one */
};

/* The thread whose stack is to be copied. */
struct wire_owner {
	__u32 tgid, tid;
	__u64 serial;
	__u64 sp, frame_pointer;
	__u64 runtime_register; /* Go's goroutine on arm64, and the instruction that PHP is at */
	__u64 thread_pointer;   /* 0 if it is not known yet */
	__u64 signal_stack, signal_stack_bytes;
};

/* It ends its event, and is followed by the bytes of each part and then the kernel's frames. */
struct wire_stack {
	__u64 registers[WIRE_REGISTERS]; /* by DWARF number */
	__u64 base;
	__u64 thread_pointer; /* 0 if it is not known yet */
	__u64 part_address[2];
	__u32 part_bytes[2];
	__u32 kernel_frames;
	__u32 flags;
};

enum wire_type {
	WIRE_SAMPLE = 1, /* detail: the state */
	WIRE_WAIT_STACK, /* number: the episode; detail: the waiting it caused with the GIL */
	WIRE_IO_STACK,   /* number: the ticket */
	WIRE_GROWTH,     /* number: bytes; detail: the kind of memory */

	WIRE_WAIT_END,
	WIRE_TOTALS,
	WIRE_IO_END,
	WIRE_IO_HELD,
	WIRE_EXEC,
	WIRE_PYTHON,
	WIRE_FIRST_CALL,
	WIRE_FROZEN_STACK,
	WIRE_STILL_ASLEEP,
	WIRE_EVENT_SAMPLE, /* number: the events that it stands for; detail: the precise address, or
			      0 */
	WIRE_WAKER_STACK,
	WIRE_WAKEUP,
	WIRE_REQUEST_STACK, /* number: the socket's inode */
	WIRE_REQUEST_END,
	WIRE_IO_FILE,
	WIRE_KAFKA,
	WIRE_GOROUTINE,
	WIRE_RUBY,
	WIRE_PHP,
	WIRE_V8,
	WIRE_ALLOCATION, /* detail: whether it is at a return address */
	WIRE_HEAP,
	WIRE_PROBED_RETURNS,
};

/* A set of types has a bit for each. */
#define EVENT(type) (1U << WIRE_##type)
/* These are a struct wire_stack_event. */
#define EVENTS_WITH_STACKS                                                                         \
	(EVENT(SAMPLE) | EVENT(WAIT_STACK) | EVENT(IO_STACK) | EVENT(GROWTH) |                     \
	 EVENT(EVENT_SAMPLE) | EVENT(WAKER_STACK) | EVENT(REQUEST_STACK) | EVENT(ALLOCATION))
/* These are read against the process's mappings as they were at that time. */
#define EVENTS_WITH_ADDRESSES (EVENTS_WITH_STACKS | EVENT(EXEC) | EVENT(FIRST_CALL))

/* The start of every event in the ring. */
struct wire_header {
	__u32 type;
	__u32 cpu;
	__u64 time_ns;
};

struct wire_stack_event {
	struct wire_header header;
	struct wire_thread thread;
	__u64 serial; /* the thread's, which unlike its ID is never reused or changed */
	__u64 number;
	__u64 detail;
	struct wire_stack stack;
};

enum wire_frames_flags {
	FRAMES_ARE_CUT = 1 << 0,
	FRAMES_IN_COLLECTION = 1 << 1, /* the thread is collecting garbage */
};

/* Comes just before the stack event of that thread and time. A runtime's own frames follow it. */
struct wire_frames {
	struct wire_header header;
	__u64 serial;
	__u32 size_bytes; /* of the frames */
	__u32 flags;
};

#define WIRE_MAX_PROBED_RETURNS 3

/* Comes just before the stack of a thread whose return addresses a probe has replaced. */
struct wire_probed_returns {
	struct wire_header header;
	__u64 serial;
	struct wire_probed_return {
		__u64 sp; /* after the return */
		__u64 address;
	} returns[WIRE_MAX_PROBED_RETURNS];
};

/* Wakes the recorder, which must open the program before it can be deleted. */
struct wire_exec {
	struct wire_header header;
	struct wire_thread thread;
};

/* One episode off the CPU: blocked until it is woken, then throttled, then on the run queue. */
struct wire_wait {
	__u64 episode;
	__u64 begin_ns;
	__u64 blocked_ns, throttled_ns, runqueue_ns;
	__u32 state; /* while blocked */
	__u32 shift; /* it had one chance in 2 to this power of a stack as it began */
};

/* Sent only for an episode whose stack was. */
struct wire_wait_end {
	struct wire_header header;
	__u64 serial;
	struct wire_wait wait;
};

enum wire_wait_flags {
	WIRE_ON_GIL = 1 << 0,
	WIRE_ON_MONITOR = 1 << 1,
	WIRE_IN_QUEUE = 1 << 2,   /* its time is charged to the releases of its lock */
	WIRE_FOR_PEER = 1 << 3,   /* for a reply, or for room to send */
	WIRE_FOR_CLIENT = 1 << 4, /* for a connection or a request */
	WIRE_OWES_REPLY = 1 << 5, /* a client is waiting for the thread meanwhile */
	WIRE_ON_MUTEX_VALUE = 1 << 6,
	WIRE_KILLED = 1 << 7,
	WIRE_NOT_RELEASED = 1 << 8,
	WIRE_ON_GVL = 1 << 9,
	WIRE_ENDS_WITH_GVL = 1 << 10,
};

/* What a blocked thread is waiting for, as far as its stack does not say. */
struct wire_reason {
	__u64 lock; /* its address, or 0 */
	__u32 flags;
	__u32 peer; /* its slot plus one, if no request covers the wait; otherwise 0 */
};

/*
 * Follows the waker's stack, if that was taken, which has the same CPU and time. It is sent if the
 * wait has a stack, or if a lock's release was drawn.
 */
struct wire_wakeup {
	struct wire_header header;
	__u64 serial, episode; /* of the wait; 0 if it has no stack */
	struct wire_reason reason;
	__u64 caused_ns; /* the waiting that the release stands for, or 0 */
	__u32 tgid;      /* the waiter's */
	__u8 is_interrupt;
	__u8 is_drawn; /* the waker counts for the wait, */
	__u16 shift;   /* and had one chance in 2 to this power to */
};

/* A thread's time in each state so far. Sent when asked for, and as it is renamed or ends. */
struct wire_totals {
	struct wire_header header;
	struct wire_thread thread;
	__u64 serial;
	__u64 entered_ns; /* when it came into the recording */
	__u64 state_ns[WIRE_STATES];
	struct wire_wait wait; /* in progress, if its episode is not 0 */
	__s64 resident_bytes;  /* its share of the process's, when asked for */
	__u64 has_ended;
	struct wire_reason reason; /* of the wait, when asked for, if it has a stack */
};

/* Tells the iterator that takes a snapshot of the stacks of waiting threads which ones to take. */
struct wire_snapshot {
	__u64 min_age_ns;
	__s64 room;    /* it takes no more than this many, and counts down */
	__u64 queries; /* it counts those that it left because it could not tell where they end */
	/* The legacy build numbers the sleepers that it lists, and in a second pass confirms them.
	 */
	__u64 last_listed, last_copied, last_confirmed;
	__u64 is_confirming;
};

/* The legacy build cannot read a sleeper's memory. Its iterator writes this, and the recorder does.
 */
struct wire_sleeper {
	__u64 listing;
	struct wire_owner owner;
	struct wire_stack_event event; /* with no parts yet */
	__u64 kernel_frames[WIRE_MAX_KERNEL_FRAMES];
};

/* That sleeper has not run since it was listed. The recorder's copy takes this event's place. */
struct wire_still_asleep {
	struct wire_header header;
	__u64 listing;
};

#define WIRE_MAX_STACK_QUERIES 1024

/* The key of a map whose values the recorder sets to where that stack's mapping ends. */
struct wire_stack_query {
	__u32 tgid, tid;
	__u64 sp;
};

/* Who held a CPU that a target was waiting for. The key of a map whose values are nanoseconds. */
struct wire_holder {
	__u32 tgid;
	__u32 is_own; /* a thread of the same process as the one that waited */
	char name[WIRE_NAME_BYTES];
};

/* Totals since the programs were loaded, one for each CPU. */
struct wire_work {
	__u64 input_bytes;
	__u64 calls;
	__u64 replies, reply_ns, reply_bytes;
};

#define WIRE_MAX_PROBES  1024
#define WIRE_COOKIE_MARK 0x636f6f6b /* see probe_cookie */

struct wire_probe {
	__u64 hits;
	__u64 has_missed; /* the table of sites was full */
};

/* The key of a map whose values are counts of calls. */
struct wire_call_site {
	__u64 life; /* changes with each exec, and when the ID is reused */
	__u32 tgid;
	__u32 function; /* the probe's cookie */
	__u64 entry, return_address;
};

struct wire_first_call {
	struct wire_header header;
	struct wire_thread thread;
	struct wire_call_site site;
};

enum wire_memory {
	WIRE_ANONYMOUS,
	WIRE_FILE_BACKED,
	WIRE_SHARED,
	WIRE_MEMORY_KINDS,
	WIRE_COPIED = WIRE_MEMORY_KINDS, /* the kernel keeps no count of those */
};

enum wire_operation {
	WIRE_READ,
	WIRE_WRITE,
	WIRE_FLUSH,
	WIRE_OTHER_OPERATION,
	WIRE_OPERATIONS,
};

enum wire_io_flags {
	IO_BY_TARGET = 1 << 0,
	IO_IS_WRITEBACK = 1 << 1,
	IO_WAS_LIMITED = 1 << 2,
	IO_IS_RELAYED = 1 << 3, /* a volume passes it to a member; it is charged on the volume */
};

/* Whom a request is charged to. The key of a map of struct wire_io_sum. */
struct wire_io_cause {
	__u32 tgid;
	__u32 device; /* the kernel's own dev_t of the whole disk */
	__u32 operation;
	__u32 flags;
	char name[WIRE_NAME_BYTES];
};

struct wire_io_sum {
	__u64 requests, bytes, time_ns;
};

/* A request in flight. */
struct wire_io {
	struct wire_io_cause cause;
	__u64 submitted_ns;
	__u64 queued_ns; /* later, if a cgroup's limit held it */
	__u64 issued_ns; /* 0 until the device has it */
	__u64 ticket;    /* of its stack, or 0 */
	__u32 bytes;
	__u32 shift;
};

/* The request with that ticket has the stack of that wait. */
struct wire_io_held {
	struct wire_header header;
	__u64 serial, episode;
	__u64 ticket;
};

/* Sent only for a request whose stack was. */
struct wire_io_end {
	struct wire_header header;
	struct wire_io io;
	__u64 charged_ns;
};

#define WIRE_PATH_BYTES      512
#define WIRE_COMPONENT_BYTES 256

/* The file of the request with that ticket. */
struct wire_io_file {
	struct wire_header header;
	__u64 ticket;
	__u32 device; /* the kernel's own dev_t of its file system */
	__u16 name_bytes;
	__u16 is_whole; /* the names reach the root of the file system */
	char names[WIRE_PATH_BYTES + WIRE_COMPONENT_BYTES]; /* innermost first, each with its NUL */
};

/* Four buckets for each doubling of microseconds; docs/file-format.md gives their bounds. */
#define WIRE_BUCKETS 112

struct wire_disk {
	__u64 requests[WIRE_OPERATIONS], bytes[WIRE_OPERATIONS];
	__u64 errors;
	__u64 queue_ns, device_ns;
	__u64 limited, limited_ns; /* held back by a cgroup's limit */
	__u64 inherited;           /* completed, but begun before the baseline */
	__u64 queue_buckets[WIRE_BUCKETS], device_buckets[WIRE_BUCKETS];
};
