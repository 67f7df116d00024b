/* Looks at the blocks of a running process from outside, as BPF does when one exits. */
#pragma once

#include "base/util.h"
#include "bpf/sources/heap.h"

enum wire_finding inspect_from_outside(const struct wire_heap *heap, uint64_t address,
				       const struct wire_block *block);

/* Fills in what the heap must know of jemalloc, if a block of that file's leads to it.
 * Returns whether it searched. */
bool inspect_find_jemalloc(struct wire_heap *heap, uint64_t inode, uint64_t address, uint64_t size);
