#include "sources/heap/blocks.h"

#include <bpf/bpf.h>

#include "base/file.h"
#include "base/random.h"
#include "sources/heap/inspect.h"

#define MAX_FATES 65536

struct block_table block_table_read(int fd, uint64_t complete_ns)
{
	struct block_table table = { table_read(fd, TABLE_KEEP), .complete_ns = complete_ns };

	for (uint32_t i = 0; i < table.copy.count; i++)
		map_set(&table.by_ticket, ((const struct wire_block *)table.copy.values)[i].ticket,
			i + 1);
	return table;
}

void block_table_release(struct block_table *table)
{
	table_copy_release(&table->copy);
	map_free(&table->by_ticket);
}

void blocks_add(struct blocks *blocks, struct block block)
{
	vec_push(&blocks->list, block);
	map_set(&blocks->by_ticket, block.wire.ticket, (uint32_t)blocks->list.count);
}

static struct fates *fates_of(struct blocks *blocks, uint32_t stack)
{
	return intern_row(&blocks->fate_keys, &blocks->fates,
			  blocks->fates.count < MAX_FATES || blocks_fates(blocks, stack) ? stack
											 : 0);
}

const struct fates *blocks_fates(const struct blocks *blocks, uint32_t stack)
{
	uint32_t id = intern_find(&blocks->fate_keys, &(uint64_t){ stack }, sizeof(uint64_t));

	return id ? &blocks->fates.items[id - 1] : NULL;
}

static bool has_memory(pid_t tgid)
{
	int64_t pages;

	return file_number(&pages, "/proc/%d/statm", tgid) && pages;
}

/* Memory that has gone reads as zeros, and BPF learns of that only a moment later. */
static bool is_readable(const struct blocks *blocks)
{
	return blocks->heap && !blocks->heap->end && has_memory((pid_t)blocks->heap->tgid);
}

/* A block that is known to be freed shows whether those of its stack can pass for live ones. */
void blocks_on_release(struct blocks *blocks, const struct wire_heap_event *event)
{
	uint32_t number = map_get(&blocks->by_ticket, event->block.ticket);

	if (!number || !blocks->heap)
		return;

	struct fates *fates = fates_of(blocks, blocks->list.items[number - 1].sample.stack);
	bool is_unchanged = blocks->heap->end ? fates->unchanged == fates->freed
					      : inspect_from_outside(blocks->heap, event->address,
								     &event->block) == FOUND_INTACT;

	fates->freed++;
	fates->unchanged += is_unchanged;
	if (is_unchanged)
		fates->unchanged_gaps = MAX(fates->unchanged_gaps, event->gaps_passed);
}

static void forget(struct blocks *blocks, const struct block *block)
{
	if (block->address && blocks->heap)
		bpf_map_delete_elem(blocks->table_fd,
				    &(struct wire_block_key){ blocks->heap->tgid, block->address });
	span_drop(block->sample.span);
}

static void sweep(struct blocks *blocks)
{
	size_t count = blocks->list.count;

	map_free(&blocks->by_ticket);
	blocks->list.count = 0;
	for (size_t i = 0; i < count; i++)
		if (blocks->list.items[i].finding == FOUND_FREED)
			forget(blocks, &blocks->list.items[i]);
		else
			blocks_add(blocks, blocks->list.items[i]);
}

static void look_up(struct block *block, const struct block_table *table)
{
	uint32_t number = map_get(&table->by_ticket, block->wire.ticket);

	if (number) {
		block->address =
			((const struct wire_block_key *)table->copy.keys)[number - 1].address;
		block->wire = ((const struct wire_block *)table->copy.values)[number - 1];
		block->finding = (enum wire_finding)block->wire.finding ?: block->finding;
		block->is_untraceable = false;
	} else if (!block->is_untraceable && block->sample.time_ns < table->complete_ns) {
		block->address = 0;
		block->finding = FOUND_FREED;
	}
}

/* New ones always, and the others by turns. */
static void inspect(struct blocks *blocks, size_t most)
{
	size_t count = blocks->list.count, first = count ? blocks->next_inspected % count : 0;
	AUTO_FREE enum wire_finding *findings = alloc_zeroed(count, sizeof(*findings));

	for (size_t i = 0; i < count; i++) {
		const struct block *block = &blocks->list.items[i];

		if (block->address && block->wire.gaps != blocks->heap->gaps &&
		    (!block->finding || (i + count - first) % count < most))
			findings[i] =
				inspect_from_outside(blocks->heap, block->address, &block->wire);
	}
	blocks->next_inspected = first + MIN(most, count);
	count = is_readable(blocks) ? count : 0;
	for (size_t i = 0; i < count; i++)
		blocks->list.items[i].finding = findings[i] ?: blocks->list.items[i].finding;
}

void blocks_update(struct blocks *blocks, const struct block_table *table, size_t max_inspected)
{
	vec_each (block, &blocks->list)
		look_up(block, table);
	if (blocks->heap && blocks->heap->gaps && !blocks->heap->end)
		inspect(blocks, max_inspected);
	vec_each (block, &blocks->list)
		if (block->finding == FOUND_FREED)
			fates_of(blocks, block->sample.stack)->freed += !!block->address;
	sweep(blocks);
}

void blocks_thin(struct blocks *blocks, const struct pace *pace, double mean_bytes,
		 uint64_t *random)
{
	vec_each (block, &blocks->list) {
		double least_bytes = mean_bytes / pace_scale(pace, block->sample.span).value;

		if (!block->address && !block->is_untraceable)
			continue;
		if (random_between(random, 0, least_bytes) >= block->sample.drawn_bytes)
			block->finding = FOUND_FREED;
		block->sample.drawn_bytes = MAX(block->sample.drawn_bytes, least_bytes);
	}
	sweep(blocks);
}

void blocks_release(struct blocks *blocks)
{
	vec_each (block, &blocks->list)
		forget(blocks, block);
	vec_free(&blocks->list);
	vec_free(&blocks->fates);
	map_free(&blocks->by_ticket);
	intern_free(&blocks->fate_keys);
}
