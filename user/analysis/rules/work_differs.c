/*
 * The same code does more for each unit: particular functions cost more, or it asks more of the
 * disk.
 */
#include "analysis/rules/rules.h"

/* A probe that is slower than this leaves the machine under suspicion. */
#define MAX_PROBE_RATIO 1.15

static bool is_machine_cleared(const struct rule_context *context)
{
	return context->of[METRIC_SLOWEST_CORE].ratio < MAX_PROBE_RATIO &&
	       context->of[METRIC_OF_PROBE(PROBE_FLOATING)].ratio < MAX_PROBE_RATIO;
}

/*
 * With less work, what runs by the clock costs more for each unit without costing more for each
 * second.
 */
static bool is_only_overhead(const struct rule_context *context)
{
	const struct shifted_parts *culprits = &context->shift.culprits;
	double own = 0, peers = 0;

	vec_each (part, culprits) {
		own += part->own;
		peers += part->peers;
	}
	if (!context->shift.is_concentrated) {
		own = context->of[METRIC_CPU].value;
		peers = context->of[METRIC_CPU].peers;
	}
	return own * context->of[METRIC_LOAD].ratio <
	       peers * metric_meanings[METRIC_CPU].min_effect;
}

static bool computes_more(const struct rule_context *context)
{
	const struct standing *of = context->of;
	/*
	 * A program that waits more finds its caches cold and switches more, which is no difference
	 * in its work.
	 */
	bool is_held_up = context->node->causes.count > has_found(context, VERDICT_MORE_LOAD) ||
			  is_more_expensive(context, METRIC_REPLIES) ||
			  is_more_expensive(context, METRIC_CONTENTION);

	if (!has_cpu_left(context) || (is_underloaded(context) && is_only_overhead(context)))
		return false;
	if (of[METRIC_INSTRUCTIONS].is_known && of[METRIC_LOAD].is_known)
		return of[METRIC_INSTRUCTIONS].is_high;
	if (context->shift.is_concentrated)
		return !is_held_up || !shift_is_in_kernel(&context->shift);
	/*
	 * Where one function is nearly everything, it cannot stand out, and the probes must clear
	 * the machine.
	 */
	return (!is_held_up || context->cpu_left >= MIN_CPU_BESIDE) && !context->shift.is_even &&
	       of[METRIC_LOAD].is_known && is_machine_cleared(context);
}

/*
 * Peers that hardly use the disk differ among themselves by any factor, so their spread is no
 * guide.
 */
static bool is_beyond_peers(const struct rule_context *context, enum metric metric)
{
	return context->of[metric].ratio >
	       metric_meanings[metric].min_effect * context->of[metric].peers_high;
}

static bool uses_disk_more(const struct rule_context *context)
{
	return is_more_expensive(context, METRIC_DISK) && context->of[METRIC_LOAD].is_known &&
	       !is_underloaded(context) &&
	       (is_beyond_peers(context, METRIC_REQUESTS) ||
		is_beyond_peers(context, METRIC_DISK_BYTES)) &&
	       !has_found(context, VERDICT_MEMORY_PRESSURE) &&
	       !has_found(context, VERDICT_IO_THROTTLED);
}

void rule_work_differs(struct rule_context *context)
{
	const struct shift *shift = &context->shift;
	AUTO_FREE char *where =
		shift_text(shift->is_concentrated ? &shift->culprits : &shift->functions);
	bool of_cpu = computes_more(context), of_disk = uses_disk_more(context);

	if (!of_cpu && !of_disk) {
		if (context->of[METRIC_CPU].is_known && !is_more_expensive(context, METRIC_CPU))
			rule_out(context, phrase(context, "its CPU time is %s",
						 contrast(context, METRIC_CPU)));
		else if (shift->is_even)
			rule_out(context,
				 phrase(context, "every function is slower alike (%s)", where));
		return;
	}
	blame(context,
	      (struct cause){
		      .size = (of_cpu ? claim_cpu(context, INFINITY) : 0) +
			      (of_disk ? excess(context, METRIC_DISK) : 0),
		      .is_of_cpu = !of_disk,
		      .summary = of_disk ? "it asks more of the disk for the same work"
					 : phrase(context, "particular functions cost more: %s",
						  where),
		      .next_step = phrase(
			      context,
			      "compare its settings and its input with a peer's; %s shows each function's cost",
			      compare_command(context)),
	      });
	if (of_cpu)
		cite(context, METRIC_CPU,
		     shift->is_concentrated ? phrase(context, "%s, all else %s", where,
						     ratio_text(shift->rest_ratio).text)
					    : phrase(context, "%s", where));
	if (of_disk) {
		cite(context, METRIC_REQUESTS, mostly_in(context, &context->summary->disk_site));
		cite(context, METRIC_DISK_BYTES, NULL);
	}
}
