/* Setting and removing uprobes, by whichever means the kernel has. */
#pragma once

#include <pthread.h>
#include <sys/types.h>

#include "base/vec.h"

struct bpf_program;

/* For a kernel that has the newer kind of link. Call it before the program is loaded. */
void probe_links_prefer_new(struct bpf_program *program);

/* Otherwise probes go one after another, and each stays in place until its turn. */
bool probe_links_are_new(const struct bpf_program *program);

struct probe_link;

/* `pid` is -1 for every process. Returns NULL with errno set. */
struct probe_link *probe_link_new(struct bpf_program *program, const char *path, uint64_t offset,
				  pid_t pid, uint64_t cookie);

struct probe {
	struct bpf_program *program;
	const char *path; /* the same pointer for all of a file's */
	uint64_t offset, cookie;
	bool is_return; /* then its program takes no cookie */
};

struct probe_links {
	struct probe_link **items;
	size_t count, capacity;
};

/* The legacy build has a copy of a program for each cookie. Zero it to begin. */
struct program_copies {
	struct program_copy {
		const struct bpf_program *program;
		uint64_t cookie;
		int fd;
	} * items;
	size_t count, capacity;
};

void program_copies_release(struct program_copies *copies);

/* Sets them with as few links as it can. Returns false with errno set, having added some. */
bool probe_links_add(struct probe_links *links, const struct probe *probes, size_t count, pid_t pid,
		     struct program_copies *copies);

/* Zero it to begin, and end with removals_finish. */
struct removals {
	VEC(pthread_t) threads;
};

/* The kernel waits some tens of milliseconds as a probe goes, so that is left to another thread. */
void probe_link_remove(struct probe_link *link, struct removals *removals);
void probe_links_remove(struct probe_links *links, struct removals *removals);
bool removals_are_done(struct removals *removals);
void removals_finish(struct removals *removals);
