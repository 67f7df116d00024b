/*
 * Runs a BPF program at each entry to some functions. A file that no other process is using is
 * probed as a whole, which covers the target's children from their first instruction. One that is
 * shared, such as the C library, is probed only in the target's processes, as each is found. The
 * probes go when this object or the recorder does.
 */
#pragma once

#include "base/intern.h"
#include "kernel/probe_links.h"
#include "process/target.h"

/* Its index is the cookie that the program gets. */
struct probed_function {
	const char *path, *symbol;
	uint64_t offset;
	bool is_everywhere; /* in every process, not just in those that have been found */
	bool has_gaps;      /* some of its calls may have gone unseen */
	bool is_detached;
	struct probe_links links;
};

struct uprobes;

/*
 * Sets the probes that can be set now. `command` is that of a target that has yet to start, or
 * NULL. Borrows the patterns.
 */
struct uprobes *uprobes_new(const struct text_list *patterns, struct bpf_program *program,
			    const struct target *target, char *const *command);

/* Sets those that the process's files still lack. */
void uprobes_visit(struct uprobes *uprobes, pid_t tgid);

/* From now on, a probe that is set has been missing. */
void uprobes_begin(struct uprobes *uprobes);

size_t uprobes_count(const struct uprobes *uprobes);
struct probed_function *uprobes_function(struct uprobes *uprobes, size_t index);
void uprobes_detach(struct uprobes *uprobes, size_t index);

/*
 * Why the pattern with that index has no probe, or why there are too many; NULL if all is well. The
 * caller frees it.
 */
char *uprobes_complaint(const struct uprobes *uprobes, size_t pattern);

void uprobes_free(struct uprobes *uprobes);
