/*
 * Control groups, v1 and v2. `root` is the folder that holds /proc and /sys: "" on a real machine.
 */
#pragma once

#include "base/error.h"

struct cgroup {
	char *folder;       /* the caller frees it */
	uint32_t hierarchy; /* 0 for v2 */
	uint64_t id;        /* unique within the hierarchy */
};

/* The path is that of the cgroup's folder, or its name as /proc/PID/cgroup shows it for v2. */
int cgroup_find(const char *root, const char *path, struct cgroup *cgroup, struct error *err);

/* Whether any process is in the cgroup or below it. */
bool cgroup_is_populated(const char *folder);
