/*
 * The frames of kernel stacks. Addresses are secret and differ at each boot, so only names are
 * kept.
 */
#pragma once

#include "capture/frames.h"
#include "symbols/symtab.h"

struct kernel_frames;

/* Both are borrowed. */
struct kernel_code {
	const struct symtab *symbols;
	const struct symtab *own; /* ebprof's BPF programs */
};

struct kernel_frames *kernel_frames_new(struct writer *writer, struct frames *frames,
					struct modules *modules, struct kernel_code code);

/* Names code that the kernel has loaded since, such as a BPF program. */
void kernel_frames_learn(struct kernel_frames *kernel, const struct mapped_code *code);

/*
 * Gives the frames of a stack, which comes innermost first, outermost first, without ebprof's own
 * hooks. `is_from_hook` says that one of those took it. Returns how many there are.
 */
size_t kernel_frames_of(struct kernel_frames *kernel, const void *addresses, size_t count,
			bool is_from_hook, uint64_t *ids, bool *is_in_probe);

void kernel_frames_free(struct kernel_frames *kernel);
