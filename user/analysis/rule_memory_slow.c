/* Fixed walks through memory take longer, though the cores are no slower. */
#include "analysis/inquiry.h"

void rule_memory_slow(struct inquiry *inquiry)
{
	const enum metric latency = METRIC_OF_PROBE(PROBE_LATENCY),
			  bandwidth = METRIC_OF_PROBE(PROBE_BANDWIDTH);
	const struct standing *of = inquiry->of;
	double ratio = fmax(of[latency].ratio, of[bandwidth].ratio);

	if (!of[latency].is_known || has_found(inquiry, VERDICT_CPU_SLOW))
		return;
	if (!of[latency].is_high && !of[bandwidth].is_high) {
		if (ratio < metric_meanings[bandwidth].min_effect)
			rule_out(inquiry,
				 phrase(inquiry, "fixed walks through memory take %s as long",
					ratio_text(ratio).text));
		return;
	}
	cite(inquiry, latency, NULL);
	cite(inquiry, bandwidth, NULL);
	if (!has_cpu_left(inquiry) && of[METRIC_LOAD].is_known)
		return;
	/* Unlike a core, memory is shared with all that runs, the target included. */
	if (inquiry->node->causes.count || inquiry->node->is_idle ||
	    of[METRIC_OTHERS_CPU].is_high || of[METRIC_INSTRUCTIONS].is_high) {
		cite(inquiry, METRIC_OTHERS_CPU, NULL);
		inquiry->suspicion = "its memory is slower, but may only be busier";
		inquiry->obstacle = "run `ebprof probe` on it while nothing else runs";
		return;
	}
	blame(inquiry,
	      (struct cause){
		      .size = claim_cpu(inquiry, ratio * ratio),
		      .is_of_cpu = true,
		      .summary = "this machine's memory is slower",
		      .next_step =
			      "have its memory modules and NUMA layout checked, or migrate it; reproduce with `ebprof probe`",
	      });
}
