/* Exact counts of calls, kept within a budget of the target's CPU time. */
#pragma once

#include "capture/programs.h"
#include "capture/scribe.h"
#include "capture/stacks.h"

struct calls_options {
	struct text_list patterns;
	unsigned budget_percent;
};

struct calls;

/* Fails if a running target has none of the functions. Borrows the options and the programs. */
struct calls *calls_open(const struct calls_options *options, const struct target *target,
			 char *const *command, struct programs *programs, struct error *err);

/*
 * Looks for the functions in a process that the target has gained, or in what it has loaded since.
 */
void calls_visit(struct calls *calls, pid_t tgid);

void calls_begin(struct calls *calls, struct scribe *scribe);

/* Mapping changes must have been applied up to the event's time. */
void calls_on_first(struct calls *calls, const struct wire_first_call *event,
		    struct stacks *stacks);

/* Lets go of the functions that cost too much. `cpu_ns` is the target's so far. Call it often. */
void calls_enforce_budget(struct calls *calls, uint64_t cpu_ns);

/* Writes the counts since the last call, and which functions' counts are whole. */
void calls_put(struct calls *calls, uint64_t now_ns);

/* After the last counts. */
void calls_finish(struct calls *calls);

void calls_free(struct calls *calls);
DEFINE_CLEANUP(calls)
