/* Turns the events of the ring into the records of a recording. */
#pragma once

#include "bpf/wire.h"
#include "capture/calls.h"
#include "capture/changes.h"
#include "capture/kernel_frames.h"
#include "capture/tables.h"
#include "capture/work.h"

struct event_counts {
	uint64_t samples;
	uint64_t cpu_ns,
		unsampled_ns;     /* that they stand for; and the part that has no real stack */
	uint64_t cuts[CUT_COUNT]; /* samples by why their stacks are truncated */
	pid_t busiest; /* the process with most of the samples, if one has; otherwise any */
};

struct events_settings {
	uint64_t period_ns; /* the CPU time that a sample stands for */
	unsigned traces;    /* trace_flags */
	bool lacks_names;   /* threads come with only their IDs */
	struct tables tables;
	struct kernel_code kernel;
	bool any_process; /* the target is not a family of processes */
	const struct work_spec *work_spec;
	struct work *work;
	struct calls *calls; /* NULL if none are counted */
};

struct events;

/* Borrows the writer and the changes. */
struct events *events_new(struct writer *writer, struct changes *changes,
			  struct events_settings settings);

/* Takes note of a thread that is there before the first event. */
void events_expect(struct events *events, const struct wire_thread *thread);

/* Sets the moment that the recording's times count from. */
void events_begin(struct events *events, uint64_t start_ns);

void events_handle(struct events *events, const void *event, size_t size);

/*
 * Given the target's true CPU time so far, writes what the samples lack of it as one more, so that
 * totals are right. Unless the timers see the kernel, most of that time is the kernel's.
 */
void events_put_unsampled(struct events *events, uint64_t cpu_ns, bool sees_kernel,
			  uint64_t now_ns);

/* Writes the kernel's tables and a point of the timeline. Handle the threads' totals first. */
void events_put_totals(struct events *events, uint64_t now_ns);

/*
 * Writes the names that have become known since their frames were met, and checks what counting
 * calls costs.
 */
void events_catch_up(struct events *events);

/* Sets the moment at which the recording ends. Events from before it may still follow. */
void events_end(struct events *events, uint64_t end_ns);

/* After the last totals: writes what was left unfinished. */
void events_finish(struct events *events);

/* Says that no event from before that time is still to come, so what only they need can go. */
void events_settle(struct events *events, uint64_t time_ns);

const struct event_counts *events_counts(const struct events *events);

void events_free(struct events *events);
