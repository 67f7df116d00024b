/*
 * Tells from a block's memory whether it was freed while the probes were off. BPF does this as a
 * process exits, and the recorder while it runs, so the includer defines `peek`, which gives
 * zeros for what cannot be read. Nothing that is read is trusted.
 */
#pragma once

#include "bpf/sources/heap.h"

#define PIECE_WORDS 8
#define PIECE_BYTES (PIECE_WORDS * sizeof(__u64))

/* glibc puts the size of a chunk before it, with these flags. */
#define CHUNK_PREVIOUS_IN_USE 1
#define CHUNK_IS_MAPPED       2
#define CHUNK_FLAGS           7ULL
#define CHUNK_MAX_SLACK       64

/* jemalloc 5, with pages of 4 KiB: a radix tree of two levels leads from a page to its extent. */
#define JEMALLOC_PAGE_SHIFT  12
#define JEMALLOC_LEVEL_SHIFT 18
#define JEMALLOC_CLASS_SHIFT 48
#define JEMALLOC_EXTENT_MASK 0xffffffffffc0ULL
#define JEMALLOC_IS_SLAB     1
#define JEMALLOC_MAX_CLASS   160
#define JEMALLOC_MAX_REGIONS 512
#define EXTENT_ADDRESS       8
#define EXTENT_FREE_BITS     64

/* Above this, tcmalloc and mimalloc give a block pages of its own, and put it on no list. */
#define MAX_LISTED_BYTES (128U << 10)

static __always_inline __u64 peek_word(__u32 tgid, __u64 address)
{
	__u64 word = 0;

	peek(tgid, &word, sizeof(word), address);
	return word;
}

static __always_inline __u64 mix_piece(__u64 hash, __u32 tgid, __u64 address, __u64 size)
{
	__u64 words[PIECE_WORDS] = {};

	peek(tgid, words, ((size - 1) & (PIECE_BYTES - 1)) + 1, address);
	for (int i = 0; i < PIECE_WORDS; i++)
		hash = ((hash << 23 | hash >> 41) ^ words[i]) * 0x9e3779b97f4a7c15ULL;
	return hash;
}

/* A hash of its start and its end, which is never 0. */
static __always_inline __u64 fingerprint_of(__u32 tgid, __u64 address, __u64 size)
{
	__u64 hash = mix_piece(1, tgid, address, size < PIECE_BYTES ? size : PIECE_BYTES);

	if (size > PIECE_BYTES)
		hash = mix_piece(hash, tgid, address + size - PIECE_BYTES, PIECE_BYTES);
	return hash | 1;
}

/* A chunk in a thread's cache or a fast bin counts as in use; those have a link written in them. */
static __always_inline bool glibc_has_freed(__u32 tgid, __u64 address, __u64 size)
{
	__u64 head = peek_word(tgid, address - 8), chunk_bytes = head & ~CHUNK_FLAGS;

	if (chunk_bytes - size > CHUNK_MAX_SLACK ||
	    !(peek_word(tgid, address - 8 + chunk_bytes) & CHUNK_PREVIOUS_IN_USE))
		return true;
	if (head & CHUNK_PREVIOUS_IN_USE)
		return false;

	/* A chunk that is merged with both its neighbours keeps its bytes and its header. */
	__u64 before_bytes = peek_word(tgid, address - 16);

	return (peek_word(tgid, address - 8 - before_bytes) & ~CHUNK_FLAGS) != before_bytes;
}

/* After the tiny classes there are four for each doubling. */
static __always_inline __u64 jemalloc_class_bytes(__u64 size_class, __u32 quantum)
{
	__u64 tiny = quantum - 3, group = (size_class - tiny) / 4,
	      steps = (size_class - tiny) % 4 + 1;

	if (size_class < tiny)
		return 8;
	return group ? (4 + steps) << (quantum + group - 1) : steps << quantum;
}

static __always_inline __u64 jemalloc_page_entry(__u32 tgid, __u64 leaf, __u64 address)
{
	return peek_word(tgid,
			 leaf + (address >> JEMALLOC_PAGE_SHIFT) % (1 << JEMALLOC_LEVEL_SHIFT) * 8);
}

static __always_inline __u64 jemalloc_root_offset(__u64 address)
{
	return (address >> (JEMALLOC_PAGE_SHIFT + JEMALLOC_LEVEL_SHIFT)) * 8;
}

/* It writes nothing in a free block, so only its own tables tell. */
static __always_inline bool jemalloc_has_freed(const struct wire_heap *heap, __u64 address,
					       __u64 size)
{
	__u32 tgid = heap->tgid;
	__u64 leaf = peek_word(tgid, heap->jemalloc_root + jemalloc_root_offset(address));
	__u64 entry = jemalloc_page_entry(tgid, leaf, address);
	__u64 extent = entry & JEMALLOC_EXTENT_MASK, size_class = entry >> JEMALLOC_CLASS_SHIFT;
	__u64 offset = address - peek_word(tgid, extent + EXTENT_ADDRESS);

	if (!extent || size_class > JEMALLOC_MAX_CLASS)
		return true;

	__u64 class_bytes = jemalloc_class_bytes(size_class, heap->jemalloc_quantum);

	if (class_bytes < size)
		return true;
	if (!(entry & JEMALLOC_IS_SLAB))
		return offset;

	__u64 region = offset / class_bytes;

	return offset % class_bytes || region >= JEMALLOC_MAX_REGIONS ||
	       peek_word(tgid, extent + EXTENT_FREE_BITS + region / 64 * 8) >> region % 64 & 1;
}

static __always_inline bool would_show_free(const struct wire_heap *heap,
					    const struct wire_block *block)
{
	switch (block->allocator) {
	case ALLOCATOR_GLIBC:
		return true;
	case ALLOCATOR_JEMALLOC:
		return heap->jemalloc_root;
	case ALLOCATOR_TCMALLOC:
		return block->size_bytes <= MAX_LISTED_BYTES;
	case ALLOCATOR_MIMALLOC: /* it writes a null link in a large block */
		return block->size_bytes <= MAX_LISTED_BYTES || block->first_word;
	default:
		return false;
	}
}

static __always_inline enum wire_finding inspect_block(const struct wire_heap *heap, __u64 address,
						       const struct wire_block *block)
{
	__u64 size = block->size_bytes, first_word = peek_word(heap->tgid, address);

	if (block->allocator == ALLOCATOR_GLIBC && glibc_has_freed(heap->tgid, address, size))
		return FOUND_FREED;
	if (block->allocator == ALLOCATOR_JEMALLOC && heap->jemalloc_root &&
	    jemalloc_has_freed(heap, address, size))
		return FOUND_FREED;
	if (block->fingerprint && first_word != block->first_word)
		return FOUND_FREED;
	if (!block->fingerprint || !would_show_free(heap, block))
		return FOUND_NO_SIGN;
	return fingerprint_of(heap->tgid, address, size) == block->fingerprint ? FOUND_INTACT
									       : FOUND_REWRITTEN;
}
