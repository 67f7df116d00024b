/*
 * Why the threads of one recording were blocked: which waits are idle, and which are for locks that
 * somebody held. The rules go by names, which may come late, so the waits are gathered
 * here, and judged afterwards in kinds.c.
 */
#pragma once

#include "profile/fit.h"
#include "profile/waits/roles.h"

enum wait_kind {
	KIND_BLOCKED, /* its state says all that is known */
	KIND_IDLE,
	KIND_PEER,
	KIND_LOCK,
	KIND_MONITOR,
	KIND_GIL,
	KIND_GVL,
};

static inline bool kind_is_lock(enum wait_kind kind)
{
	return kind >= KIND_LOCK;
}

/* An interpreter's one lock, without which none of its code runs. */
static inline bool kind_is_global_lock(enum wait_kind kind)
{
	return kind >= KIND_GIL;
}

/* The last long wait of a thread's. */
struct stall {
	uint64_t begin_ns, end_ns;
	uint32_t entry; /* plus one; 0 if it had none */
	uint64_t cut;
	uint64_t owner_tid, owner_seen_ns;
	bool is_unfinished, has_timed_out;
};

struct waiter {
	uint32_t thread; /* the catalog's, under its last name */
	struct fit states[STATE_COUNT];
	/* The rest is of the whole recording, whatever is selected. */
	uint64_t lifetime_ns, running_ns, caused_ns;
	uint64_t blocked_ns, slept_ns;
	uint64_t expecting_ns; /* the part of the first that was for another thread's result */
	struct stall stall;
	uint32_t timed_out_stack; /* of its last wait */
	uint64_t timed_out_ns;    /* that no holder has been charged with yet */
};

/* The waits of one thread that are alike. */
struct wait_entry {
	uint32_t waiter, stack, lock;
	enum state state;
	unsigned flags;
	struct sampled time;
	uint64_t whole_ns; /* whatever is selected */
	enum wait_kind kind;
};

/* Those that have no futex are one for each name of a process, with the address 0. */
struct waited_lock {
	const char *process;
	uint64_t tgid, address;
	uint64_t released_ns; /* when it last was */
	uint64_t contended_ns, other_ns;
	enum wait_kind kind;
};

/* The waiting that one stack has caused on one futex. */
struct holding {
	uint32_t thread, stack, lock;
	uint64_t cut;
	uint32_t entry; /* plus one, if it is charged with whole waits as their waker */
	unsigned flags;
	uint64_t caused_ns;
	uint64_t whole_ns;  /* whatever is selected */
	bool is_unreleased; /* the stack is where the owner was at the end, if that is known */
	bool is_of_lock;
	/* For one that is unreleased: */
	uint64_t end_ns;
	bool has_owner;
};

/* The time that one stack's requests waited for one peer. */
struct asking {
	uint64_t peer; /* its ID */
	uint32_t stack;
	bool is_blocking; /* they are calls that no request covers, and are in no total */
	uint64_t time_ns;
};

/* Set the options and the roles' catalog, zero the rest, and end with waiting_release. */
struct waiting {
	const struct profile_options *options;
	struct roles roles;
	VEC(struct waiter) waiters;
	VEC(struct wait_entry) entries;
	VEC(struct waited_lock) locks;
	VEC(struct holding) holdings;
	VEC(struct asking) askings;
	/* In step with those. */
	struct intern waiter_keys, entry_keys, lock_keys, holding_keys, asking_keys;
	struct map by_tid; /* a waiter, plus one */
	uint64_t end_ns;

	/* Of the record that was added last: each is an index plus one, or 0. */
	uint32_t last_entry, last_holding;
	uint64_t last_caused_ns, last_span_ns; /* the second is 0 for a release */
};

void waiting_add(struct waiting *waiting, const struct record *record);

/* NULL unless it had a state or a wait. */
const struct waiter *waiting_waiter(const struct waiting *waiting, uint64_t tid);

static inline const struct catalog_thread *waiter_thread(const struct waiting *waiting,
							 const struct waiter *waiter)
{
	return &waiting->roles.catalog->threads.items[waiter->thread];
}

/* The lock's entry if the thread's last long wait was for one, or NULL. */
const struct wait_entry *stall_on_lock(const struct waiting *waiting, const struct waiter *waiter);

static inline bool state_is_blocked(uint64_t state)
{
	return state > STATE_THROTTLED;
}

void waiting_release(struct waiting *waiting);
