#include "analysis/shift.h"

#include <math.h>

#include "base/text.h"
#include "base/units.h"

/* A culprit has at least this part of the excess, and rose by more than the whole. */
#define MIN_CULPRIT_EXCESS 0.1
/*
 * Their share of the samples must have risen by this many standard errors, allowing for shares that
 * wander by themselves.
 */
#define MIN_SHIFT_ERRORS 3.0
#define USUAL_WANDER     0.06
/* And the rest must have had no more than this part of the slowdown. */
#define MAX_REST_SLOWDOWN 0.5
/* A profile with more than this in one function is too plain to be called even. */
#define MAX_TOP_SHARE 0.6
/* There are many callers to choose from, so the share of one must have risen by this factor. */
#define MIN_CALLER_RISE 2
#define MAX_SHOWN       3
/* A function with fewer has no cost worth quoting. */
#define MIN_SAMPLES 5

static int by_falling_excess(const void *left, const void *right)
{
	const struct shifted_part *a = left, *b = right;

	return COMPARE(b->own - b->peers, a->own - a->peers);
}

static struct shifted_parts weigh(const struct peers *peers, const struct peer *node,
				  const struct part_list *parts, const struct standing *cpu)
{
	struct shifted_parts weighed = {};

	vec_each (part, parts)
		if (!part->name ||
		    part->cpu_s / node->summary->state_s[STATE_CPU] * node->summary->samples >=
			    MIN_SAMPLES)
			vec_push(&weighed,
				 { part,
				   cpu->value * part->cpu_s / node->summary->state_s[STATE_CPU],
				   cpu->peers * peers_share(peers, node, part) });
	vec_sort(&weighed, by_falling_excess);
	return weighed;
}

static void find_culprits(struct shift *shift, const struct shifted_parts *parts,
			  const struct standing *cpu, double sample_variance)
{
	double own = 0, peers = 0;

	shift->culprits.count = 0;
	vec_each (part, parts) {
		if (part->own - part->peers < MIN_CULPRIT_EXCESS * (cpu->value - cpu->peers) ||
		    part->own <= part->peers * cpu->ratio)
			continue;
		vec_push(&shift->culprits, *part);
		own += part->own / cpu->value;
		peers += part->peers / cpu->peers;
	}

	double mean = (own + peers) / 2, spread = mean * (1 - mean);

	shift->rest_ratio = cpu->ratio * (1 - own) / (1 - peers);
	shift->is_concentrated =
		shift->culprits.count &&
		own - peers >= MIN_SHIFT_ERRORS * hypot(sqrt(spread * sample_variance),
							spread * USUAL_WANDER) &&
		shift->rest_ratio - 1 <= MAX_REST_SLOWDOWN * (cpu->ratio - 1);
}

/* Or in all that one function calls, as with logging. It names the culprit better than a module. */
static void find_caller(struct shift *shift, struct shifted_parts callers,
			const struct standing *cpu, double sample_variance)
{
	struct shifted_part *best = NULL;
	struct shift found = {};

	vec_each (caller, &callers)
		if (!best ||
		    caller->own - caller->peers * cpu->ratio > best->own - best->peers * cpu->ratio)
			best = caller;
	if (best && best->own > MIN_CALLER_RISE * best->peers * cpu->ratio)
		find_culprits(&found, &(struct shifted_parts){ best, .count = 1 }, cpu,
			      sample_variance);
	if (found.is_concentrated) {
		vec_free(&shift->culprits);
		shift->culprits = found.culprits;
		shift->rest_ratio = found.rest_ratio;
		shift->is_concentrated = true;
	} else {
		vec_free(&found.culprits);
	}
	vec_free(&callers);
}

struct shift shift_find(const struct peers *peers, const struct peer *node,
			const struct standing *cpu)
{
	const struct summary *summary = node->summary;
	double sample_variance = 1 / summary->samples + 1 / peers_samples(peers, node);
	struct shift shift = {};

	if (!cpu->is_known || !(cpu->value > cpu->peers && cpu->peers > 0) ||
	    !isfinite(sample_variance))
		return shift;
	shift.functions = weigh(peers, node, &summary->functions, cpu);
	shift.modules = weigh(peers, node, &summary->modules, cpu);
	find_culprits(&shift, &shift.functions, cpu, sample_variance);
	/* The excess may be in many small functions of one library, or of the kernel. */
	if (!shift.is_concentrated)
		find_culprits(&shift, &shift.modules, cpu, sample_variance);
	if (!shift.is_concentrated || !shift.culprits.items[0].part->name)
		find_caller(&shift, weigh(peers, node, &summary->callers, cpu), cpu,
			    sample_variance);
	shift.is_even = !shift.is_concentrated;
	vec_each (function, &shift.functions)
		shift.is_even &= function->own <= MAX_TOP_SHARE * cpu->value;
	return shift;
}

bool shift_is_in_kernel(const struct shift *shift)
{
	return text_equal(shift->culprits.items[0].part->family, "[kernel]");
}

char *shift_text(const struct shifted_parts *parts)
{
	char *text = alloc_text("");

	for (size_t i = 0;
	     i < MIN(parts->count, MAX_SHOWN) && parts->items[i].own > parts->items[i].peers; i++) {
		const struct shifted_part *item = &parts->items[i];
		const char *name = item->part->name ?: item->part->module;
		AUTO_FREE char *before = text;

		/* A C++ function's parameters would fill the line. */
		text = alloc_printf("%s%s%.*s%s %s", before, i ? ", " : "",
				    (int)MIN(1 + strcspn(name + (*name != 0), "("), 80), name,
				    item->part->has_callees ? " and its callees" : "",
				    item->peers > item->own / 1000
					    ? ratio_text(item->own / item->peers).text
					    : "(not on peers)");
	}
	return text;
}

void shift_release(struct shift *shift)
{
	vec_free(&shift->functions);
	vec_free(&shift->modules);
	vec_free(&shift->culprits);
}
