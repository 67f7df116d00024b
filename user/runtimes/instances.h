/*
 * What a runtime keeps for each process that has its binary. A process that executes another
 * program counts as a new one, and a child gets an instance of its own when it is first asked for.
 */
#pragma once

#include "runtimes/bpf_runtime.h"

/* The first member of the runtime's own struct, which begins as zeros. */
struct instance {
	const struct runtime_context *context;
	pid_t tgid, parent_tgid;
	uint64_t life;
	struct module *module;             /* held */
	const struct extension *extension; /* of that module's binary */
	uint64_t bias;                     /* run-time less link-time address */
	bool is_gone; /* by the time that it was met, it had ended or executed another program */
	bool is_readable; /* the runtime sets it once BPF has been told of the process */
};

struct instance_type {
	const char *language;
	size_t size;
	void (*start)(struct instance *instance);
	void (*release)(struct instance *instance); /* may be NULL */
	bool reads_late; /* from the process, and so within LATE_READ_NS of each stack */
};

/* Serves as a runtime's state. */
struct instances *instances_new(const struct runtime_context *context,
				const struct instance_type *type);

/* NULL unless the process is known to have the runtime. */
void *instances_find(struct instances *instances, const struct space *space);

/* NULL unless the process that forked it has the runtime too. */
void *instances_find_parent(const struct instances *instances, const struct instance *child);

/* These are hooks of a struct runtime. */
void instances_attach(void *state, const struct space *space, const struct mapping *mapping);
uint64_t instances_poll(void *state, struct spaces *spaces, bool is_end);
void instances_close(void *state);

/* As bpf_runtime_set. Nothing would remove what was set for a process that has gone. */
#define instance_tell_bpf(instance, member, value)                                                 \
	((instance)->is_gone                                                                       \
		 ? (instance)->context->map_fd >= 0                                                \
		 : bpf_runtime_set((instance)->context, (instance)->tgid, member, value))

/* Says once for its binary that the process gets only native frames, and what the others need. */
void instance_refuse(const struct instance *instance, const char *need);
