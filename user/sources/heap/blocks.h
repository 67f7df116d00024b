/* The sampled blocks of one process whose frees have not been seen, and what is known of each. */
#pragma once

#include "kernel/tables.h"
#include "sources/heap/sample.h"

struct block {
	struct sample sample;
	uint64_t site;
	uint64_t address; /* 0 until it has been found in BPF's table */
	struct wire_block wire;
	enum wire_finding finding;
	bool is_untraceable; /* there was no probe where its address came back */
};

/* What became of a stack's blocks. */
struct fates {
	uint32_t freed; /* after a gap */
	/* Those of them that were seen to be freed, and looked afterwards just as they had before.
	 */
	uint32_t unchanged, unchanged_gaps; /* the second is the most that any had been through */
};

/* Set the first, zero the rest, and end with blocks_release. */
struct blocks {
	int table_fd;
	struct wire_heap *heap; /* NULL if the process has no probes */
	VEC(struct block) list;
	struct map by_ticket; /* to an index plus one */
	struct intern fate_keys;
	VEC(struct fates) fates; /* in step with fate_keys, which are stacks */
	size_t next_inspected;
	bool is_of_new_program; /* whose first burst is no sample of what comes after */
};

/* BPF's table of the blocks of all processes, at one moment. End with block_table_release. */
struct block_table {
	struct table_copy copy;
	struct map by_ticket;
	uint64_t complete_ns; /* a block from before then that it lacks has been freed */
};

struct block_table block_table_read(int fd, uint64_t complete_ns);
void block_table_release(struct block_table *table);

/* Takes the sample's hold on its span. */
void blocks_add(struct blocks *blocks, struct block block);

void blocks_on_release(struct blocks *blocks, const struct wire_heap_event *event);

/* Forgets those that have been freed. It reads the process's memory for at most so many. */
void blocks_update(struct blocks *blocks, const struct block_table *table, size_t max_inspected);

/* As mappings_thin. */
void blocks_thin(struct blocks *blocks, const struct pace *pace, double mean_bytes,
		 uint64_t *random);

/* NULL if none of the stack's blocks has been freed. */
const struct fates *blocks_fates(const struct blocks *blocks, uint32_t stack);

/* Forgets them all, as at an exec. */
void blocks_release(struct blocks *blocks);
