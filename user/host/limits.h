/*
 * The limits that a process's cgroups, and their ancestors, put on it. `root` is "" on a real
 * machine.
 */
#pragma once

#include <sys/types.h>

#include "base/util.h"

/* A number is INFINITY where there is no limit, and NAN where the cgroup cannot be read. */
struct limits {
	double cpus;
	double memory_bytes;
	/* what is left under the limit, not counting the page cache as used */
	double memory_room_bytes;
	double memory_hits; /* how often the limit has been reached */
	char *io;           /* the kernel's own words; NULL if unknown */
};

struct limits limits_of(const char *root, pid_t pid);
void limits_release(struct limits *limits);
