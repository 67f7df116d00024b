/* Off-CPU time: each thread's states, the stacks of its waits, and those of their wakers. */
#include "sources/source.h"
#include "base/pool.h"
#include "base/random.h"
#include "kernel/iterator.h"
#include "kernel/skeleton.h"
#include "kernel/tables.h"
#include "sources/waits/accounts.h"
#include "sources/waits/stack_ends.h"

#define SNAPSHOT_ROOM         1000 /* how many stacks one takes at most */
#define MAX_SPARED_SNAPSHOTS  16
#define CONTINUOUS_GAP_FACTOR 8

static const struct feature features[] = {
	{ USE_TRACES, "on_switch,on_wakeup,on_first_wakeup,on_rename,snapshot_waits",
	  "the wall and wait views", "holders,stack_ends,lock_queues", .trace = TRACE_WAITS },
	{ USE_TRACES, "on_waking", "the wakers and holders views", .bulky = "on_waking",
	  .trace = TRACE_WAKERS },
	{ USE_TRACES, "on_lock_begin,on_lock_end", "telling waits for kernel locks from others",
	  .is_noted_only = true, .cure = "use Linux 5.19 or later" },
	{ USE_TRACES, "on_reclaim_begin,on_reclaim_end", .gives = "time spent reclaiming memory" },
	{ USE_TRACES, "on_limit_begin,on_limit_end",
	  "time spent reclaiming memory under a cgroup's limit", .is_minor = true },
};

/* A wakeup comes just after its waker's stack, but other CPUs' events may come between. */
struct last_waker {
	uint64_t time_ns;
	struct waker waker;
};

struct waits_source {
	struct source_context *context;
	struct waits *waits;
	struct pool wakers; /* by CPU */
	uint64_t next_snapshot_ns, snapshots_spared, random;
};

static bool is_wanted(const struct source_context *context)
{
	return context->traces & TRACE_WAITS;
}

static unsigned gap_factor(const struct source_context *context)
{
	return context->options->is_continuous ? CONTINUOUS_GAP_FACTOR : 1;
}

static void *open_state(struct source_context *context, struct error *err)
{
	(void)err;
	return alloc_copy(&(struct waits_source){ context,
						  waits_new(context->emitter, gap_factor(context)),
						  .wakers.item_size = sizeof(struct last_waker) },
			  sizeof(struct waits_source));
}

static void plan_snapshot(struct waits_source *state, uint64_t now_ns)
{
	state->next_snapshot_ns =
		now_ns + gap_factor(state->context) * (uint64_t)random_between(&state->random,
									       SNAPSHOT_MIN_GAP_NS,
									       SNAPSHOT_MAX_GAP_NS);
}

static void start(void *context)
{
	struct waits_source *state = context;

	state->random = state->context->emitter->start_ns;
	plan_snapshot(state, state->context->emitter->start_ns);
}

static void on_waker_stack(struct waits_source *state, const struct wire_stack_event *event,
			   struct stack_ref stack)
{
	uint32_t thread = event->serial ? emit_thread(state->context->emitter, &event->thread) : 0;

	*(struct last_waker *)pool_get(&state->wakers, event->header.cpu) =
		(struct last_waker){ event->header.time_ns, { thread, stack } };
}

static void on_wakeup(struct waits_source *state, const struct wire_wakeup *event)
{
	const struct last_waker *last = pool_find(&state->wakers, event->header.cpu);
	const struct waker *waker =
		last && last->time_ns == event->header.time_ns ? &last->waker : NULL;

	waits_on_wakeup(state->waits, event, waker);
	if (event->caused_ns && waker)
		emit_at(state->context->emitter, event->header.time_ns,
			&(struct record){ RECORD_RELEASE,
					  .release = { waker->thread, waker->stack.id,
						       waker->stack.cut, event->tgid,
						       event->reason.lock, event->reason.flags,
						       event->caused_ns } });
}

static void on_event(void *context, const struct event *event)
{
	struct waits_source *state = context;

	if (event->type == WIRE_WAIT_STACK)
		waits_on_stack(state->waits, event->wire, event->stack);
	else if (event->type == WIRE_WAIT_END)
		waits_on_end(state->waits, event->wire);
	else if (event->type == WIRE_WAKER_STACK)
		on_waker_stack(state, event->wire, event->stack);
	else if (event->type == WIRE_WAKEUP)
		on_wakeup(state, event->wire);
	else
		waits_on_totals(state->waits, event->wire, stacks_runtimes(state->context->stacks),
				state->context->interval.state_ns);
}

static void repeat_with_stack_ends(const struct programs *programs)
{
	int map_fd = programs_map_fd(programs, "stack_ends");

	stack_ends_answer(map_fd);
	iterator_run(programs_skeleton(programs)->links.snapshot_waits);

	struct table_copy answers = table_read(map_fd, TABLE_EMPTY);

	table_copy_release(&answers);
}

/* Has the stacks of waiting threads sent. Returns false if it ran out of room before the last. */
static bool take_snapshot(const struct programs *programs, uint64_t min_age_ns)
{
	struct ebprof_bpf *bpf = programs_skeleton(programs);

	bpf->bss->needs_snapshot = false;
	bpf->bss->snapshot = (struct wire_snapshot){ min_age_ns, .room = SNAPSHOT_ROOM };
	if (programs_sleepers(programs))
		sleepers_take_snapshot(programs_sleepers(programs));
	else
		iterator_run(bpf->links.snapshot_waits);

	uint64_t queries = bpf->bss->snapshot.queries;

	if (queries)
		repeat_with_stack_ends(programs);
	if (bpf->bss->snapshot.room <= 0)
		bpf->bss->needs_snapshot = true;
	return bpf->bss->snapshot.room > 0 && queries <= WIRE_MAX_STACK_QUERIES;
}

/* So that no wait that crosses the start or the end goes without its stack. */
static bool gather(void *state)
{
	return take_snapshot(((struct waits_source *)state)->context->programs, 0);
}

/*
 * A snapshot visits every thread of the machine, so few are taken that BPF has not asked for. Those
 * few take a stack again if its process has since turned out to be an interpreter.
 */
static uint64_t poll_waits(void *context, uint64_t now_ns)
{
	struct waits_source *state = context;
	const struct programs *programs = state->context->programs;

	if (now_ns < state->next_snapshot_ns)
		return state->next_snapshot_ns;
	if (programs_skeleton(programs)->bss->needs_snapshot || is_young(state->context, now_ns) ||
	    ++state->snapshots_spared % MAX_SPARED_SNAPSHOTS == 0)
		take_snapshot(programs, SNAPSHOT_MIN_AGE_NS);
	plan_snapshot(state, now_ns);
	return state->next_snapshot_ns;
}

static void tick(void *context, uint64_t now_ns)
{
	struct waits_source *state = context;

	waits_tick(state->waits, programs_map_fd(state->context->programs, "holders"), now_ns);
}

static void close_state(void *context)
{
	AUTO_FREE struct waits_source *state = context;

	waits_free(state->waits);
	pool_free(&state->wakers);
}

const struct event_source waits_source = {
	FEATURES(features),
	.is_wanted = is_wanted,
	.open = open_state,
	.start = start,
	.events = EVENT(WAIT_STACK) | EVENT(WAIT_END) | EVENT(TOTALS) | EVENT(WAKER_STACK) |
		  EVENT(WAKEUP),
	.on_event = on_event,
	.gather = gather,
	.poll = poll_waits,
	.tick = tick,
	.close = close_state,
};
