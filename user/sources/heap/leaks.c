/*
 * A block that has been through a gap may have been freed there, and its address handed out again.
 * Its bytes usually tell, but not where blocks are alike. Then age is some evidence, since an
 * address that is being reused soon turns up in a later burst. But a real leak may have taken it
 * for good, so if the stack is known to free such blocks, they count only for unexplained growth.
 */
#include "sources/heap/leaks.h"

#include <math.h>

/* The fewer blocks have turned up again, the further beyond the oldest of them others may. */
#define HORIZON_MARGIN 8.0
/* So many of a stack's blocks must have met a later burst, for a lack of frees to count. */
#define MIN_WITNESSES 8
/* With the allocator's own share, sure leaks may explain this much more than their estimate. */
#define SURE_MARGIN 1.3
/* A leak that may have taken over another stack's blocks must fall this far short to blame that. */
#define LOOKALIKE_MARGIN 3.0

enum standing {
	SURE,
	PLAUSIBLE, /* it counts so far as the process has grown by that much */
	UNSURE,
};

enum likeness {
	UNIQUE,
	LIKE_OWN,   /* another block of its stack has the same bytes */
	LIKE_OTHER, /* one of another stack has */
};

struct judge {
	const struct blocks *blocks;
	const struct pace *pace;
	struct map witnesses; /* by stack */
	struct map recurring; /* the sites that have blocks from more than one burst */
	struct map likeness;  /* by appearance */
	struct map freeable;  /* the appearances that a stack that is known to free has */
	double widest_horizon;
	bool is_overfull; /* too many blocks seem sure */
};

/* After so many gaps, a block that had been freed would have turned up again. */
static double horizon_of(const struct fates *fates)
{
	return fates && fates->unchanged
		       ? (1 + HORIZON_MARGIN / fates->unchanged) * fates->unchanged_gaps + 1
		       : 0;
}

static uint32_t gaps_passed(const struct judge *judge, const struct block *block)
{
	return judge->blocks->heap->gaps - block->wire.gaps;
}

static uint64_t appearance_of(const struct block *block)
{
	return block->wire.fingerprint + 2 * block->wire.size_bytes;
}

static void count_blocks(struct judge *judge)
{
	const struct blocks *blocks = judge->blocks;
	CLEANUP(map_free) struct map first_of_site = {};
	CLEANUP(map_free) struct map first_alike = {};

	for (uint32_t i = 0; i < blocks->list.count; i++) {
		const struct block *block = &blocks->list.items[i];
		uint64_t appearance = appearance_of(block);
		uint32_t first = map_get(&first_of_site, block->site) ?: i + 1;
		uint32_t alike = map_get(&first_alike, appearance);

		map_set(&first_of_site, block->site, first);
		if (blocks->list.items[first - 1].sample.burst != block->sample.burst)
			map_set(&judge->recurring, block->site, true);
		if (block->address && gaps_passed(judge, block) > 1)
			map_set(&judge->witnesses, block->sample.stack,
				map_get(&judge->witnesses, block->sample.stack) + 1);
		if (blocks_fates(blocks, block->sample.stack))
			map_set(&judge->freeable, appearance, true);
		if (!alike)
			map_set(&first_alike, appearance, i + 1);
		else if (blocks->list.items[alike - 1].sample.stack != block->sample.stack)
			map_set(&judge->likeness, appearance, LIKE_OTHER);
		else if (!map_get(&judge->likeness, appearance))
			map_set(&judge->likeness, appearance, LIKE_OWN);
	}
}

static enum standing standing_of(const struct judge *judge, const struct block *block)
{
	enum wire_heap_end end = judge->blocks->heap->end;
	const struct fates *fates = blocks_fates(judge->blocks, block->sample.stack);
	enum likeness likeness = map_get(&judge->likeness, appearance_of(block));
	bool has_witnesses = map_get(&judge->witnesses, block->sample.stack) >= MIN_WITNESSES;
	uint32_t gaps = gaps_passed(judge, block);

	if (!block->address || end == HEAP_LOST)
		return UNSURE;
	if (!gaps)
		return SURE;
	/* It may have freed everything on its way out. */
	if (end == HEAP_EXITED || gaps <= horizon_of(fates))
		return UNSURE;
	if (block->finding == FOUND_REWRITTEN)
		return fates && fates->freed ? UNSURE : PLAUSIBLE;
	if (block->finding != FOUND_INTACT || (judge->is_overfull && likeness == LIKE_OTHER))
		return UNSURE;
	if (horizon_of(fates) || (likeness && (judge->is_overfull || fates)))
		return PLAUSIBLE;
	return has_witnesses || gaps > judge->widest_horizon + 1 ? SURE : PLAUSIBLE;
}

/* A site that leaked in only one burst may have been called just then. */
static struct estimate scale_of(const struct judge *judge, const struct block *block)
{
	struct estimate scale = pace_scale(judge->pace, block->sample.span);

	if (!gaps_passed(judge, block))
		return (struct estimate){ 1, 1, 1 };
	if (!map_get(&judge->recurring, block->site) &&
	    (judge->blocks->heap->gaps > 1 || judge->blocks->is_of_new_program))
		scale.value = scale.least = 1;
	return scale;
}

/* How much of the process's growth a sure block may account for. */
static double explained_by(const struct judge *judge, const struct block *block)
{
	struct estimate scale = scale_of(judge, block);
	bool has_lookalikes =
		gaps_passed(judge, block) && map_get(&judge->freeable, appearance_of(block));

	return block->sample.drawn_bytes *
	       fmax(scale.most, (has_lookalikes ? LOOKALIKE_MARGIN : SURE_MARGIN) * scale.value);
}

static double grown_bytes(const struct wire_heap *heap)
{
	return (double)((heap->pages - MIN(heap->least_pages, heap->pages)) * page_bytes());
}

/*
 * Too many blocks seem sure if they would not fit in the process, where each that was written to
 * has at least a page; or if they and the frees that were seen add up to more than was allocated.
 */
static void survey(struct judge *judge)
{
	const struct wire_heap *heap = judge->blocks->heap;
	double page = (double)page_bytes(), resident_bytes = 0, count = 0;

	vec_each (fates, &judge->blocks->fates)
		judge->widest_horizon = fmax(judge->widest_horizon, horizon_of(fates));
	count_blocks(judge);
	vec_each (block, &judge->blocks->list) {
		double size = (double)block->wire.size_bytes;

		if (standing_of(judge, block) != SURE || !gaps_passed(judge, block))
			continue;
		count += block->sample.drawn_bytes / size;
		if (block->wire.first_word)
			resident_bytes += block->sample.drawn_bytes * scale_of(judge, block).least *
					  fmin(page / size, 1);
	}
	judge->is_overfull = resident_bytes > SURE_MARGIN * page * (double)heap->pages ||
			     count + (double)MIN(heap->frees, heap->allocations) >
				     SURE_MARGIN * (double)heap->allocations;
}

static void release(struct judge *judge)
{
	map_free(&judge->witnesses);
	map_free(&judge->recurring);
	map_free(&judge->likeness);
	map_free(&judge->freeable);
}

void leaks_fit_pace(const struct blocks *blocks, struct pace *pace, double mapped_bytes)
{
	CLEANUP(release) struct judge judge = { blocks, .pace = pace };
	double bytes_by_ns = 0, explained_bytes = mapped_bytes;

	if (!blocks->heap)
		return;
	survey(&judge);
	vec_each (block, &blocks->list) {
		const struct span *span = block->sample.span;
		double scale = scale_of(&judge, block).value;

		if (standing_of(&judge, block) != SURE)
			continue;
		if (span->is_busy && scale > 1)
			bytes_by_ns += block->sample.drawn_bytes * span->gap_ns / span->hits;
		explained_bytes += block->sample.drawn_bytes * (span->is_busy ? 1 : scale);
	}
	pace->fitted_work_ns = bytes_by_ns / fmax(grown_bytes(blocks->heap) - explained_bytes, 1);
}

void leaks_each(const struct blocks *blocks, const struct pace *pace, double mapped_bytes,
		leak_visitor *visit, void *context)
{
	const struct wire_heap *heap = blocks->heap;
	CLEANUP(release) struct judge judge = { blocks, .pace = pace };
	double plausible_bytes = 0, explained_bytes = mapped_bytes;

	if (!heap)
		return;
	survey(&judge);
	vec_each (block, &blocks->list) {
		enum standing standing = standing_of(&judge, block);

		if (standing == PLAUSIBLE)
			plausible_bytes +=
				block->sample.drawn_bytes * scale_of(&judge, block).value;
		else if (standing == SURE)
			explained_bytes += explained_by(&judge, block);
	}

	double backed = fmin(fmax(grown_bytes(heap) - explained_bytes, 0) / plausible_bytes, 1);

	vec_each (block, &blocks->list) {
		enum standing standing = standing_of(&judge, block);
		double share = standing == SURE ? 1 : standing == PLAUSIBLE ? backed : 0;

		if (share > 0)
			visit(context, &block->sample,
			      estimate_times(scale_of(&judge, block), share), false);
		if (share < 1)
			visit(context, &block->sample,
			      estimate_times(scale_of(&judge, block), 1 - share), true);
	}
}
