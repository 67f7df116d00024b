/*
 * The same code does more for each unit: particular functions cost more, or it asks more of the
 * disk.
 */
#include "analysis/inquiry.h"

#define NEXT_STEP                                                                                  \
	"compare its settings and its input with a peer's; `ebprof compare PEER.data NODE.data` shows each function's cost"
/* A probe that is slower than this leaves the machine under suspicion. */
#define MAX_PROBE_RATIO 1.15

static bool is_machine_cleared(const struct inquiry *inquiry)
{
	return inquiry->of[METRIC_SLOWEST_CORE].ratio < MAX_PROBE_RATIO &&
	       inquiry->of[METRIC_OF_PROBE(PROBE_FLOATING)].ratio < MAX_PROBE_RATIO;
}

/*
 * With less work, what runs by the clock costs more for each unit without costing more for each
 * second.
 */
static bool is_only_overhead(const struct inquiry *inquiry)
{
	const struct shifted_parts *culprits = &inquiry->shift.culprits;
	double own = 0, peers = 0;

	vec_each (part, culprits) {
		own += part->own;
		peers += part->peers;
	}
	if (!inquiry->shift.is_concentrated) {
		own = inquiry->of[METRIC_CPU].value;
		peers = inquiry->of[METRIC_CPU].peers;
	}
	return own * inquiry->of[METRIC_LOAD].ratio <
	       peers * metric_meanings[METRIC_CPU].min_effect;
}

static bool computes_more(const struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of;
	/*
	 * A program that waits more finds its caches cold and switches more, which is no difference
	 * in its work.
	 */
	bool is_held_up = inquiry->node->causes.count > has_found(inquiry, VERDICT_MORE_LOAD) ||
			  is_dearer(inquiry, METRIC_REPLIES) ||
			  is_dearer(inquiry, METRIC_CONTENTION);

	if (!has_cpu_left(inquiry) || (is_underloaded(inquiry) && is_only_overhead(inquiry)))
		return false;
	if (of[METRIC_INSTRUCTIONS].is_known && of[METRIC_LOAD].is_known)
		return of[METRIC_INSTRUCTIONS].is_high;
	if (inquiry->shift.is_concentrated)
		return !is_held_up ||
		       !text_equal(inquiry->shift.culprits.items[0].part->family, "[kernel]");
	/*
	 * Where one function is nearly everything, it cannot stand out, and the probes must clear
	 * the machine.
	 */
	return (!is_held_up || inquiry->cpu_left >= MIN_CPU_BESIDE) && !inquiry->shift.is_even &&
	       of[METRIC_LOAD].is_known && is_machine_cleared(inquiry);
}

/*
 * Peers that hardly use the disk differ among themselves by any factor, so their spread is no
 * guide.
 */
static bool is_beyond_peers(const struct inquiry *inquiry, enum metric metric)
{
	return inquiry->of[metric].ratio >
	       metric_meanings[metric].min_effect * inquiry->of[metric].peers_high;
}

static bool uses_disk_more(const struct inquiry *inquiry)
{
	return is_dearer(inquiry, METRIC_DISK) && inquiry->of[METRIC_LOAD].is_known &&
	       !is_underloaded(inquiry) &&
	       (is_beyond_peers(inquiry, METRIC_REQUESTS) ||
		is_beyond_peers(inquiry, METRIC_DISK_BYTES)) &&
	       !has_found(inquiry, VERDICT_MEMORY_PRESSURE) &&
	       !has_found(inquiry, VERDICT_IO_THROTTLED);
}

void rule_work_differs(struct inquiry *inquiry)
{
	const struct shift *shift = &inquiry->shift;
	AUTO_FREE char *where =
		shift_text(shift->is_concentrated ? &shift->culprits : &shift->functions);
	bool of_cpu = computes_more(inquiry), of_disk = uses_disk_more(inquiry);

	if (!of_cpu && !of_disk) {
		if (inquiry->of[METRIC_CPU].is_known && !is_dearer(inquiry, METRIC_CPU))
			rule_out(inquiry, phrase(inquiry, "its CPU time is %s",
						 contrast(inquiry, METRIC_CPU)));
		else if (shift->is_even)
			rule_out(inquiry,
				 phrase(inquiry, "every function is slower alike (%s)", where));
		return;
	}
	blame(inquiry,
	      (struct cause){
		      .size = (of_cpu ? claim_cpu(inquiry, INFINITY) : 0) +
			      (of_disk ? excess(inquiry, METRIC_DISK) : 0),
		      .is_of_cpu = !of_disk,
		      .summary = of_disk ? "it asks more of the disk for the same work"
					 : phrase(inquiry, "particular functions cost more: %s",
						  where),
		      .next_step = NEXT_STEP,
	      });
	if (of_cpu)
		cite(inquiry, METRIC_CPU,
		     shift->is_concentrated ? phrase(inquiry, "%s, all else %s", where,
						     ratio_text(shift->rest_ratio).text)
					    : phrase(inquiry, "%s", where));
	if (of_disk) {
		cite(inquiry, METRIC_REQUESTS, mostly_in(inquiry, &inquiry->summary->disk_site));
		cite(inquiry, METRIC_DISK_BYTES, NULL);
	}
}
