#include "runtimes/ruby/lines.h"

#include "runtimes/memory.h"

#define ENTRY_BYTES 12 /* its line comes first */

struct line_table {
	uint64_t entries, positions;
	uint32_t count;
	uint64_t ranks;
};

/*
 * A bit for each word of code says whether an entry begins there, so the entry for a word is given
 * by the number of bits that are set up to it. For the first words that number is stored outright.
 */
#define DIRECT_WORDS    54
#define DIRECT_PER_WORD 9
#define DIRECT_BITS     7
#define BLOCK_BITS      512
#define PART_RANK_BITS  9

struct rank_block {
	uint32_t rank;       /* of the blocks before it */
	uint64_t part_ranks; /* within it, of the parts before each but the first */
	uint64_t parts[BLOCK_BITS / 64];
};

static uint64_t rank_of(pid_t pid, uint64_t ranks, uint64_t position)
{
	struct rank_block block;

	if (position < DIRECT_WORDS)
		return memory_word(pid, ranks + position / DIRECT_PER_WORD * sizeof(uint64_t)) >>
			       position % DIRECT_PER_WORD * DIRECT_BITS &
		       ((1U << DIRECT_BITS) - 1);
	position -= DIRECT_WORDS;
	if (!process_read(pid,
			  ranks + DIRECT_WORDS / DIRECT_PER_WORD * sizeof(uint64_t) +
				  position / BLOCK_BITS * sizeof(block),
			  &block, sizeof(block)))
		return 0;

	uint64_t part = position % BLOCK_BITS / 64;
	uint64_t before = part ? block.part_ranks >> (part - 1) * PART_RANK_BITS &
					  ((1U << PART_RANK_BITS) - 1)
			       : 0;

	return block.rank + before +
	       (uint64_t)__builtin_popcountll(block.parts[part] << (63 - position % 64));
}

unsigned ruby_line(const struct ruby_heap *heap, uint64_t body, uint64_t end_word)
{
	struct line_table table;

	if (!process_read(heap->pid, body + heap->version->body_lines, &table, sizeof(table)))
		return 0;

	uint64_t rank =
		table.count == 1 ? 1 : rank_of(heap->pid, table.ranks, end_word - !!end_word);
	int32_t line = rank - 1 < table.count
			       ? (int32_t)memory_number(heap->pid,
							table.entries + (rank - 1) * ENTRY_BYTES,
							sizeof(line))
			       : 0;

	return (unsigned)MAX(line, 0);
}
