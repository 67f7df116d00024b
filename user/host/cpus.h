/* Sets of CPUs. The caller frees each list that is returned. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct cpu_list {
	unsigned *items;
	size_t count, capacity;
};

/* Those that are "online", or "present": plugged in, but perhaps offline. */
struct cpu_list cpus_that_are(const char *root, const char *state);

/* Those that the process may run on; none if it is gone. */
struct cpu_list cpus_of_process(pid_t pid);

/* Moves this thread to one CPU. Returns 0 or an errno. */
int cpu_pin(unsigned cpu);
