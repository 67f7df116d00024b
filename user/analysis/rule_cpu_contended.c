/* Other processes hold the CPUs that the target is waiting for. */
#include "analysis/inquiry.h"

void rule_cpu_contended(struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of;
	const char *neighbour = inquiry->summary->neighbour.name;

	if (!of[METRIC_NEIGHBOURS].is_known)
		return;
	if (!is_dearer(inquiry, METRIC_NEIGHBOURS)) {
		rule_out(inquiry, phrase(inquiry, "time behind other processes is %s",
					 contrast(inquiry, METRIC_NEIGHBOURS)));
		return;
	}

	/*
	 * On a slower or busier machine the usual neighbours also hold the CPU for longer, and more
	 * often.
	 */
	double strain = has_found(inquiry, VERDICT_MORE_LOAD)
				? of[METRIC_LOAD].ratio
				: of[METRIC_CPU].ratio / inquiry->cpu_left;
	double usual = of[METRIC_NEIGHBOURS].peers * fmax(strain * strain, 1);

	blame(inquiry,
	      (struct cause){
		      .size = excess(inquiry, METRIC_NEIGHBOURS),
		      .is_knock_on = inquiry->node->causes.count &&
				     of[METRIC_NEIGHBOURS].value < 2 * usual,
		      .summary = phrase(inquiry, "it waits for a CPU that %s holds", neighbour),
		      .next_step =
			      phrase(inquiry, "stop or move %s, or keep the two on different cores",
				     neighbour),
	      });
	cite(inquiry, METRIC_NEIGHBOURS,
	     phrase(inquiry, "%s has %s of that", neighbour,
		    value_text(fmin(inquiry->summary->neighbour.time_s /
					    inquiry->summary->neighbours_s,
				    1),
			       "share")
			    .text));
}
