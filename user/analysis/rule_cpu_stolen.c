/* The hypervisor gives the machine's CPUs to others. To the target, that is time on a CPU. */
#include "analysis/inquiry.h"

#define MIN_SLOWDOWN 1.1

void rule_cpu_stolen(struct inquiry *inquiry)
{
	const struct standing *steal = &inquiry->of[METRIC_STEAL];
	bool is_felt = !inquiry->of[METRIC_LOAD].is_known ||
		       fmax(inquiry->of[METRIC_CPU].ratio, inquiry->of[METRIC_WORKING].ratio) >=
			       MIN_SLOWDOWN;

	if (!steal->is_known || inquiry->node->is_idle)
		return;
	if (!steal->is_high || !is_felt) {
		rule_out(inquiry, phrase(inquiry, "steal is %s", contrast(inquiry, METRIC_STEAL)));
		return;
	}

	double share = steal->value - steal->peers;

	claim_cpu(inquiry, 1 / (1 - fmin(share, 0.99)));
	blame(inquiry,
	      (struct cause){
		      .size = share * (inquiry->of[METRIC_CPU].value +
				       fmax(inquiry->of[METRIC_RUNQUEUE].value, 0)),
		      .summary = phrase(
			      inquiry,
			      "the hypervisor takes %s of the CPU time that this machine asks for",
			      value_text(steal->value, "share").text),
		      .next_step =
			      "move it to a host that is less crowded; if it is a burstable instance, check its CPU credits",
	      });
	cite(inquiry, METRIC_STEAL, NULL);
}
