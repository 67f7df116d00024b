#include "profile/waits/deadlocks.h"

#include "base/clock.h"

/* The records of one tick are this far apart at most. */
#define SLACK_NS     (100 * NS_PER_MS)
#define MIN_STUCK_NS (800 * NS_PER_MS)

struct waiter_list {
	const struct waiter **items;
	size_t count, capacity;
};

/* A thread that is blocked keeps its locks. So it is enough that it was, as it was seen to own one.
 */
static const struct waiter *blocked_owner(const struct waiting *waiting,
					  const struct waiter *waiter)
{
	const struct stall *stall = &waiter->stall;
	const struct waiter *owner = waiting_waiter(waiting, stall->owner_tid);

	return stall_on_lock(waiting, waiter) && stall_on_lock(waiting, owner) &&
			       owner->stall.begin_ns + SLACK_NS <= stall->owner_seen_ns &&
			       owner->stall.end_ns + SLACK_NS >= stall->owner_seen_ns
		       ? owner
		       : NULL;
}

static void find_cycles(const struct waiting *waiting, deadlock_visitor *visit, void *context)
{
	const struct waiter *all = waiting->waiters.items;
	/* For each, the walk that first met it, plus one. */
	AUTO_FREE size_t *met = alloc_zeroed(waiting->waiters.count, sizeof(*met));

	for (size_t first = 0; first < waiting->waiters.count; first++) {
		const struct waiter *at = &all[first];
		struct waiter_list cycle = {};

		for (; at && !met[at - all]; at = blocked_owner(waiting, at))
			met[at - all] = first + 1;
		if (!at || met[at - all] != first + 1)
			continue;
		for (; !cycle.count || at != cycle.items[0]; at = blocked_owner(waiting, at))
			vec_push(&cycle, at);
		visit(context, cycle.items, cycle.count, true);
		vec_free(&cycle);
	}
}

/* It waited to the end for a lock that names no owner, and that nobody let go of meanwhile. */
static const struct waited_lock *stuck_on(const struct waiting *waiting,
					  const struct waiter *waiter)
{
	const struct wait_entry *entry = stall_on_lock(waiting, waiter);
	const struct waited_lock *lock = entry ? &waiting->locks.items[entry->lock] : NULL;
	const struct stall *stall = &waiter->stall;

	return lock && lock->address && !kind_is_global_lock(entry->kind) && !stall->owner_tid &&
			       (stall->is_unfinished ||
				stall->end_ns + SLACK_NS >= waiting->end_ns) &&
			       stall->end_ns - stall->begin_ns >= MIN_STUCK_NS &&
			       lock->released_ns <= stall->begin_ns
		       ? lock
		       : NULL;
}

struct suspects {
	struct waiter_list waiters;
	bool has_two_locks;
};

static void find_suspects(const struct waiting *waiting, deadlock_visitor *visit, void *context)
{
	CLEANUP(intern_free) struct intern processes = {};
	VEC(struct suspects) by_process = {};

	vec_each (waiter, &waiting->waiters) {
		const struct waited_lock *lock = stuck_on(waiting, waiter);

		if (!lock)
			continue;

		struct suspects *suspects = intern_row(&processes, &by_process, lock->tgid);

		vec_push(&suspects->waiters, waiter);
		suspects->has_two_locks |= stuck_on(waiting, suspects->waiters.items[0]) != lock;
	}
	vec_each (suspects, &by_process) {
		if (suspects->has_two_locks)
			visit(context, suspects->waiters.items, suspects->waiters.count, false);
		vec_free(&suspects->waiters);
	}
	vec_free(&by_process);
}

void deadlocks_find(const struct waiting *waiting, deadlock_visitor *visit, void *context)
{
	find_cycles(waiting, visit, context);
	find_suspects(waiting, visit, context);
}
