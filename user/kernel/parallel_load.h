/* Has the kernel verify the programs on several CPUs at once, which libbpf does one by one. */
#pragma once

#include "kernel/feature.h"
#include "symbols/symtab.h"

struct ebprof_bpf;

/* Opens another skeleton, set up just as the first. Returns NULL with errno set. */
typedef struct ebprof_bpf *skeleton_opener(const void *context);

/*
 * Loads and attaches the skeleton, and adds the kernel's code for its programs to `code`. Of a
 * program for a tracepoint it may hold only the link. Returns 0 or a negative errno.
 */
int parallel_load(struct ebprof_bpf *bpf, skeleton_opener *open, const void *context,
		  const struct feature_list *features, struct symtab *code);
