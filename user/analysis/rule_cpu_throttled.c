/* A quota stops it, or its own threads queue because they may use fewer cores. */
#include "analysis/inquiry.h"

static bool is_confined(const struct inquiry *inquiry)
{
	const char *theirs = other_fact(inquiry, "limit.cpus_allowed");

	return theirs &&
	       strtod(own_fact(inquiry, "limit.cpus_allowed"), NULL) < strtod(theirs, NULL) &&
	       excess(inquiry, METRIC_RUNQUEUE) > 2 * excess(inquiry, METRIC_NEIGHBOURS);
}

void rule_cpu_throttled(struct inquiry *inquiry)
{
	const char *quota = peers_fact(inquiry->peers, &inquiry->node->peer, "limit.cpu_quota");
	bool is_usual = quota && !text_equal(quota, "none") &&
			text_equal(quota, own_fact(inquiry, "limit.cpu_quota"));

	if (is_dearer(inquiry, METRIC_THROTTLED)) {
		blame(inquiry,
		      (struct cause){
			      .size = excess(inquiry, METRIC_THROTTLED),
			      /*
			       * Under the same quota as its peers, what needs explaining is why it
			       * reaches it.
			       */
			      .is_knock_on = is_usual && (is_dearer(inquiry, METRIC_CPU) ||
							  has_found(inquiry, VERDICT_MORE_LOAD)),
			      .summary = "its cgroup's CPU quota stops it",
			      .next_step =
				      "raise or remove the quota (cpu.max, cpu.cfs_quota_us, or the container's CPU limit)",
		      });
		cite(inquiry, METRIC_THROTTLED, NULL);
		cite_fact(inquiry, "limit.cpu_quota");
	} else if (is_dearer(inquiry, METRIC_RUNQUEUE) && is_confined(inquiry)) {
		blame(inquiry,
		      (struct cause){
			      .size = excess(inquiry, METRIC_RUNQUEUE) -
				      excess(inquiry, METRIC_NEIGHBOURS),
			      .summary =
				      "its threads queue for each other, on fewer cores than the peers may use",
			      .next_step =
				      "give it as many cores as its peers have (taskset, or the cgroup's cpuset)",
		      });
		cite(inquiry, METRIC_RUNQUEUE, NULL);
	} else if (inquiry->of[METRIC_THROTTLED].is_known) {
		rule_out(inquiry, inquiry->of[METRIC_THROTTLED].value
					  ? phrase(inquiry, "a quota stops it for %s",
						   contrast(inquiry, METRIC_THROTTLED))
					  : "no CPU quota stopped it");
	}
}
