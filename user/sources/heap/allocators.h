/* Finds the functions that allocate in a target's files, and lists the probes that they need. */
#pragma once

#include "base/intern.h"
#include "bpf/sources/heap.h"
#include "kernel/probe_links.h"
#include "kernel/programs.h"

struct probe_list {
	struct probe *items;
	size_t count, capacity;
};

struct heap_file {
	uint64_t inode;
	int fd;                        /* -1 unless it has probes */
	char *path;                    /* of that descriptor */
	enum wire_allocator allocator; /* of its malloc */
	unsigned allocators;           /* a bit for that, and for a runtime's own */
	bool has_new;
};

/* Set the programs, zero the rest, and end with allocators_release. The lists only grow. */
struct allocators {
	const struct programs *programs;
	struct probe_list in_bursts, always; /* the busiest functions of a file come first */
	struct intern file_keys, call_sites;
	VEC(struct heap_file) files; /* in step with file_keys */
	size_t open_files;
};

extern const char *const allocator_names[ALLOCATOR_COUNT];

/* Looks into the files that a command will load, before it starts. */
void allocators_expect(struct allocators *allocators, char *const *command);

/* What a process has mapped. */
struct allocator_set {
	unsigned allocators; /* a bit for each */
	enum wire_allocator of_new;
	uint64_t jemalloc_inode;
};

/* Looks into the files that it has mapped now. */
struct allocator_set allocators_visit(struct allocators *allocators, pid_t tgid);

/* Adds a probe where a call of operator new returns. Returns false if it cannot have one. */
bool allocators_add_call_site(struct allocators *allocators, pid_t tgid, uint64_t return_address);

void allocators_release(struct allocators *allocators);
