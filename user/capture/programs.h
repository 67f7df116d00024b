/* The BPF programs in the kernel. They go when this object or the process does. */
#pragma once

#include "capture/target.h"

struct programs;

/* Loads and attaches everything but the sampling program, which belongs on timers. */
struct programs *programs_load(const struct target *target, size_t ring_bytes, struct error *err);

/* Starts following the target's threads, and calls `added` for each. */
int programs_enrol(struct programs *programs,
		   void (*added)(void *context, const struct wire_thread *thread), void *context,
		   struct error *err);

int programs_sample_fd(const struct programs *programs);
int programs_ring_fd(const struct programs *programs);
struct wire_losses programs_losses(const struct programs *programs);

void programs_free(struct programs *programs);
DEFINE_CLEANUP(programs)
