/* The work that probes time. Any change to what a slice does must raise PROBE_VERSION. */
#pragma once

#include "recording/probes.h"

#define PROBE_MEMORY_BYTES (64U << 20)
#define PROBE_FILE_BYTES   (1U << 20)

/* What the loops work on. Zero it, and call a probe's `prepare` before its first slice. */
struct bench {
	int root_fd;
	const char *folder;
	uint64_t *memory;
	uint64_t line, offset; /* where the last slices of memory ended */
	int scratch_fd;
	uint64_t random;
};

struct probe_loop {
	/* These two return 0 or an errno. `prepare` may be NULL. */
	int (*prepare)(struct bench *bench);
	int (*slice)(struct bench *bench);
	unsigned units; /* of the probe's, in a slice */
};

extern const struct probe_loop probe_loops[PROBE_KIND_COUNT];
