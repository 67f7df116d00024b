/* Records of where threads' time went: exact states, waits with stacks, and who held the CPU. */
#pragma once

#include "base/clock.h"
#include "emit/emitter.h"
#include "stacks/stacks.h"

/*
 * The stacks of waiting threads are taken in snapshots, at random moments this far apart. The
 * weights of waits are worked out from these figures, so the recorder must keep to them.
 */
#define SNAPSHOT_MIN_GAP_NS (50 * NS_PER_MS)
#define SNAPSHOT_MAX_GAP_NS (150 * NS_PER_MS)
/* A younger wait may be one that the recorder caused by running. */
#define SNAPSHOT_MIN_AGE_NS NS_PER_MS

struct waker {
	uint32_t thread; /* 0 if it is an interrupt, or outside the recorder's namespace */
	struct stack_ref stack;
};

struct waits;

/* The snapshots are so many times further apart than above. */
struct waits *waits_new(struct emitter *emitter, unsigned gap_factor);

void waits_on_stack(struct waits *waits, const struct wire_stack_event *event,
		    struct stack_ref stack);
/* `waker` is NULL if its stack was lost. */
void waits_on_wakeup(struct waits *waits, const struct wire_wakeup *event,
		     const struct waker *waker);
void waits_on_end(struct waits *waits, const struct wire_wait_end *event);
/* Adds to state_ns the time that the event is the first to tell of. */
void waits_on_totals(struct waits *waits, const struct wire_totals *event,
		     struct runtimes *runtimes, uint64_t state_ns[STATE_COUNT]);

/* Empties the kernel's table of who held the CPU into the recording. */
void waits_tick(struct waits *waits, int table_fd, uint64_t now_ns);

void waits_free(struct waits *waits);
