/* It is short of memory. A cold cache faults as much, so there must also be signs of reclaim. */
#include "analysis/inquiry.h"

#define MIN_RECLAIM_SAMPLES 3

void rule_memory_pressure(struct inquiry *inquiry)
{
	const struct summary *summary = inquiry->summary;
	double hits = vitals_rise(&summary->vitals, "limit.memory_hits");
	bool is_limited = hits > 0 || summary->reclaim_samples >= MIN_RECLAIM_SAMPLES;
	/*
	 * Any cgroup that streams through files sits at its limit, and is none the worse until it
	 * has to read things twice.
	 */
	bool reads_again = inquiry->of[METRIC_REFAULTS].is_high;
	bool stalls = is_dearer(inquiry, METRIC_MEMORY);
	bool misses_cache = reads_again && inquiry->of[METRIC_DISK_BYTES].is_high &&
			    (is_dearer(inquiry, METRIC_DISK) || is_dearer(inquiry, METRIC_WORKING));

	if (!inquiry->of[METRIC_MEMORY].is_known)
		return;
	if (!misses_cache && !(stalls && (is_limited || reads_again))) {
		if (stalls) {
			inquiry->suspicion =
				"it waits for pages to be read in, as it would with a cold cache";
			inquiry->obstacle = "record again once it has warmed up";
		}
		rule_out(inquiry, stalls ? "it faults pages in, but nothing is being reclaimed"
					 : phrase(inquiry, "time stalled for memory is %s",
						  contrast(inquiry, METRIC_MEMORY)));
		return;
	}

	/* Faults and reclaim also cost CPU time, in the kernel. */
	blame(inquiry,
	      (struct cause){
		      .size = excess(inquiry, METRIC_MEMORY) +
			      (misses_cache ? excess(inquiry, METRIC_DISK) : 0) +
			      claim_cpu(inquiry, INFINITY),
		      .summary = hits > 0 ? "it keeps reaching its cgroup's memory limit"
					  : "it is short of memory",
		      .next_step =
			      hits > 0
				      ? "raise the limit (memory.max, memory.limit_in_bytes, or the container's), or shrink its working set"
				      : "see what holds the machine's memory with `ps aux --sort -rss`, or add more",
	      });
	cite(inquiry, METRIC_MEMORY, mostly_in(inquiry, &summary->memory_site));
	cite(inquiry, METRIC_REFAULTS, NULL);
	if (hits > 0)
		cite_text(inquiry, "limit.memory_hits",
			  phrase(inquiry, "it reached the limit %.0f times", hits));
	cite_fact(inquiry, "limit.memory_mib");
}
