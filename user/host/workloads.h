/* The unit, container and pod of a process, by its cgroups. `root` is as in cgroup.h. */
#pragma once

#include "host/cgroup.h"
#include "recording/terms.h"

struct workloads;

/* A process that has already gone is taken to be of the cgroup `usual`, which may be NULL. */
struct workloads *workloads_new(const char *root, const char *usual);

/* The names last until the next call. Without workloads there are none. */
struct workload workloads_of(struct workloads *workloads, pid_t pid);

void workloads_free(struct workloads *workloads);
DEFINE_CLEANUP(workloads)

/*
 * The cgroup of the one unit or container of that name that has a process. A container may also be
 * named by the start of its ID, or as POD/CONTAINER or NAMESPACE/POD/CONTAINER. Fails with ESRCH if
 * there is none.
 */
int workload_find(const char *root, enum workload_label label, const char *name,
		  struct cgroup *cgroup, struct error *err);
