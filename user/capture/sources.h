/* The kernel's side of a recording: BPF where it can be had, and plain perf events where not. */
#pragma once

#include "base/steps.h"
#include "capture/changes.h"
#include "capture/perf_samples.h"
#include "capture/programs.h"
#include "capture/timers.h"
#include "recording/records.h"

enum backend {
	BACKEND_AUTO,
	BACKEND_BPF,
	BACKEND_PERF,
};

struct sources_order {
	enum backend backend;
	unsigned features; /* those of probes are required */
	uint32_t rate_hz;
	/* Receives each event. Reading stops early if it returns less than 0. */
	int (*handle)(void *context, void *event, size_t size);
	void *context;
};

/* Zero it to begin, and end with sources_close. It must not move. */
struct sources {
	struct programs *programs;    /* NULL without BPF */
	struct perf_samples *samples; /* NULL with it */
	struct timers *timers;
	struct changes *changes;

	struct sources_order order;
	unsigned traces; /* the trace_flags that are recorded */
	/* What was asked for and cannot be had, with the reason and the cure. */
	VEC(char *) shortfalls;

	struct ring_buffer *ring;
	struct perf_scope sampled, watched;
	/* as the timers last said: their ring tells of a loss only when a sample follows */
	uint64_t lost;
	uint64_t next_asking_ns;
};

/* Borrows the target. */
int sources_open(struct sources *sources, const struct target *target,
		 const struct sources_order *order, struct steps *steps, struct error *err);

/* Starts following the target's threads, and calls `added` for those that it knows of. */
int sources_enrol(struct sources *sources,
		  void (*added)(void *context, const struct wire_thread *thread), void *context,
		  struct error *err);

/* Readable when events are piling up. */
int sources_fd(const struct sources *sources);

/* Hands over the events that are waiting. Returns false if it was stopped before the last. */
bool sources_read(struct sources *sources);

/* Adapts to what has changed, such as the CPUs or the limit on the rate, and adds shortfalls. */
void sources_maintain(struct sources *sources);

void sources_stop(struct sources *sources);

/*
 * The target's CPU time so far, less that of lost samples, if the timers follow its threads and so
 * miss some. Otherwise 0, as it may also be before the stop if there are very many timers to ask.
 */
uint64_t sources_cpu_ns(struct sources *sources);

/* All but the samples kept. */
struct record_progress sources_losses(const struct sources *sources);

void sources_close(struct sources *sources);
