#include "sources/waits/accounts.h"

#include <math.h>

#include "base/pool.h"
#include "kernel/tables.h"
#include "sources/waits/owners.h"

_Static_assert((int)WIRE_STATES == STATE_COUNT && (int)WIRE_MEMORY == STATE_MEMORY,
	       "states cross unchanged");
_Static_assert((int)WIRE_ON_GIL == WAIT_ON_GIL && (int)WIRE_ENDS_WITH_GVL == WAIT_ENDS_WITH_GVL,
	       "and so do the flags of waits");

/* A lock's owner is looked up once a wait is this old, and again each time its age has doubled. */
#define FIRST_LOOKUP_NS (250 * NS_PER_MS)
/* With thousands of waiters, the rest are left for the next tick. */
#define LOOKUP_NS_A_TICK (10 * NS_PER_MS)

/* Nothing more is written of a wait that is this old, until something changes. */
#define PARKING_AGE_NS NS_PER_S

/* Blocked, throttled, on the run queue. */
#define WAIT_PARTS 3

/* What has been written of one thread. */
struct account {
	uint64_t until_ns;
	uint64_t state_ns[STATE_COUNT];
	/* In sleeps, by the state that BPF takes them for. */
	uint64_t disguised_ns[STATE_COUNT], moved_ns[STATE_COUNT];

	uint64_t episode; /* the one that the rest is about, or 0 */
	uint32_t thread;
	struct stack_ref stack;
	struct progress {
		uint64_t part_ns[WAIT_PARTS];
		uint64_t looked_up_ns; /* the wait's age when its lock's owner last was */
		pid_t owner_tid;       /* as it was found then */
		struct wire_reason reason;
		enum wait_ending ending;
		struct waker waker;
		unsigned waker_shift;
		bool has_put_ending;
	} progress;

	/* The time up to until_ns that is not written yet, while the thread is parked. */
	struct parking {
		uint64_t since_ns, wait_ns;
		enum state state, wait_state; /* the second is BPF's */
		bool is_on, is_announced;
	} parking;
};

struct waits {
	struct emitter *emitter;
	unsigned gap_factor;
	uint64_t lookups_ns;  /* spent on owners since the last tick */
	struct pool accounts; /* by the thread's serial number */
};

struct waits *waits_new(struct emitter *emitter, unsigned gap_factor)
{
	struct waits *waits = alloc_zeroed(1, sizeof(*waits));

	waits->emitter = emitter;
	waits->gap_factor = gap_factor;
	waits->accounts.item_size = sizeof(struct account);
	return waits;
}

/* The end of a period stands for the end of what was parked in it. */
static void follow_period(const struct emitter *emitter, struct account *account)
{
	struct parking *parking = &account->parking;

	if (!parking->is_announced || emitter->period_start_ns <= parking->since_ns)
		return;
	account->progress.part_ns[0] += parking->wait_ns;
	if (parking->state != parking->wait_state)
		account->disguised_ns[parking->wait_state] += parking->wait_ns;
	*parking = (struct parking){ MAX(account->until_ns, emitter->period_start_ns), 0,
				     parking->state, parking->wait_state, .is_on = true };
}

static void announce_parking(struct emitter *emitter, struct account *account)
{
	const struct progress *progress = &account->progress;
	const struct record_parked parked = {
		account->thread,       account->stack.id,
		account->stack.cut,    account->parking.state,
		progress->part_ns[0],  progress->reason.flags,
		progress->reason.lock, (uint64_t)progress->owner_tid,
		progress->reason.peer,
	};

	if (!account->parking.is_announced)
		emit_at(emitter, account->parking.since_ns,
			&(struct record){ RECORD_PARKED, .parked = parked });
	account->parking.is_announced = true;
}

static void unpark(struct emitter *emitter, struct account *account)
{
	uint64_t state_ns[STATE_COUNT] = {};

	follow_period(emitter, account);
	state_ns[account->parking.state] = account->parking.wait_ns;
	if (account->parking.is_announced)
		emit_at(emitter, account->until_ns,
			&(struct record){ RECORD_STATES, .states = { account->thread,
								     account->parking.wait_ns,
								     { state_ns, STATE_COUNT } } });
	account->parking = (struct parking){};
}

void waits_on_stack(struct waits *waits, const struct wire_stack_event *event,
		    struct stack_ref stack)
{
	struct account *account = pool_get(&waits->accounts, event->serial);

	unpark(waits->emitter, account);
	if (account->episode != event->number)
		account->progress = (struct progress){};
	account->episode = event->number;
	account->thread = emit_thread(waits->emitter, &event->thread);
	account->stack = stack;
	if (event->detail)
		emit_at(waits->emitter, event->header.time_ns,
			&(struct record){ RECORD_RELEASE,
					  .release = { account->thread, stack.id, stack.cut,
						       event->thread.tgid, .flags = WAIT_ON_GIL,
						       .caused_ns = event->detail } });
}

static enum wait_ending ending_of(const struct wire_wakeup *event, const struct waker *waker)
{
	if (!event->is_drawn)
		return ENDING_NOT_DRAWN;
	if (!waker)
		return ENDING_UNSEEN;
	return event->is_interrupt ? ENDING_BY_INTERRUPT : ENDING_BY_THREAD;
}

void waits_on_wakeup(struct waits *waits, const struct wire_wakeup *event,
		     const struct waker *waker)
{
	struct account *account = pool_find(&waits->accounts, event->serial);

	if (!account || account->episode != event->episode)
		return;
	account->progress.reason = event->reason;
	account->progress.ending = ending_of(event, waker);
	account->progress.waker = waker && event->is_drawn ? *waker : (struct waker){};
	account->progress.waker_shift = event->shift;
}

/* The chance that a snapshot falls within a wait of that length. */
static double chance_of_snapshot(const struct waits *waits, uint64_t length_ns)
{
	double low = SNAPSHOT_MIN_GAP_NS * (double)waits->gap_factor;
	double high = SNAPSHOT_MAX_GAP_NS * (double)waits->gap_factor, mean = (low + high) / 2;
	double exposed = CLAMP((double)length_ns - SNAPSHOT_MIN_AGE_NS, 0, high);

	if (exposed <= low)
		return exposed / mean;
	return 1 - (high - exposed) * (high - exposed) / (2 * (high - low) * mean);
}

/* Every wait that crosses the start or the end of the recording is in a snapshot. */
static double chance_of_stack(const struct waits *waits, const struct wire_wait *wait,
			      uint64_t now_ns)
{
	const struct emitter *emitter = waits->emitter;
	double at_outset = ldexp(1, -(int)wait->shift);

	if (wait->begin_ns <= emitter->start_ns || (emitter->end_ns && now_ns >= emitter->end_ns))
		return 1;
	return 1 - (1 - at_outset) * (1 - chance_of_snapshot(waits, now_ns - wait->begin_ns));
}

static bool is_disguised_sleep(const struct account *account, const struct wire_wait *wait)
{
	return account->episode == wait->episode && account->stack.is_sleep &&
	       !(account->progress.reason.flags & WAIT_ON_GIL) &&
	       (wait->state == STATE_LOCK || wait->state == STATE_POLL);
}

static void describe_blocking(struct record_wait *record, struct progress *progress)
{
	record->earlier_ns = progress->part_ns[0];
	record->flags = progress->reason.flags;
	record->lock = progress->reason.lock;
	record->peer = progress->reason.peer;
	record->ending = progress->has_put_ending ? ENDING_NOT_YET : progress->ending;
	record->waker_thread = progress->waker.thread;
	record->waker_stack = progress->waker.stack.id;
	record->waker_cut = progress->waker.stack.cut;
	record->waker_shift = progress->waker_shift;
	progress->has_put_ending = progress->ending;
}

/* Writes as much of the wait as has not been, each part weighted by the inverse of the chance. */
static void put_wait(struct waits *waits, struct account *account, const struct wire_wait *wait,
		     double chance, pid_t owner_tid)
{
	const uint64_t part_ns[WAIT_PARTS] = { wait->blocked_ns, wait->throttled_ns,
					       wait->runqueue_ns };
	struct progress *progress = &account->progress;
	bool is_sleep = is_disguised_sleep(account, wait);
	const enum state states[WAIT_PARTS] = { is_sleep ? STATE_SLEEP : wait->state,
						STATE_THROTTLED, STATE_RUNQUEUE };
	uint64_t time_ns = emitter_clip(waits->emitter, wait->begin_ns);

	unpark(waits->emitter, account);
	for (size_t i = 0; i < WAIT_PARTS; i++) {
		uint64_t duration_ns = part_ns[i] - MIN(part_ns[i], progress->part_ns[i]);
		bool owes_ending =
			!i && part_ns[i] && progress->ending && !progress->has_put_ending;
		struct record_wait record = {
			account->thread,
			account->stack.id,
			account->stack.cut,
			states[i],
			duration_ns,
			.others_ns = (uint64_t)((double)duration_ns * (1 / chance - 1)),
			.owner_tid = i ? 0 : (uint64_t)owner_tid,
		};

		time_ns += part_ns[i];
		if (!duration_ns && !owes_ending)
			continue;
		if (!i)
			describe_blocking(&record, progress);
		progress->part_ns[i] += duration_ns;
		if (is_sleep && !i)
			account->disguised_ns[wait->state] += duration_ns + record.others_ns;
		emit_at(waits->emitter, time_ns, &(struct record){ RECORD_WAIT, .wait = record });
	}
}

/* Whether the recording ended while the thread was blocked. */
static bool is_over(const struct emitter *emitter, const struct wire_wait *wait)
{
	return emitter->end_ns &&
	       emitter_clip(emitter, wait->begin_ns) + wait->blocked_ns >= emitter->end_ns;
}

void waits_on_end(struct waits *waits, const struct wire_wait_end *event)
{
	struct account *account = pool_find(&waits->accounts, event->serial);

	if (!account || account->episode != event->wait.episode)
		return;
	account->progress.ending = account->progress.ending
					   ?: is_over(waits->emitter, &event->wait) ? ENDING_NEVER
										    : ENDING_UNSEEN;
	put_wait(waits, account, &event->wait,
		 chance_of_stack(waits, &event->wait, event->header.time_ns), 0);
	account->episode = 0;
}

/* Moves the sleeps that only their stacks show up, as far as the time in each state allows. */
static void correct_totals(struct account *account, const struct wire_totals *event,
			   uint64_t totals_ns[STATE_COUNT])
{
	memcpy(totals_ns, event->state_ns, sizeof(event->state_ns));
	for (enum state state = 0; state < STATE_COUNT; state++) {
		uint64_t false_ns = account->disguised_ns[state], own_ns = event->state_ns[state];

		if (event->wait.state == state && is_disguised_sleep(account, &event->wait))
			false_ns += event->wait.blocked_ns -
				    MIN(event->wait.blocked_ns, account->progress.part_ns[0]);
		false_ns = MIN(false_ns, own_ns - MIN(own_ns, account->state_ns[state]));
		account->moved_ns[state] = MAX(account->moved_ns[state], false_ns);
		totals_ns[state] -= MIN(account->moved_ns[state], own_ns);
		totals_ns[STATE_SLEEP] += account->moved_ns[state];
	}
}

static pid_t look_up_owner(struct waits *waits, struct progress *progress,
			   const struct wire_totals *event, struct runtimes *runtimes)
{
	uint64_t age_ns = event->wait.blocked_ns, began_ns = monotonic_ns();

	if (!event->reason.lock || age_ns < MAX(FIRST_LOOKUP_NS, 2 * progress->looked_up_ns) ||
	    waits->lookups_ns > LOOKUP_NS_A_TICK)
		return 0;

	pid_t owner = lock_owner(runtimes, &event->thread, event->reason.lock);

	progress->looked_up_ns = age_ns;
	progress->owner_tid = owner;
	waits->lookups_ns += monotonic_ns() - began_ns;
	return owner;
}

/*
 * A long wait is written as it goes on, so that it is there even if the recorder is killed. Returns
 * whether the thread may be parked: it has long been blocked, and there is no more to say.
 */
static bool put_wait_so_far(struct waits *waits, struct account *account,
			    const struct wire_totals *event, struct runtimes *runtimes)
{
	struct progress *progress = &account->progress;
	pid_t owner = 0;

	if (!account->episode || account->episode != event->wait.episode ||
	    chance_of_stack(waits, &event->wait, event->header.time_ns) < 1)
		return false;
	if (!progress->ending) {
		progress->reason = event->reason;
		progress->ending = is_over(waits->emitter, &event->wait) ? ENDING_NEVER : 0;
		owner = look_up_owner(waits, progress, event, runtimes);
	}

	bool may_park = !progress->ending && !event->has_ended && !waits->emitter->end_ns &&
			event->wait.blocked_ns >= PARKING_AGE_NS && !event->wait.runqueue_ns &&
			!event->wait.throttled_ns;

	if (!may_park || !account->parking.is_on || owner)
		put_wait(waits, account, &event->wait, 1, owner);
	return may_park;
}

static void put_states(struct emitter *emitter, struct account *account,
		       const struct wire_totals *event, const uint64_t step_ns[STATE_COUNT],
		       bool may_park)
{
	uint64_t from_ns = emitter_clip(emitter, MAX(account->until_ns, event->entered_ns));
	uint64_t until_ns = MAX(emitter_clip(emitter, event->header.time_ns), from_ns), sum_ns = 0;
	enum state state =
		is_disguised_sleep(account, &event->wait) ? STATE_SLEEP : event->wait.state;

	for (size_t i = 0; i < STATE_COUNT; i++)
		sum_ns += step_ns[i];
	may_park = may_park && sum_ns && sum_ns == step_ns[state];
	if (may_park && account->parking.is_on && state == account->parking.state) {
		announce_parking(emitter, account);
		account->parking.wait_ns += sum_ns;
		account->until_ns = until_ns;
		return;
	}
	unpark(emitter, account);
	account->until_ns = until_ns;
	if (sum_ns)
		emit_at(emitter, until_ns,
			&(struct record){ RECORD_STATES,
					  .states = { emit_thread(emitter, &event->thread),
						      until_ns - from_ns,
						      { step_ns, STATE_COUNT } } });
	if (!may_park || account->progress.part_ns[0] != event->wait.blocked_ns)
		return;
	account->parking = (struct parking){ until_ns, 0, state, event->wait.state, .is_on = true };
	announce_parking(emitter, account);
}

void waits_on_totals(struct waits *waits, const struct wire_totals *event,
		     struct runtimes *runtimes, uint64_t state_ns[STATE_COUNT])
{
	struct account *account = pool_get(&waits->accounts, event->serial);
	uint64_t totals_ns[STATE_COUNT], step_ns[STATE_COUNT];

	follow_period(waits->emitter, account);

	bool may_park = put_wait_so_far(waits, account, event, runtimes);

	correct_totals(account, event, totals_ns);
	/* A total falls if part of a wait in progress turns out to be in another state. */
	for (size_t state = 0; state < STATE_COUNT; state++) {
		step_ns[state] =
			MAX(totals_ns[state], account->state_ns[state]) - account->state_ns[state];
		account->state_ns[state] += step_ns[state];
		state_ns[state] += step_ns[state];
	}
	put_states(waits->emitter, account, event, step_ns, may_park);
	if (event->has_ended)
		pool_remove(&waits->accounts, event->serial);
}

void waits_tick(struct waits *waits, int table_fd, uint64_t now_ns)
{
	CLEANUP(table_copy_release) struct table_copy table = table_read(table_fd, TABLE_EMPTY);
	const struct wire_holder *holders = table.keys;
	const uint64_t *held_ns = table.values;

	waits->lookups_ns = 0;
	for (uint32_t i = 0; i < table.count; i++)
		emit_at(waits->emitter, now_ns,
			&(struct record){ RECORD_HOLDER,
					  .holder = { holders[i].tgid, holders[i].name,
						      holders[i].is_own, held_ns[i] } });
}

void waits_free(struct waits *waits)
{
	if (!waits)
		return;
	pool_free(&waits->accounts);
	free(waits);
}
