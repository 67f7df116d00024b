#include "profile/waits/causes.h"

#include "profile/translate.h"
#include "profile/waits/deadlocks.h"

/* What one recording has of a lock. */
struct lock_sum {
	uint64_t waited_ns, holder_ns, waiter_ns;
	uint64_t tid, thread_ns;     /* of the thread that caused most in one function */
	const char *holder, *waiter; /* the functions with the most of each */
};

struct adding {
	struct accounting *accounting;
	struct builder *builder;
	struct accounts *accounts;
	struct waiting *waiting;
	struct translation *translation;
	struct lock_sum *locks;
	struct intern share_keys;
	VEC(uint64_t) shares; /* in step with those */
};

static const char *site_name(struct adding *adding, uint32_t stack)
{
	struct site site =
		roles_site(&adding->waiting->roles, stack, adding->builder->options->no_inline);

	if (!site.frame)
		return NULL;

	uint32_t function = translation_function(adding->translation, site.frame, site.level);

	return adding->builder->profile->functions.items[function].title;
}

static const char *kind_name(enum wait_kind kind, enum state state)
{
	static const char *const names[] = {
		[KIND_PEER] = CAUSE_PEER, [KIND_LOCK] = CAUSE_LOCK, [KIND_MONITOR] = CAUSE_MONITOR,
		[KIND_GIL] = CAUSE_GIL,   [KIND_GVL] = CAUSE_GVL,
	};

	return names[kind] ?: state == STATE_LOCK ? CAUSE_CONDITION : state_names[state];
}

enum part {
	AS_HOLDER,
	AS_WAITER,
	AS_ASKER,
	AS_THREAD,
};

/* Returns the function's share of that lock or peer so far. */
static uint64_t add_share(struct adding *adding, uint64_t of, const char *name, enum part part,
			  uint64_t time_ns)
{
	return *intern_row(&adding->share_keys, &adding->shares, of, (uintptr_t)name, part) +=
	       time_ns;
}

static void add_holding(struct adding *adding, const struct holding *holding)
{
	struct lock_sum *lock = &adding->locks[holding->lock];
	const char *name = site_name(adding, holding->stack);
	uint64_t share_ns = add_share(adding, holding->lock, name, AS_HOLDER, holding->caused_ns);
	const struct catalog_thread *thread =
		&adding->waiting->roles.catalog->threads.items[holding->thread];
	uint64_t thread_ns = add_share(adding, pair_key(holding->lock, (uint32_t)thread->tid), name,
				       AS_THREAD, holding->caused_ns);

	lock->waited_ns += holding->caused_ns;
	if (thread_ns > lock->thread_ns) {
		lock->thread_ns = thread_ns;
		lock->tid = thread->tid;
	}
	if (share_ns > lock->holder_ns) {
		lock->holder_ns = share_ns;
		lock->holder = name;
	}
}

static struct wait_cause *cause_named(struct adding *adding, const char *name, const char *function)
{
	struct wait_cause *cause =
		intern_row(&adding->accounting->waits, &adding->accounts->waits,
			   (uintptr_t)builder_text(adding->builder, name), (uintptr_t)function);

	cause->name = name;
	cause->function = function;
	return cause;
}

static void add_blocked(struct adding *adding, const struct wait_entry *entry, uint64_t time_ns)
{
	const char *function = site_name(adding, entry->stack);
	struct wait_cause *cause =
		cause_named(adding, kind_name(entry->kind, entry->state), function);
	struct lock_sum *lock = &adding->locks[entry->lock];

	cause->time_ns += time_ns;
	if (!kind_is_lock(entry->kind))
		return;

	uint64_t share_ns = add_share(adding, entry->lock, function, AS_WAITER, time_ns);

	if (share_ns > lock->waiter_ns) {
		lock->waiter_ns = share_ns;
		lock->waiter = function;
	}
	if (share_ns > cause->main_lock_ns) {
		cause->main_lock_ns = share_ns;
		cause->holder = lock->holder;
	}
}

static void add_entry(struct adding *adding, const struct wait_entry *entry)
{
	const struct waiter *waiter = &adding->waiting->waiters.items[entry->waiter];
	uint64_t time_ns = fitted(&waiter->states[entry->state], entry->time);

	if (!time_ns)
		return;
	if (entry->kind != KIND_IDLE) {
		add_blocked(adding, entry, time_ns);
		return;
	}
	accounting_thread(adding->accounting, waiter_thread(adding->waiting, waiter))
		->idle_ns[entry->state] += time_ns;
	adding->accounts->idle_ns[entry->state] += time_ns;
}

static void add_asking(struct adding *adding, const struct asking *asking)
{
	struct peer_account *peer = accounting_peer(
		adding->accounting, catalog_peer(adding->waiting->roles.catalog, asking->peer));
	const char *name = site_name(adding, asking->stack);
	uint64_t share_ns =
		add_share(adding, (uintptr_t)peer->name, name, AS_ASKER, asking->time_ns);

	peer->traffic.rest_ns += asking->is_blocking ? asking->time_ns : 0;
	if (share_ns > peer->asker_ns) {
		peer->asker_ns = share_ns;
		peer->asker = name;
	}
}

static void add_lock(struct adding *adding, const struct waited_lock *lock,
		     const struct lock_sum *sum)
{
	vec_push(&adding->accounts->locks,
		 { builder_text(adding->builder, lock->process), lock->tgid,
		   kind_is_global_lock(lock->kind) ? 0 : lock->address,
		   kind_name(MAX(lock->kind, KIND_LOCK), STATE_LOCK), sum->waiter, sum->holder,
		   sum->waited_ns, sum->holder_ns, sum->thread_ns == sum->holder_ns ? sum->tid : 0,
		   .count = 1 });
}

static void add_deadlock(void *context, const struct waiter *const *waiters, size_t count,
			 bool is_certain)
{
	struct adding *adding = context;
	struct deadlock deadlock = { .is_certain = is_certain };

	for (size_t i = 0; i < count; i++) {
		const struct catalog_thread *thread = waiter_thread(adding->waiting, waiters[i]);
		const struct wait_entry *entry = stall_on_lock(adding->waiting, waiters[i]);
		const struct stall *stall = &waiters[i]->stall;

		vec_push(&deadlock.threads,
			 { builder_text(adding->builder, thread->name), thread->tgid, thread->tid,
			   stall->owner_tid, kind_name(entry->kind, entry->state),
			   site_name(adding, entry->stack), stall->end_ns - stall->begin_ns });
	}
	vec_push(&adding->accounts->deadlocks, deadlock);
}

void causes_add(struct accounting *accounting, struct waiting *waiting)
{
	struct builder *builder = accounting->builder;

	if (!waiting->waiters.count)
		return;

	CLEANUP(translation_cleanup)
	struct translation *translation = translation_new(builder, waiting->roles.catalog);
	AUTO_FREE struct lock_sum *locks = alloc_zeroed(waiting->locks.count, sizeof(*locks));
	struct adding adding = { accounting, builder,     &builder->profile->accounts,
				 waiting,    translation, .locks = locks };

	vec_each (holding, &waiting->holdings)
		if (holding->is_of_lock && holding->caused_ns)
			add_holding(&adding, holding);
	vec_each (entry, &waiting->entries)
		add_entry(&adding, entry);
	vec_each (asking, &waiting->askings)
		if (asking->time_ns)
			add_asking(&adding, asking);
	/* These have nothing to do with where the thread was. */
	vec_each (waiter, &waiting->waiters)
		for (enum state state = STATE_RUNQUEUE; state <= STATE_THROTTLED; state++)
			if (waiter->states[state].exact)
				cause_named(&adding, state_names[state], NULL)->time_ns +=
					waiter->states[state].exact;
	for (size_t i = 0; i < waiting->locks.count; i++)
		if (locks[i].waited_ns)
			add_lock(&adding, &waiting->locks.items[i], &locks[i]);
	deadlocks_find(waiting, add_deadlock, &adding);
	intern_free(&adding.share_keys);
	vec_free(&adding.shares);
}
