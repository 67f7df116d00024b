/* How BPF and user space tell whether a text of the target's is still what it was. */
#pragma once

#include "bpf/wire.h"

#define WIRE_TAIL_WORDS 16

/* The last bytes of a text, or all of them and then zeros. */
struct wire_text_tail {
	__u64 words[WIRE_TAIL_WORDS];
};

/* Never 0. */
static inline __u32 wire_hash_text(const struct wire_text_tail *tail, __u64 size_bytes)
{
	__u64 hash = size_bytes;

	for (int i = 0; i < WIRE_TAIL_WORDS; i++) {
		hash = (hash ^ tail->words[i]) * 0x9e3779b97f4a7c15ULL;
		hash ^= hash >> 32;
	}
	return (__u32)hash | 1;
}
