/* The kernel's side of a recording: BPF where it can be had, and plain perf events where not. */
#pragma once

#include "base/steps.h"
#include "kernel/changes.h"
#include "kernel/drain.h"
#include "kernel/perf_samples.h"
#include "kernel/programs.h"
#include "kernel/timers.h"
#include "recording/records.h"

enum backend_kind {
	BACKEND_AUTO,
	BACKEND_BPF,
	BACKEND_PERF,
};

struct backend_order {
	enum backend_kind backend;
	struct scope scope;
	struct feature_list features; /* all that there are */
	unsigned uses;                /* those that are wanted */
	uint32_t rate_hz;
	bool is_continuous;
};

/* Zero it to begin, and end with backend_close. It must not move. */
struct backend {
	struct programs *programs;    /* NULL without BPF */
	struct perf_samples *samples; /* NULL with it */
	struct timers *timers;        /* NULL once it is closed */
	struct changes *changes;

	struct backend_order order;
	unsigned traces; /* the trace_flags that are recorded */
	/* What was asked for and cannot be had, with the reason and the cure. */
	VEC(char *) warnings;
	VEC(char *) notes; /* the same, where that is usual for a kernel of this age */

	struct drain *drain;
	struct ring_buffer *ring;
	struct perf_scope sampled, watched;
	/* as the timers last said: their ring tells of a loss only when a sample follows */
	uint64_t lost;
	uint64_t next_asking_ns;
};

/* Borrows what the scope does. */
int backend_open(struct backend *backend, const struct backend_order *order, struct steps *steps,
		 struct error *err);

/*
 * Starts draining the rings and following the target's threads, and calls `added` for those that it
 * knows of.
 */
int backend_enrol(struct backend *backend,
		  void (*added)(void *context, const struct wire_thread *thread), void *context,
		  struct error *err);

/* Readable when events are piling up. */
int backend_fd(const struct backend *backend);

/* Hands over the events that are waiting. Returns false if it was stopped before the last. */
bool backend_read(struct backend *backend, event_handler *handle, void *context);

/* Adapts to what has changed, such as the CPUs or the limit on the rate, and adds warnings. */
void backend_maintain(struct backend *backend);

void backend_stop(struct backend *backend);

/*
 * The target's CPU time so far, less that of lost samples, if the timers follow its threads and so
 * miss some. Otherwise 0, as it may also be before the stop if there are very many timers to ask.
 */
uint64_t backend_cpu_ns(struct backend *backend);

/* All but the samples kept. */
struct record_progress backend_losses(const struct backend *backend);

void backend_close(struct backend *backend);
