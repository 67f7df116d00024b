/* Processes, as /proc shows them. `root` is the folder that holds /proc: "" on a real machine. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct pid_list {
	pid_t *items;
	size_t count, capacity;
};

/* A stretch of executable memory. */
struct mapped_code {
	uint64_t start, end, offset;
	dev_t device;
	uint64_t inode;      /* 0 if there is no file */
	uint64_t generation; /* of the inode, or 0 if unknown */
	const char *path;
};

/* The process that a thread belongs to, or 0 if there is none or it has exited. */
pid_t process_of_thread(const char *root, pid_t tid);

/* Adds every live process but this one that has the name, or was started by that name. */
void process_find_named(const char *root, const char *name, struct pid_list *found);

/* Calls `visit` for each executable mapping. Returns false if the thread has none, or is gone. */
bool process_each_code(const char *root, pid_t tid,
		       void (*visit)(void *context, const struct mapped_code *code), void *context);
