/* Processes, as /proc shows them. `root` is the folder that holds /proc: "" on a real machine. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct pid_list {
	pid_t *items;
	size_t count, capacity;
};

/* A stretch of memory. */
struct mapped_code {
	uint64_t start, end, offset;
	dev_t device;
	uint64_t inode;      /* 0 if there is no file */
	uint64_t generation; /* of the inode, or 0 if unknown */
	const char *path;
	bool is_data;       /* it is not executable, so only process_each_mapping gives it */
	uint64_t mapped_ns; /* when it was made, or 0 if unknown */
};

/* The process that a thread belongs to, or 0 if there is none or it has exited. */
pid_t process_of_thread(const char *root, pid_t tid);

/*
 * Adds every live process but this one that has the name, or was started by that name; with NULL,
 * all.
 */
void process_find_named(const char *root, const char *name, struct pid_list *found);

/* Adds the live descendants of those processes that are not among them, except this one. */
void process_descendants(const char *root, const struct pid_list *ancestors,
			 struct pid_list *found);

/* Adds the IDs of its threads. */
void process_threads(const char *root, pid_t pid, struct pid_list *found);

/*
 * Its arguments, or the title that it has put in their place, with secrets masked. NULL if it has
 * none. The caller frees it.
 */
char *process_arguments(const char *root, pid_t pid);

/* Whether its mappings are hidden from this process. */
bool process_is_private(const char *root, pid_t pid);

typedef void mapping_visitor(void *context, const struct mapped_code *code);

/* Calls `visit` for each executable mapping. Returns false if the thread has none, or is gone. */
bool process_each_code(const char *root, pid_t tid, mapping_visitor *visit, void *context);
/* The same, for all of its mappings. */
bool process_each_mapping(const char *root, pid_t tid, mapping_visitor *visit, void *context);

/* Whether all of the bytes could be read from the thread's memory. */
bool process_read(pid_t tid, uint64_t address, void *out, size_t size);

struct process_identity {
	pid_t inner_pid; /* as the process itself sees it */
	uid_t uid;
	time_t start_unix_s; /* no later than its start */
};

/* Of a process that is gone, only inner_pid is given, as a guess. */
struct process_identity process_identify(const char *root, pid_t pid);

/* A thread's ID as its own process sees it, or 0 if it is gone or no longer has that name. */
pid_t process_inner_tid(const char *root, pid_t tid, const char *name);

/* The other way round: the thread that the process knows by that ID, or 0. */
pid_t process_outer_tid(const char *root, pid_t pid, pid_t inner_tid);

enum process_opening {
	PROCESS_FILE,
	PROCESS_NO_LINKS, /* a file whose own name is not a symbolic link */
};

/*
 * Opens a regular file as the process sees it; no link leads out of its root. Returns a
 * descriptor, or -1 with errno set: EINVAL if something else is there.
 */
int process_open(const char *root, pid_t pid, const char *path, enum process_opening kind);

/*
 * /proc must show the IDs of this process's own PID namespace. If it does not, mounts one that
 * does, for this process alone. Call it before starting any thread.
 */
void process_mount_own_proc(void);
