#include "sources/heap/inspect.h"

#include "host/process.h"

static void peek(__u32 tgid, void *out, __u64 size, __u64 address)
{
	if (!process_read((pid_t)tgid, address, out, size))
		memset(out, 0, size);
}

#include "bpf/sources/inspect.bpf.h"

#define MAX_SEARCHED_BYTES (64U << 20)
#define MAX_TRIED_WORDS    20000
#define LEAF_ALIGN         64
#define MAX_SLAB_BYTES     (64U << 10)
/* Below this, the classes of the two quanta overlap. */
#define MIN_TELLING_BYTES 33

enum wire_finding inspect_from_outside(const struct wire_heap *heap, uint64_t address,
				       const struct wire_block *block)
{
	return inspect_block(heap, address, block);
}

struct search {
	struct wire_heap *heap;
	uint64_t inode, address, size;
	uint64_t data_end; /* of the file's last mapping, which its zeroed data follows */
	size_t tried;
};

/* Returns the quantum with which the leaf describes the block, or 0. */
static uint32_t try_leaf(const struct search *search, uint64_t leaf)
{
	uint64_t entry = jemalloc_page_entry(search->heap->tgid, leaf, search->address);
	uint64_t size_class = entry >> JEMALLOC_CLASS_SHIFT, extent = entry & JEMALLOC_EXTENT_MASK;

	if (!size_class || size_class > JEMALLOC_MAX_CLASS ||
	    search->address - peek_word(search->heap->tgid, extent + EXTENT_ADDRESS) >=
		    MAX_SLAB_BYTES)
		return 0;
	for (uint32_t quantum = 3; quantum <= 4; quantum++)
		if (jemalloc_class_bytes(size_class - 1, quantum) < search->size &&
		    jemalloc_class_bytes(size_class, quantum) >= search->size)
			return quantum;
	return 0;
}

/* The root has no symbol once the library is stripped, but it is among the zeroed data. */
static void search_mapping(void *context, const struct mapped_code *code)
{
	struct search *search = context;
	struct wire_heap *heap = search->heap;
	uint64_t words[PAGE_BYTES / sizeof(uint64_t)];

	if (code->inode == search->inode)
		search->data_end = code->end;
	if (code->inode || code->start != search->data_end)
		return;
	for (uint64_t page = code->start; page < MIN(code->end, code->start + MAX_SEARCHED_BYTES);
	     page += PAGE_BYTES) {
		peek(heap->tgid, words, sizeof(words), page);
		for (size_t i = 0; i < ARRAY_SIZE(words) && search->tried < MAX_TRIED_WORDS; i++) {
			if (words[i] < MAX_SLAB_BYTES || words[i] % LEAF_ALIGN)
				continue;
			search->tried++;
			heap->jemalloc_quantum = try_leaf(search, words[i]);
			if (!heap->jemalloc_quantum)
				continue;
			heap->jemalloc_root =
				page + i * sizeof(*words) - jemalloc_root_offset(search->address);
			return;
		}
	}
}

bool inspect_find_jemalloc(struct wire_heap *heap, uint64_t inode, uint64_t address, uint64_t size)
{
	return size >= MIN_TELLING_BYTES &&
	       process_each_mapping("", (pid_t)heap->tgid, search_mapping,
				    &(struct search){ heap, inode, address, .size = size });
}
