/* It is given less work, or none. */
#include "analysis/inquiry.h"

void rule_less_load(struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of, *load = &of[METRIC_LOAD];
	bool is_idle = inquiry->node->is_idle && inquiry->node->peer_count;
	bool sleeps = of[METRIC_SLEEPING_THREADS].is_high && !of[METRIC_UNFED_THREADS].is_high;
	bool is_unhindered = !inquiry->node->causes.count && !is_dearer(inquiry, METRIC_WORKING) &&
			     !is_dearer(inquiry, METRIC_CPU);

	if (!is_idle && !inquiry->polls_in_vain && !is_underloaded(inquiry) &&
	    !(may_lack_input(inquiry) && is_unhindered)) {
		if (load->is_known)
			rule_out(inquiry, load->is_low
						  ? "it does less work, but has no time to spare"
						  : phrase(inquiry, "it does %s the peers' work",
							   ratio_text(load->ratio).text));
		return;
	}
	blame(inquiry,
	      (struct cause){
		      .is_knock_on = true,
		      .summary =
			      is_idle ? "it is idle"
				      : phrase(inquiry,
					       "it does %s the work of its peers, and has time to spare",
					       ratio_text(load->ratio).text),
		      .next_step =
			      sleeps ? "see why it sleeps: after finding nothing to do, or because of a back-off or a rate limit in its settings"
				     : "look at what feeds it: its partitions, its place in the balancer, or whether it is connected at all",
	      });
	cite(inquiry, METRIC_LOAD, NULL);
	cite(inquiry, METRIC_WORKING_THREADS, NULL);
	cite(inquiry, sleeps ? METRIC_SLEEPING_THREADS : METRIC_UNFED_THREADS,
	     sleeps ? mostly_in(inquiry, &inquiry->summary->sleep_site) : NULL);
	if (has_cpu_left(inquiry))
		cite(inquiry, METRIC_CPU, "fixed costs are shared by fewer units");
	if (of[METRIC_LOCKED_THREADS].value > of[METRIC_LOCKED_THREADS].peers)
		not_measured(
			inquiry, "parked_threads",
			"whether threads that wait on a condition or a semaphore have work: they count as idle");
	if (is_idle)
		not_measured(
			inquiry, "unanswered_request",
			"whether it awaits a reply that never came: `ebprof report --view wait` shows where it waits");
}
