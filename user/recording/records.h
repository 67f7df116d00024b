/*
 * The records of a recording, as docs/file-format.md specifies them. Every number in this file is
 * stored on disk: add to the ends of enums and structs, and never change what is there.
 */
#pragma once

#include "recording/terms.h"

#define RECORD_MAX_TEXT_BYTES 16384 /* the writer cuts longer texts */
#define RECORD_MAX_LIST       4096  /* also the greatest depth of a stack */

enum record_type {
	RECORD_UNKNOWN = 0, /* not stored: stands for what a later version adds */
	RECORD_START = 1,
	RECORD_PROGRESS = 2,
	RECORD_END = 3,
	RECORD_NOTE = 4,
	RECORD_MODULE = 5,
	RECORD_FUNCTION = 6,
	RECORD_FRAME = 7,
	RECORD_STACK = 8,
	RECORD_THREAD = 9,
	RECORD_SAMPLE = 10,
	RECORD_STATES = 11,
	RECORD_WAIT = 12,
	RECORD_HOLDER = 13,
	RECORD_DISK = 14,
	RECORD_DISK_USE = 15,
	RECORD_IO_SUM = 16,
	RECORD_IO = 17,
	RECORD_IN_FLIGHT = 18,
	RECORD_GROWTH = 19,
	RECORD_SERIES = 20,
	RECORD_READINGS = 21,
	RECORD_PLACE = 22,
	RECORD_FACT = 23,
	RECORD_WORK = 24,
	RECORD_PROBE = 25,
	RECORD_COUNTED = 26,
	RECORD_CALLS = 27,
	RECORD_STEP = 28,
	RECORD_EVENT = 29,
	RECORD_EVENT_SAMPLE = 30,
	RECORD_RELEASE = 31,
	RECORD_PEER = 32,
	RECORD_PEER_USE = 33,
	RECORD_REQUEST = 34,
	RECORD_KAFKA = 35,
	RECORD_TITLE = 36,
	RECORD_ALLOCATION = 37,
	RECORD_LEAK = 38,
	RECORD_HEAP = 39,
	RECORD_PARKED = 40,
	RECORD_TYPE_LIMIT,
};

struct number_list {
	const uint64_t *items;
	size_t count;
};

/* Without the zeros at the end, which a reader supplies. The numbers have 64 bits. */
static inline struct number_list number_list_trimmed(const void *numbers, size_t count)
{
	const uint64_t *items = numbers;

	while (count && !items[count - 1])
		count--;
	return (struct number_list){ items, count };
}

/* How much of what the recorder saw is in a recording. */
enum extent {
	EXTENT_WHOLE,
	EXTENT_PERIOD,  /* one of the files of --rotate */
	EXTENT_EXCERPT, /* copied from those, or from part of another */
};

struct record_start {
	const char *recorder; /* name and version */
	const char *node;
	const char *target;
	uint64_t unix_time_ns;
	uint64_t rate_hz;
	uint64_t is_traced; /* more than CPU samples was wanted */
	uint64_t refused; /* the trace_flags that were wanted, and that the machine did not allow */
	uint64_t traces;  /* those that were made */
	uint64_t since_boot_ns; /* on the clock of the threads' births */
	uint64_t left_out; /* the target's descendants that were there before, and not followed */
	uint64_t extent;
};

/* The trace_flags of what was recorded. */
static inline unsigned start_traces(const struct record_start *start)
{
	uint64_t basic = start->is_traced ? TRACE_BASIC & ~start->refused : 0;

	return (unsigned)((basic | start->traces) & TRACE_ALL);
}

/* Totals since the start, so that any one of these records stands for all before it. */
struct record_progress {
	uint64_t samples_kept;
	uint64_t samples_lost;
	uint64_t mappings_lost;
	uint64_t threads_lost;
	uint64_t traces_lost;
};

#define END_OF_TARGET "the target exited"
#define END_OF_TIME   "the time was up"

struct record_end {
	const char *reason;
};

/* Something that the recorder found and a reader of the report should know. */
struct record_note {
	const char *text;
};

struct record_module {
	uint64_t id;
	uint64_t kind;
	const char *path;
	const char *build_id; /* hexadecimal, or "" */
};

struct record_function {
	uint64_t id;
	uint64_t module;
	const char *name; /* as in the symbol table; "" if it has no symbol */
	const char *file; /* tells apart local functions of one name */
	uint64_t start;
	uint64_t size_bytes; /* 0 if the function's bounds are unknown */
};

struct record_frame {
	uint64_t id;
	uint64_t function;
	uint64_t offset;     /* from the function's start */
	uint64_t is_inlined; /* by a just-in-time compiler, into the frame before it */
};

/* A frame's source line: at depth 0 in its own function, and then in each call inlined there. */
struct record_place {
	uint64_t frame;
	uint64_t depth;
	const char *name; /* the inlined function's symbol; "" at depth 0 */
	const char *file;
	uint64_t line;
};

/* Defines one stack for each frame: `id` is parent + frames[0], `id + 1` is that + frames[1]... */
struct record_stack {
	uint64_t id;
	uint64_t parent;
	struct number_list frames;
};

/* A thread under one pair of names. After a rename or an exec it gets another ID. */
struct record_thread {
	uint64_t id;
	uint64_t tgid;
	uint64_t tid;
	uint64_t birth_ns; /* since boot; tells apart the threads that reuse a TID */
	const char *process_name;
	const char *name;
	const char *full_name; /* what its runtime calls it, or "" */
	struct workload workload;
};

/* The arguments of the thread's process, or the title that it has given itself. */
struct record_title {
	uint64_t thread;
	const char *text;
};

struct record_sample {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t cpu;
	uint64_t weight_ns;
	uint64_t state; /* STATE_MEMORY while the thread was reclaiming memory */
};

/* A thread's exact time in each state, over the span that ends at the record's time. */
struct record_states {
	uint64_t thread;
	uint64_t span_ns;
	struct number_list state_ns;
};

/*
 * A wait that ends at the record's time. If it was drawn from many, it stands for the others too.
 */
struct record_wait {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t state;
	uint64_t duration_ns;
	uint64_t others_ns;

	/* The rest is only for the part of a wait in which the thread is blocked. */
	uint64_t earlier_ns; /* of the same wait, in earlier records */
	uint64_t flags;
	uint64_t lock; /* its address in the process, or 0 */
	uint64_t
		owner_tid; /* of the thread that had the lock at this time, if that was looked up */
	uint64_t peer;     /* that it is blocked on, unless a request covers the wait */
	uint64_t ending;
	uint64_t waker_thread, waker_stack, waker_cut;
	uint64_t waker_shift; /* the waker stands for 2 to this power of waits like this one */
};

/*
 * From the record's time, the thread stays in one wait. Unless a later record has its states, that
 * lasts to the end of the recording, and the reader makes up those and the wait.
 */
struct record_parked {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t state;
	uint64_t earlier_ns, flags, lock, owner_tid, peer; /* as in a wait */
};

/* What the waker of a wait of that length stands for, besides the wait itself. */
static inline uint64_t waker_others_ns(const struct record_wait *wait, uint64_t length_ns)
{
	return ((length_ns + wait->others_ns) << wait->waker_shift % 64) - length_ns;
}

/* A thread has woken one that waited on a futex. It may stand for others, as a wait does. */
struct record_release {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t waiter_tgid;
	uint64_t lock;
	uint64_t flags;
	uint64_t caused_ns; /* what all its waiters have waited since the release before */
};

/* What one of the target's processes, by name, is talking to. */
struct record_peer {
	uint64_t id;
	const char *name;
	const char *process_name;
	uint64_t protocol;
	uint64_t is_inbound; /* the peer is the client */
};

/* Exact totals. */
struct traffic {
	uint64_t sent_bytes, received_bytes;
	uint64_t replies, reply_ns;
	uint64_t unanswered, unanswered_ns;
	uint64_t connects, failed_connects, connect_ns;
	uint64_t round_trips,
		round_trip_ns; /* readings of TCP's smoothed estimate, and their sum */
	uint64_t retransmissions;
	uint64_t unread_bytes;        /* as sockets were closed, or as the recording ended */
	uint64_t rest_ns;             /* that event loops slept for the later parts of replies */
	uint64_t least_round_trip_ns; /* the sum, over those readings, of TCP's recent minimum */
	uint64_t out_of_order;        /* packets that came after a gap */
	uint64_t needless_retransmissions; /* the peer said that it had those already */
};

/* Since the peer's last such record. */
struct record_peer_use {
	uint64_t peer;
	struct traffic traffic;
	struct number_list reply_buckets;
};

/* A request or a connect that ends at the record's time, with the stack that began it. */
struct record_request {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t peer;
	uint64_t duration_ns;
	uint64_t others_ns;
};

/* What a consumer's requests to a Kafka broker show. Lags and arrivals are in messages. */
struct kafka_totals {
	uint64_t fetches, empty_fetches;
	uint64_t timed_fetches, broker_ns; /* those whose long poll could be taken out */
	uint64_t throttled_ns;             /* as the broker gave it, for a quota */
	uint64_t fetched, arrivals;
	uint64_t arrival_ns; /* for which partitions were watched, added up over them */
	/* Readings of how far the end of one partition was ahead, and their sums. */
	uint64_t fetch_lags, fetch_lag;
	uint64_t commit_lags, commit_lag;
	uint64_t heartbeats, joins, joining_ns;
};

/* Since the peer's last such record. */
struct record_kafka {
	uint64_t peer;
	struct kafka_totals totals;
};

/* Run-queue time of the target, since the last such record, during which a process had the CPU. */
struct record_holder {
	uint64_t tgid;
	const char *name;
	uint64_t is_own;
	uint64_t held_ns;
};

struct record_disk {
	uint64_t id;
	const char *name;
	struct number_list members; /* of a volume */
};

/* What a disk completed since its last such record. */
struct record_disk_use {
	uint64_t disk;
	struct number_list requests, bytes; /* by operation */
	uint64_t errors;
	uint64_t queue_ns, device_ns;
	uint64_t limited, limited_ns;
	struct number_list queue_buckets, device_buckets;
};

/* Whom block I/O is charged to. If only the process is known, the thread's TID is 0. */
struct record_cause {
	uint64_t thread;
	uint64_t disk;
	uint64_t operation;
	uint64_t flags;
};

/* Exact totals since the last such record. */
struct record_io_sum {
	struct record_cause cause;
	uint64_t requests, bytes, time_ns;
};

/* One request with its stack, weighted as a wait is. */
struct record_io {
	struct record_cause cause;
	uint64_t stack;
	uint64_t cut;
	uint64_t duration_ns;
	uint64_t others_ns;
	const char *file; /* "" if it is of no file, or that is unknown */
};

/* Not complete when the recording ended. */
struct record_in_flight {
	struct record_cause cause;
	uint64_t stage;
	uint64_t count;
	uint64_t bytes;
	uint64_t age_ns;
};

struct record_growth {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t kind;
	uint64_t bytes;
};

/* A sampled allocation, made at the record's time. As a leak, it was not freed by the end. */
struct record_allocation {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t kind;
	uint64_t size_bytes;
	uint64_t weight_bytes; /* what it stands for, with itself */
	/* The same, at either end of what is known of the rate between bursts. */
	uint64_t least_bytes, most_bytes;
	uint64_t burst;     /* of its process, from 1; 0 if it stands for no gap */
	uint64_t is_unsure; /* a leak that may have been freed unseen */
};

/* How one process's heap was watched. It follows the last of its leaks. */
struct record_heap {
	uint64_t tgid;
	const char *allocators;            /* with commas between */
	uint64_t sampled_ns, unsampled_ns; /* of its CPU time */
	uint64_t overhead_ns;
	uint64_t gaps; /* how often the probes went off */
};

struct record_series {
	uint64_t id;
	const char *name;
	const char *unit;
};

/* The value of some series over the span that ends at the record's time. */
struct record_readings {
	uint64_t span_ns;
	struct number_list series;
	struct number_list thousandths;
};

/* A later one of the same name says that it has changed. */
struct record_fact {
	const char *name;
	const char *value; /* "" if it was not measured */
};

/* What the target did since the last such record. */
struct record_work {
	uint64_t units;      /* of the kind that the fact "work" names */
	uint64_t counted_ns; /* the time that they took; 0 if they could not be counted */
	uint64_t input_bytes;
	uint64_t replies, reply_ns, reply_bytes;
	uint64_t cycles, instructions; /* 0 if not measured */
};

struct record_probe {
	uint64_t version;
	uint64_t kind;
	uint64_t cpu;
	uint64_t time_ps; /* for each of the kind's units; 0 if it was not measured */
	uint64_t spread_permille;
	const char *detail; /* why it was not measured, or the folder of a disk's probe */
};

/* Says that a function's calls are counted. A later one can only make the kind worse. */
struct record_counted {
	const char *path;   /* of its module */
	const char *symbol; /* without the suffix of a clone */
	uint64_t kind;
};

/* Since the last such record for these two frames. */
struct record_calls {
	uint64_t callee, caller;
	uint64_t count;
};

/* One step of the run that made the recording. */
struct record_step {
	const char *name;
	const char *parameters;
	const char *command; /* for a shell: it takes the step again */
	const char *failure; /* "" if it succeeded */
	uint64_t unix_time_ns, elapsed_ns;
};

/* What was sampled besides CPU time. */
struct record_event {
	const char *name;
	uint64_t precision; /* perf's precise_ip: from 2 on, a sample is of the very instruction */
};

struct record_event_sample {
	uint64_t thread;
	uint64_t stack;
	uint64_t cut;
	uint64_t count; /* of the events that it stands for */
};

struct record_unknown {
	uint64_t is_chunk; /* not a record, but a whole chunk */
	uint64_t number;   /* of its type */
	uint64_t size_bytes;
};

/* A record borrows its texts and lists. When it is written, a NULL text stands for "". */
struct record {
	enum record_type type;
	uint64_t time_ns; /* since the start of the recording; 0 in definitions */
	union {
		struct record_unknown unknown;
		struct record_start start;
		struct record_progress progress;
		struct record_end end;
		struct record_note note;
		struct record_module module;
		struct record_function function;
		struct record_frame frame;
		struct record_stack stack;
		struct record_thread thread;
		struct record_sample sample;
		struct record_states states;
		struct record_wait wait;
		struct record_holder holder;
		struct record_disk disk;
		struct record_disk_use disk_use;
		struct record_io_sum io_sum;
		struct record_io io;
		struct record_in_flight in_flight;
		struct record_growth growth;
		struct record_series series;
		struct record_readings readings;
		struct record_place place;
		struct record_fact fact;
		struct record_work work;
		struct record_probe probe;
		struct record_counted counted;
		struct record_calls calls;
		struct record_step step;
		struct record_event event;
		struct record_event_sample event_sample;
		struct record_release release;
		struct record_peer peer;
		struct record_peer_use peer_use;
		struct record_request request;
		struct record_kafka kafka;
		struct record_title title;
		struct record_allocation allocation;
		struct record_heap heap;
		struct record_parked parked;
	};
};
