/*
 * The frames of kernel stacks. Addresses are secret and differ at each boot, so only names are
 * kept.
 */
#pragma once

#include "bpf/wire.h"
#include "emit/frames.h"
#include "symbols/symtab.h"

struct kernel_frames;

/* Both are borrowed. */
struct kernel_code {
	const struct symtab *symbols;
	const struct symtab *own; /* ebprof's BPF programs */
};

struct kernel_frames *kernel_frames_new(struct emitter *emitter, struct frames *frames,
					struct modules *modules, struct kernel_code code);

/* Names code that the kernel has loaded since, such as a BPF program. */
void kernel_frames_learn(struct kernel_frames *kernel, const struct mapped_code *code);

/*
 * Gives the frames of a stack, which comes innermost first, outermost first, without ebprof's own
 * hooks. `type` is that of its event. Returns how many there are, which may be one more than came.
 */
size_t kernel_frames_of(struct kernel_frames *kernel, const void *addresses, size_t count,
			enum wire_type type, uint64_t *ids, bool *is_in_probe);

/* Its frames are defined anew, in those modules. */
void kernel_frames_forget(struct kernel_frames *kernel, struct modules *modules);

void kernel_frames_free(struct kernel_frames *kernel);
