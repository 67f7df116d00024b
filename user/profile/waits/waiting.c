#include "profile/waits/waiting.h"

#include "base/clock.h"

#define MIN_STALL_NS (250 * NS_PER_MS)
#define MAX_LOOK_NS  (50 * NS_PER_MS)
/* The GIL is several futexes, and counts as one lock. */
#define GIL_ADDRESS 1
#define JUDGED_FLAGS                                                                               \
	(WAIT_ON_GIL | WAIT_ON_GVL | WAIT_ENDS_WITH_GVL | WAIT_ON_MONITOR | WAIT_FOR_PEER |        \
	 WAIT_FOR_CLIENT | WAIT_OWES_REPLY | WAIT_ON_MUTEX_VALUE)

static struct waiter *waiter_of(struct waiting *waiting, uint64_t id)
{
	const struct catalog *catalog = waiting->roles.catalog;
	const struct catalog_thread *thread = catalog_thread(catalog, id);
	struct waiter *waiter =
		intern_row(&waiting->waiter_keys, &waiting->waiters, thread->tid, thread->birth_ns);

	waiter->thread = (uint32_t)(thread - catalog->threads.items);
	map_set(&waiting->by_tid, thread->tid, (uint32_t)(waiter - waiting->waiters.items) + 1);
	return waiter;
}

const struct waiter *waiting_waiter(const struct waiting *waiting, uint64_t tid)
{
	uint32_t number = tid ? map_get(&waiting->by_tid, tid) : 0;

	return number ? &waiting->waiters.items[number - 1] : NULL;
}

static uint32_t lock_of(struct waiting *waiting, const char *process, uint64_t tgid,
			uint64_t address, uint64_t flags)
{
	if (flags & WAIT_ON_GIL)
		address = GIL_ADDRESS;

	struct waited_lock *lock = intern_row(&waiting->lock_keys, &waiting->locks,
					      address ? tgid : (uintptr_t)process, address);

	lock->process = lock->process ?: process;
	lock->tgid = address ? tgid : 0;
	lock->address = address;
	return (uint32_t)(lock - waiting->locks.items);
}

static void add_states(struct waiting *waiting, const struct record_states *states,
		       uint64_t time_ns)
{
	struct waiter *waiter = waiter_of(waiting, states->thread);
	double share = selects_thread(waiting->options, waiter_thread(waiting, waiter))
			       ? selected_share(waiting->options, time_ns, states->span_ns)
			       : 0;

	waiter->lifetime_ns += states->span_ns;
	for (size_t i = 0; i < states->state_ns.count; i++) {
		waiter->states[MIN(i, STATE_OTHER)].exact +=
			scaled(states->state_ns.items[i], share);
		waiter->running_ns += i == STATE_CPU ? states->state_ns.items[i] : 0;
	}
}

/* `selected_ns` is the part of caused_ns that lies in the selected time. */
static void add_holding(struct waiting *waiting, uint64_t thread_id, struct holding key,
			uint64_t caused_ns, uint64_t selected_ns)
{
	const struct catalog_thread *thread = catalog_thread(waiting->roles.catalog, thread_id);

	key.thread = (uint32_t)(thread - waiting->roles.catalog->threads.items);

	struct holding *holding = intern_row(&waiting->holding_keys, &waiting->holdings,
					     pair_key(key.thread, key.stack),
					     pair_key(key.lock, key.entry), key.cut, key.flags);

	waiting->last_caused_ns = selects_thread(waiting->options, thread) ? selected_ns : 0;
	waiting->last_holding = (uint32_t)(holding - waiting->holdings.items) + 1;
	key.caused_ns = holding->caused_ns + waiting->last_caused_ns;
	key.whole_ns = holding->whole_ns + caused_ns;
	*holding = key;
}

static void add_release(struct waiting *waiting, const struct record_release *release,
			uint64_t time_ns)
{
	const struct catalog *catalog = waiting->roles.catalog;
	uint64_t flags =
		release->flags & WAIT_ENDS_WITH_GVL ? WAIT_ON_GIL | WAIT_ON_GVL : release->flags;
	uint32_t lock = lock_of(waiting, catalog_thread(catalog, release->thread)->process_name,
				release->waiter_tgid, release->lock, flags);

	waiting->locks.items[lock].released_ns = time_ns;
	add_holding(waiting, release->thread,
		    (struct holding){ .stack = catalog_index(catalog, RECORD_STACK, release->stack),
				      .lock = lock,
				      .cut = release->cut,
				      .flags = flags & (WAIT_ON_GIL | WAIT_ON_GVL |
							WAIT_ON_MONITOR | WAIT_ON_MUTEX_VALUE) },
		    release->caused_ns,
		    selects_time(waiting->options, time_ns) ? release->caused_ns : 0);
}

/*
 * Where no queue was kept, the whole wait goes to its waker. So does the wait before, if a timer
 * ended that and the thread then waited on in the same place.
 */
static void charge_waker(struct waiting *waiting, struct waiter *waiter,
			 const struct record_wait *wait, uint64_t time_ns)
{
	if (!wait->ending)
		return;

	const struct wait_entry *entry = &waiting->entries.items[waiting->last_entry - 1];
	uint32_t lock = entry->lock;
	uint64_t length_ns = wait->earlier_ns + wait->duration_ns +
			     (waiter->timed_out_stack == entry->stack ? waiter->timed_out_ns : 0);
	struct sampled time = sampled_span(waiting->options, time_ns, length_ns,
					   waker_others_ns(wait, length_ns));

	waiting->last_span_ns = length_ns;
	waiter->timed_out_stack = entry->stack;
	waiter->timed_out_ns = wait->ending == ENDING_BY_INTERRUPT && !(wait->flags & WAIT_IN_QUEUE)
				       ? length_ns
				       : 0;
	if (wait->ending != ENDING_BY_THREAD ||
	    wait->flags & (WAIT_IN_QUEUE | WAIT_KILLED | WAIT_NOT_RELEASED) ||
	    (wait->state != STATE_LOCK && wait->state != STATE_POLL))
		return;
	add_holding(waiting, wait->waker_thread,
		    (struct holding){ .stack = catalog_index(waiting->roles.catalog, RECORD_STACK,
							     wait->waker_stack),
				      .lock = lock,
				      .cut = wait->waker_cut,
				      .entry = waiting->last_entry },
		    length_ns + waker_others_ns(wait, length_ns), time.certain + time.estimated);
}

/* One of a monitor's waiters wakes now and then to look at it, and has not stopped waiting. */
static bool continues(const struct waiting *waiting, const struct stall *stall,
		      const struct record_wait *wait, uint64_t begin_ns)
{
	return stall->entry && stall->has_timed_out && wait->flags & WAIT_ON_MONITOR &&
	       begin_ns <= stall->end_ns + MAX_LOOK_NS &&
	       waiting->entries.items[stall->entry - 1].stack ==
		       waiting->entries.items[waiting->last_entry - 1].stack;
}

static void note_stall(struct waiting *waiting, struct stall *stall, const struct record_wait *wait,
		       uint64_t time_ns)
{
	uint64_t length_ns = MIN(wait->earlier_ns + wait->duration_ns, time_ns);
	bool is_unfinished = wait->ending == ENDING_NEVER || wait->flags & WAIT_KILLED;
	bool is_same = (wait->earlier_ns && stall->entry &&
			stall->end_ns + wait->duration_ns == time_ns) ||
		       continues(waiting, stall, wait, time_ns - length_ns);

	/* A thread that has been killed may wait again on its way out. */
	if (!is_same && (stall->is_unfinished || (length_ns < MIN_STALL_NS && !is_unfinished)))
		return;
	if (!is_same)
		*stall = (struct stall){ .begin_ns = time_ns - length_ns };
	stall->has_timed_out = wait->ending == ENDING_BY_INTERRUPT;
	stall->end_ns = time_ns;
	stall->entry = waiting->last_entry;
	stall->cut = wait->cut;
	stall->is_unfinished = is_unfinished;
	stall->owner_seen_ns = wait->owner_tid ? time_ns : stall->owner_seen_ns;
	stall->owner_tid = wait->owner_tid ?: stall->owner_tid;
}

static void add_wait(struct waiting *waiting, const struct record_wait *wait, uint64_t time_ns)
{
	struct waiter *waiter = waiter_of(waiting, wait->thread);
	const struct catalog_thread *thread = waiter_thread(waiting, waiter);
	struct wait_entry key = {
		(uint32_t)(waiter - waiting->waiters.items),
		catalog_index(waiting->roles.catalog, RECORD_STACK, wait->stack),
		lock_of(waiting, thread->process_name, thread->tgid, wait->lock, wait->flags),
		(enum state)MIN(wait->state, STATE_OTHER),
		.flags = (unsigned)wait->flags & JUDGED_FLAGS,
	};
	struct wait_entry *entry =
		intern_row(&waiting->entry_keys, &waiting->entries, pair_key(key.waiter, key.stack),
			   pair_key(key.state, key.flags), key.lock);

	if (!entry->state)
		*entry = key;
	entry->whole_ns += wait->duration_ns + wait->others_ns;
	if (selects_thread(waiting->options, thread)) {
		struct sampled time =
			sampled_span(waiting->options, time_ns, wait->duration_ns, wait->others_ns);

		sampled_add(&entry->time, time);
		sampled_add(&waiter->states[key.state].sum, time);
	}
	waiting->last_entry = (uint32_t)(entry - waiting->entries.items) + 1;
	note_stall(waiting, &waiter->stall, wait, time_ns);
	charge_waker(waiting, waiter, wait, time_ns);
}

static void add_asking(struct waiting *waiting, uint64_t thread, uint64_t peer, uint64_t stack_id,
		       struct sampled time, bool is_blocking)
{
	const struct catalog *catalog = waiting->roles.catalog;
	uint32_t stack = catalog_index(catalog, RECORD_STACK, stack_id);

	if (!peer || !selects_thread(waiting->options, catalog_thread(catalog, thread)))
		return;

	struct asking *asking =
		intern_row(&waiting->asking_keys, &waiting->askings, peer, stack, is_blocking);

	*asking = (struct asking){ peer, stack, is_blocking,
				   asking->time_ns + time.certain + time.estimated };
}

void waiting_add(struct waiting *waiting, const struct record *record)
{
	const struct record_request *request = &record->request;
	const struct record_wait *wait = &record->wait;

	waiting->last_entry = waiting->last_holding = 0;
	waiting->last_span_ns = 0;
	waiting->end_ns = MAX(waiting->end_ns, record->time_ns);
	if (record->type == RECORD_WAIT)
		add_asking(waiting, wait->thread, wait->peer, wait->stack,
			   sampled_span(waiting->options, record->time_ns, wait->duration_ns,
					wait->others_ns),
			   true);
	if (record->type == RECORD_STATES)
		add_states(waiting, &record->states, record->time_ns);
	else if (record->type == RECORD_WAIT && state_is_blocked(wait->state))
		add_wait(waiting, wait, record->time_ns);
	else if (record->type == RECORD_RELEASE)
		add_release(waiting, &record->release, record->time_ns);
	else if (record->type == RECORD_REQUEST)
		add_asking(waiting, request->thread, request->peer, request->stack,
			   sampled_span(waiting->options, record->time_ns, request->duration_ns,
					request->others_ns),
			   false);
}

const struct wait_entry *stall_on_lock(const struct waiting *waiting, const struct waiter *waiter)
{
	const struct wait_entry *entry = waiter && waiter->stall.entry
						 ? &waiting->entries.items[waiter->stall.entry - 1]
						 : NULL;

	return entry && kind_is_lock(entry->kind) ? entry : NULL;
}

void waiting_release(struct waiting *waiting)
{
	roles_release(&waiting->roles);
	vec_free(&waiting->waiters);
	vec_free(&waiting->entries);
	vec_free(&waiting->locks);
	vec_free(&waiting->holdings);
	vec_free(&waiting->askings);
	intern_free(&waiting->asking_keys);
	intern_free(&waiting->waiter_keys);
	intern_free(&waiting->entry_keys);
	intern_free(&waiting->lock_keys);
	intern_free(&waiting->holding_keys);
	map_free(&waiting->by_tid);
}
