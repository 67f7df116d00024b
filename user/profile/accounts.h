/* The exact totals of a profile, which stand beside its sampled stacks. */
#pragma once

#include "base/intern.h"
#include "recording/records.h"

struct thread_account {
	uint64_t tgid, tid;
	const char *process, *name; /* the last that it had */
	const char *title;          /* of its process, or "" */
	uint64_t lifetime_ns;
	uint64_t state_ns[STATE_COUNT];
	uint64_t idle_ns[STATE_COUNT]; /* the part of each that it waited for work */
};

/* A process under one name. */
struct process_account {
	uint64_t tgid;
	const char *name, *title;
	uint64_t cpu_ns; /* from its samples, if waits were not traced */
	struct workload workload;
};

/* The processes of one container, or of one unit. */
struct workload_account {
	struct workload workload;
	uint64_t cpu_ns, processes;
};

/* The causes of waiting that are not simply states. */
#define CAUSE_LOCK      "lock"
#define CAUSE_MONITOR   "monitor"
#define CAUSE_GIL       "GIL"
#define CAUSE_GVL       "GVL"
#define CAUSE_CONDITION "condition"
#define CAUSE_PEER      "peer"

/* Why threads that had work waited in one function. Here and below, an unknown function is NULL. */
struct wait_cause {
	const char *name, *function;
	const char *holder; /* the main one of the lock that it waited for most */
	uint64_t time_ns, main_lock_ns;
};

struct lock_account {
	const char *process;
	uint64_t tgid; /* 0 for the locks that are no futex, which are added up by process name */
	uint64_t address; /* 0 for those, and for the GIL */
	const char *kind;
	const char *waiter, *holder; /* the functions that waited most, and that caused most */
	uint64_t waited_ns, holder_ns;
	uint64_t holder_tid; /* if only one thread held it in that function; otherwise 0 */
	uint64_t count;      /* of locks: the last row may be the sum of all the rest */
};

struct stuck_thread {
	const char *name;
	uint64_t tgid, tid;
	uint64_t owner_tid; /* 0 if unknown */
	const char *kind, *function;
	uint64_t waited_ns;
};

struct deadlock {
	bool is_certain; /* each thread was seen to own the lock that the one before waits for */
	VEC(struct stuck_thread) threads;
};

/* Who had the CPU while the target waited for it. */
struct holder {
	const char *name;
	uint64_t tgid; /* 0 if several processes of that name did */
	bool is_own;
	uint64_t held_ns;
};

struct latency {
	uint64_t total_ns;
	uint64_t buckets[LATENCY_BUCKETS];
};

struct disk_account {
	const char *name;
	VEC(const char *) members;
	uint64_t requests[IO_OPERATION_COUNT], bytes[IO_OPERATION_COUNT];
	uint64_t errors;
	struct latency queue, device;
	uint64_t limited, limited_ns;
};

struct peer_account {
	const char *name;
	enum protocol protocol;
	bool is_inbound;
	struct traffic traffic;
	struct latency reply;
	const char *asker; /* the function whose requests waited most */
	uint64_t asker_ns;
};

/* From the requests that have stacks, so it is an estimate. */
struct file_account {
	const char *path;
	uint64_t time_ns[IO_OPERATION_COUNT];
};

struct io_cause {
	const char *process, *disk;
	uint64_t tgid;
	uint64_t flags;
	uint64_t requests, read_bytes, written_bytes, time_ns;
};

struct in_flight {
	const char *process, *disk;
	enum io_operation operation;
	enum io_stage stage;
	uint64_t count, bytes, age_ns;
};

/* Growth by the innermost module, or package, on the stack that is not the language's own. */
struct library_growth {
	const char *module;
	uint64_t bytes[MEMORY_KIND_COUNT];
	uint64_t total_bytes; /* a package's, with all that it loaded or called */
};

/* Bursts are dealt into groups in turn. How the groups differ shows how far to trust their sum. */
#define BURST_GROUPS 16

/* A sum of sampled allocations. */
struct heap_estimate {
	double bytes, count;
	double variance;                /* from the drawing of samples */
	double least_bytes, most_bytes; /* from what is known of the rate between bursts */
	double seen_bytes;              /* of the samples themselves */
	uint64_t samples;
	double group_bytes[BURST_GROUPS]; /* of the samples that stand for gaps */
};

enum heap_figure {
	HEAP_ALLOCATED,
	HEAP_LEAKED,
	HEAP_UNSURE, /* not freed in sight, but not known to be still there */
	HEAP_FIGURES,
};

/* What one function allocated. */
struct heap_site {
	const char *function;
	const char *caller; /* the program's own that a library's was called from, or NULL */
	struct heap_estimate of[HEAP_FIGURES];
};

struct heap_account {
	VEC(struct heap_site) sites;
	struct heap_estimate of[HEAP_FIGURES];
	double kind_bytes[HEAP_KIND_COUNT];
	struct text_list allocators;
	uint64_t processes; /* whose leaks were written; a recording that was cut short has none */
	uint64_t sampled_ns, unsampled_ns, overhead_ns, gaps;
	double group_bursts[BURST_GROUPS];
};

/* Where the truth lies, 19 times in 20. */
struct byte_range {
	double least, most;
};

struct byte_range heap_range(const struct heap_account *heap, const struct heap_estimate *estimate);

/* Over all of the machine's CPUs. A thread counts as running while its CPU is stolen. */
struct steal {
	double stolen_ns;
	double wanted_ns; /* all the time that they were not idle; 0 if that is unknown */
};

/* The lists are sorted, largest first. Their texts belong to the profile. */
struct accounts {
	unsigned traces;  /* trace_flags: what follows is unknown without its own */
	unsigned refused; /* those that some machine did not allow */
	uint64_t state_ns[STATE_COUNT];
	uint64_t idle_ns[STATE_COUNT];
	VEC(struct thread_account) threads;
	VEC(struct process_account) processes;
	VEC(struct workload_account) workloads;
	VEC(struct wait_cause) waits;
	VEC(struct lock_account) locks;
	VEC(struct deadlock) deadlocks;
	VEC(struct peer_account) peers;
	VEC(struct file_account) files;
	VEC(struct holder) holders;
	VEC(struct disk_account) disks;
	VEC(struct io_cause) causes;
	VEC(struct in_flight) in_flight;
	VEC(struct library_growth) libraries;
	uint64_t grown_bytes[MEMORY_KIND_COUNT];
	bool libraries_are_packages;
	struct heap_account heap;
	struct steal steal;
};

/* Whether there was enough to stretch the times of running threads visibly. */
bool steal_is_notable(struct steal steal);

/* Adds one struct to another of its type, which has nothing but 64-bit counts. */
void add_counts(void *sum, const void *counts, size_t size);
uint64_t sum_of(const uint64_t *values, size_t count);
#define SUM(array) sum_of(array, ARRAY_SIZE(array))

/* The latency that this fraction of the requests were within, to about a tenth. */
uint64_t latency_percentile_ns(const struct latency *latency, double fraction);
uint64_t disk_mean_ns(const struct disk_account *disk);

uint64_t reply_percentile_ns(const struct peer_account *peer, double fraction);
/* For replies, for requests that got none, and for connects. */
uint64_t traffic_awaited_ns(const struct traffic *traffic);
void peer_add(struct peer_account *sum, const struct traffic *traffic, struct number_list buckets);

const struct disk_account *accounts_disk(const struct accounts *accounts, const char *name);

/* The member of a volume that takes several times as long as the others, or NULL. */
const struct disk_account *accounts_slow_member(const struct accounts *accounts,
						const struct disk_account *volume, double *ratio);

/* The sites of the heap go by that figure. */
void accounts_sort(struct accounts *accounts, enum heap_figure figure);
void accounts_release(struct accounts *accounts);
