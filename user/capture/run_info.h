/* What a recording says of how it was made: its start, its steps, and what it lacks. */
#pragma once

#include "emit/emitter.h"
#include "kernel/backend.h"
#include "process/target.h"

/* Set the pointers, and zero the rest. */
struct run_info {
	const struct steps *steps;
	const struct backend *backend;
	struct emitter *emitter;
	size_t steps_put, warnings_put;
};

/* `node` is NULL for the host name. */
void run_info_put_start(struct run_info *run_info, const char *node, const struct target *target);

/* The steps that have ended, and the warnings that have come up, since the last call. */
void run_info_put_news(struct run_info *run_info);
