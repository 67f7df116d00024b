/* What is to be recorded, and whether it is still there. */
#pragma once

#include "base/error.h"
#include "kernel/scope.h"
#include "recording/terms.h"

/* Zero it, fill it with one of the target_of functions, and end with target_release. */
struct target {
	enum wire_scope scope;
	char *description;
	struct pid_list tgids;
	VEC(int) pidfds; /* of the first tgids; each is readable once that has exited, or is -1 */
	struct cgroup cgroup;
	bool was_populated;
	bool has_tree;
	size_t left_out; /* the descendants that it had at the start, if they are not followed */
};

/* A thread's ID stands for its process. `has_tree` adds the descendants. */
int target_of_pids(struct target *target, const struct pid_list *pids, bool has_tree,
		   struct error *err);
/* The processes that have the name now. */
int target_of_name(struct target *target, const char *name, bool has_tree, struct error *err);
int target_of_command(struct target *target, pid_t pid, char *const *argv, struct error *err);
int target_of_cgroup(struct target *target, const char *path, struct error *err);
int target_of_workload(struct target *target, enum workload_label label, const char *name,
		       struct error *err);
void target_of_machine(struct target *target);

static inline struct scope target_scope(const struct target *target)
{
	return (struct scope){ target->scope, target->description, target->tgids, target->cgroup,
			       target->has_tree };
}

/* Whether every chosen process has exited, or the chosen cgroup has been removed. */
bool target_is_gone(struct target *target);

/* Whether a process has the name that is neither of the target nor a descendant of it. */
bool target_lacks_namesake(const struct target *target, const char *name);

/* Whether the chosen cgroup had processes at an earlier call and has none now. */
bool target_has_emptied(struct target *target);

void target_release(struct target *target);
