/* The options that name a target. record and top share them. */
#pragma once

#include <argp.h>

#include "process/target.h"

/* Exactly one of these but the last names the target. */
struct target_arguments {
	struct pid_list pids;
	const char *comm, *cgroup, *container, *unit;
	bool machine;
	char **command;
	bool has_tree;
};

/* As selection_options, with a zeroed struct target_arguments. */
extern const struct argp_child target_options[];
#define FIRST_KEY_AFTER_TARGET 512

/* The name by which the target can be found again once it has restarted, or NULL. */
static inline const char *target_name(const struct target_arguments *args)
{
	return args->comm ?: args->cgroup ?: args->container ?: args->unit;
}

/* `command` is the PID of the command, if that is the target. */
int target_find(const struct target_arguments *args, pid_t command, struct target *target,
		struct error *err);
