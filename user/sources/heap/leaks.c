/*
 * A block that has been through a gap may have been freed there, and its address handed out again.
 * Its bytes usually tell. Where a stack's blocks are all alike they do not, and then only age does:
 * an address that is being reused soon turns up in a later burst.
 */
#include "sources/heap/leaks.h"

#include <math.h>

/* The fewer blocks have turned up again, the further beyond the oldest of them others may. */
#define HORIZON_MARGIN 8.0
/* So many of a stack's blocks must have met a later burst, for the lack of frees to mean anything.
 */
#define MIN_WITNESSES 8
/* A site with fewer samples, all of one span, may have been called just then. */
#define MIN_SITE_SAMPLES 3

enum standing {
	SURE,
	PLAUSIBLE, /* it counts so far as the process has grown by that much */
	UNSURE,
};

struct judge {
	const struct blocks *blocks;
	const struct pace *pace;
	struct map witnesses;    /* by stack */
	struct map site_samples; /* each span's first counts as many */
	double widest_horizon;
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

static void survey(struct judge *judge)
{
	const struct blocks *blocks = judge->blocks;
	CLEANUP(map_free) struct map first_of_site = {};

	vec_each (fates, &blocks->fates)
		judge->widest_horizon = fmax(judge->widest_horizon, horizon_of(fates));
	for (uint32_t i = 0; i < blocks->list.count; i++) {
		const struct block *block = &blocks->list.items[i];
		uint32_t first = map_get(&first_of_site, block->site) ?: i + 1;
		bool is_other_span =
			blocks->list.items[first - 1].sample.span != block->sample.span;

		map_set(&first_of_site, block->site, first);
		map_set(&judge->site_samples, block->site,
			map_get(&judge->site_samples, block->site) +
				(is_other_span ? MIN_SITE_SAMPLES : 1));
		if (block->address && gaps_passed(judge, block) > 1)
			map_set(&judge->witnesses, block->sample.stack,
				map_get(&judge->witnesses, block->sample.stack) + 1);
	}
}

static enum standing standing_of(const struct judge *judge, const struct block *block)
{
	enum wire_heap_end end = judge->blocks->heap->end;
	const struct fates *fates = blocks_fates(judge->blocks, block->sample.stack);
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
		return fates ? UNSURE : PLAUSIBLE;
	if (block->finding != FOUND_INTACT)
		return UNSURE;
	return has_witnesses || gaps > judge->widest_horizon + 1 ? SURE : PLAUSIBLE;
}

static struct estimate scale_of(const struct judge *judge, const struct block *block)
{
	struct estimate scale = pace_scale(judge->pace, block->sample.span);

	if (map_get(&judge->site_samples, block->site) < MIN_SITE_SAMPLES)
		scale.value = scale.least = 1;
	return scale;
}

static struct estimate times(struct estimate scale, double share)
{
	return (struct estimate){ scale.value * share, scale.least * share, scale.most * share };
}

void leaks_each(const struct blocks *blocks, const struct pace *pace, double mapped_bytes,
		leak_visitor *visit, void *context)
{
	const struct wire_heap *heap = blocks->heap;
	struct judge judge = { blocks, .pace = pace };
	double bytes[UNSURE + 1] = {};

	if (!heap)
		return;
	survey(&judge);
	vec_each (block, &blocks->list)
		bytes[standing_of(&judge, block)] +=
			block->sample.drawn_bytes * scale_of(&judge, block).value;

	double grown_bytes =
		(double)((heap->pages - MIN(heap->least_pages, heap->pages)) * page_bytes());
	double backed =
		fmin(fmax(grown_bytes - mapped_bytes - bytes[SURE], 0) / bytes[PLAUSIBLE], 1);

	vec_each (block, &blocks->list) {
		enum standing standing = standing_of(&judge, block);
		double share = standing == SURE ? 1 : standing == PLAUSIBLE ? backed : 0;

		if (share > 0)
			visit(context, &block->sample, times(scale_of(&judge, block), share),
			      false);
		if (share < 1)
			visit(context, &block->sample, times(scale_of(&judge, block), 1 - share),
			      true);
	}
	map_free(&judge.witnesses);
	map_free(&judge.site_samples);
}
