/*
 * What could explain a difference between two machines. `root` is "" on a real one.
 * docs/diagnosis.md lists the names.
 */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* Receives one fact. The value is "" if the machine does not expose it. */
struct fact_sink {
	void (*add)(void *context, const char *name, const char *value);
	void *context;
};

/* Frees the value, which may be NULL. */
void fact_emit(const struct fact_sink *sink, const char *name, char *value);

void facts_of_machine(const char *root, const struct fact_sink *sink);

/* Its arguments, CPUs and cgroup limits. Sends nothing if the process is gone. */
void facts_of_process(const char *root, pid_t pid, const struct fact_sink *sink);
