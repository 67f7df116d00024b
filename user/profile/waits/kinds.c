#include "profile/waits/kinds.h"

#include "base/pool.h"

/* A thread that spends less of its life than this on anything else does nothing but sleep. */
#define SLEEPER_WORK_SHARE 0.02
/* Unless others wait for its locks for this part of the time that it sleeps. */
#define SLEEPER_HOLD_SHARE 0.1

static enum wait_kind kind_on_futex(unsigned roles, unsigned flags)
{
	if (flags & WAIT_ON_GIL)
		return flags & WAIT_ON_GVL ? KIND_GVL : KIND_GIL;
	if (flags & WAIT_ENDS_WITH_GVL)
		roles &= ~(unsigned)ROLE_TAKES_LOCK;
	if (flags & WAIT_ON_MONITOR || roles & ROLE_ENTERS_MONITOR)
		return KIND_MONITOR;
	if (roles & ROLE_TAKES_LOCK ||
	    (flags & WAIT_ON_MUTEX_VALUE && !(roles & ROLE_AWAITS_SIGNAL)))
		return KIND_LOCK;
	if (roles & ROLE_AWAITS_WORK)
		return KIND_IDLE;
	return roles & ROLE_HAS_WORK || flags & WAIT_OWES_REPLY || !(roles & ROLE_USER_CODE)
		       ? KIND_BLOCKED
		       : KIND_IDLE;
}

static enum wait_kind kind_of(const struct wait_entry *entry, unsigned roles)
{
	bool has_work = roles & ROLE_HAS_WORK || entry->flags & WAIT_OWES_REPLY;

	switch (entry->state) {
	case STATE_LOCK:
		return kind_on_futex(roles, entry->flags);
	case STATE_NETWORK:
		return entry->flags & WAIT_FOR_CLIENT || roles & ROLE_AWAITS_INPUT ? KIND_IDLE
										   : KIND_PEER;
	case STATE_POLL:
		if (roles & ROLE_QUEUES_ON_LATCH)
			return KIND_LOCK;
		if (entry->flags & WAIT_FOR_PEER)
			return KIND_PEER;
		return has_work && !(roles & ROLE_AWAITS_WORK) ? KIND_BLOCKED : KIND_IDLE;
	case STATE_SLEEP:
		return roles & ROLE_AWAITS_WORK ? KIND_IDLE : KIND_BLOCKED;
	case STATE_OTHER:
		/* The kernel's own threads have no user code, and wait here when they are idle. */
		return !has_work && entry->stack &&
				       (roles & ROLE_AWAITS_INPUT || !(roles & ROLE_USER_CODE))
			       ? KIND_IDLE
			       : KIND_BLOCKED;
	default:
		return KIND_BLOCKED;
	}
}

static uint64_t place_of(struct waiting *waiting, const struct wait_entry *entry)
{
	uint32_t frame = roles_site(&waiting->roles, entry->stack, true).frame;

	return pair_key(
		(uint32_t)waiter_thread(waiting, &waiting->waiters.items[entry->waiter])->tgid,
		waiting->roles.catalog->frames.items[frame].function);
}

/*
 * Rust's usual pool shares one receiver under a mutex. While one worker waits for a job with the
 * mutex in hand, the others wait for the mutex in the same function, and are just as idle.
 */
static void judge_pools(struct waiting *waiting)
{
	CLEANUP(pool_free) struct pool received_ns = { .item_size = sizeof(uint64_t) };

	vec_each (entry, &waiting->entries)
		if (entry->kind == KIND_IDLE &&
		    roles_of_stack(&waiting->roles, entry->stack) & ROLE_RECEIVES)
			*(uint64_t *)pool_get(&received_ns, place_of(waiting, entry)) +=
				entry->whole_ns;
	vec_each (entry, &waiting->entries) {
		const uint64_t *time_ns =
			entry->kind == KIND_LOCK && received_ns.count
				? pool_find(&received_ns, place_of(waiting, entry))
				: NULL;

		if (time_ns && *time_ns > waiting->end_ns / 2)
			entry->kind = KIND_IDLE;
	}
}

static void judge_entries(struct waiting *waiting)
{
	vec_each (entry, &waiting->entries)
		entry->kind = kind_of(entry, roles_of_stack(&waiting->roles, entry->stack));
	judge_pools(waiting);
	vec_each (entry, &waiting->entries) {
		struct waited_lock *lock = &waiting->locks.items[entry->lock];
		struct waiter *waiter = &waiting->waiters.items[entry->waiter];

		*(kind_is_lock(entry->kind) ? &lock->contended_ns : &lock->other_ns) +=
			entry->whole_ns;
		lock->kind = MAX(lock->kind, entry->kind);
		if (entry->state == STATE_SLEEP && !(entry->flags & WAIT_OWES_REPLY))
			waiter->slept_ns += entry->whole_ns;
		else if (entry->kind != KIND_IDLE && !kind_is_global_lock(entry->kind))
			waiter->blocked_ns += entry->whole_ns;
		if (entry->kind == KIND_BLOCKED && entry->state == STATE_LOCK)
			waiter->expecting_ns += entry->whole_ns;
	}
}

/* A futex is a lock if most of the waiting on it was for one. */
static bool is_of_lock(struct waiting *waiting, const struct holding *holding)
{
	struct waited_lock *lock = &waiting->locks.items[holding->lock];

	if (holding->entry)
		return kind_is_lock(waiting->entries.items[holding->entry - 1].kind);
	if (holding->flags & (WAIT_ON_GIL | WAIT_ON_MONITOR)) {
		lock->kind = MAX(lock->kind, kind_on_futex(0, holding->flags));
		return true;
	}
	if (lock->contended_ns || lock->other_ns)
		return lock->contended_ns > lock->other_ns;

	/* None of its waits was drawn, so the release itself must tell. */
	unsigned roles = roles_of_stack(&waiting->roles, holding->stack);

	return !(roles & ROLE_SIGNALS) &&
	       (roles & ROLE_RELEASES_LOCK || holding->flags & WAIT_ON_MUTEX_VALUE);
}

/* What a thread has waited since the last release goes to where the owner is stuck, if it is. */
static void add_unreleased(struct waiting *waiting, const struct waiter *waiter)
{
	const struct wait_entry *entry = stall_on_lock(waiting, waiter);

	if (!entry || !waiter->stall.is_unfinished)
		return;

	uint64_t released_ns = waiting->locks.items[entry->lock].released_ns;
	uint64_t from_ns = MAX(waiter->stall.begin_ns, released_ns);
	const struct waiter *owner = waiter->stall.owner_seen_ns >= released_ns
					     ? waiting_waiter(waiting, waiter->stall.owner_tid)
					     : NULL;
	struct holding holding = {
		.thread = (owner ?: waiter)->thread,
		.lock = entry->lock,
		.whole_ns = waiter->stall.end_ns - MIN(from_ns, waiter->stall.end_ns),
		.is_unreleased = true,
		.is_of_lock = true,
		.end_ns = waiter->stall.end_ns,
		.has_owner = owner,
	};

	if (owner && owner->stall.is_unfinished &&
	    owner->stall.begin_ns <= waiter->stall.owner_seen_ns) {
		holding.stack = waiting->entries.items[owner->stall.entry - 1].stack;
		holding.cut = owner->stall.cut;
	}
	if (selects_all_threads(waiting->options) ||
	    (owner && selects_thread(waiting->options, waiter_thread(waiting, owner))))
		holding.caused_ns = selected_ns(waiting->options, from_ns, waiter->stall.end_ns);
	vec_push(&waiting->holdings, holding);
}

static void judge_holdings(struct waiting *waiting)
{
	vec_each (holding, &waiting->holdings)
		holding->is_of_lock = is_of_lock(waiting, holding);
	vec_each (waiter, &waiting->waiters)
		add_unreleased(waiting, waiter);
	vec_each (holding, &waiting->holdings) {
		uint32_t number =
			map_get(&waiting->by_tid,
				waiting->roles.catalog->threads.items[holding->thread].tid);

		if (holding->is_of_lock && number)
			waiting->waiters.items[number - 1].caused_ns += holding->whole_ns;
	}
}

static bool does_work(const struct waiter *waiter)
{
	return (double)(waiter->running_ns + waiter->blocked_ns) >
		       SLEEPER_WORK_SHARE * (double)waiter->lifetime_ns ||
	       (double)waiter->caused_ns > SLEEPER_HOLD_SHARE * (double)waiter->slept_ns;
}

/*
 * A sleep may be what makes a program slow. It is idle only if other threads do the work, and one
 * that mostly waits for a result may be waiting for the sleeper.
 */
static void judge_sleeps(struct waiting *waiting)
{
	struct map working = {}; /* processes */

	vec_each (waiter, &waiting->waiters)
		if (does_work(waiter) && waiter->expecting_ns <= waiter->lifetime_ns / 2)
			map_set(&working, waiter_thread(waiting, waiter)->tgid, true);
	vec_each (entry, &waiting->entries) {
		const struct waiter *waiter = &waiting->waiters.items[entry->waiter];

		if (entry->state == STATE_SLEEP && !does_work(waiter) &&
		    map_get(&working, waiter_thread(waiting, waiter)->tgid))
			entry->kind = KIND_IDLE;
	}
	map_free(&working);
}

void kinds_judge(struct waiting *waiting)
{
	judge_entries(waiting);
	judge_holdings(waiting);
	judge_sleeps(waiting);
}
