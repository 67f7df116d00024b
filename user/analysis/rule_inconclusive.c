/* It differs, and no rule has said why. */
#include "analysis/inquiry.h"

static const char *experiment(const struct inquiry *inquiry, enum metric metric)
{
	bool has_probes = inquiry->of[METRIC_SLOWEST_CORE].is_known;

	if (inquiry->obstacle)
		return inquiry->obstacle;
	if (metric == METRIC_RUNQUEUE)
		return "its own threads queue for the CPUs: compare its number of threads and cores with a peer's";
	if (metric != METRIC_WORKING && metric != METRIC_LOAD && !has_probes)
		return "record it and its peers with probes: `sudo ebprof record --probe -d 30 -p PID -o NODE.data`";
	if (!inquiry->of[METRIC_LOAD].is_known)
		return "count its work: `sudo ebprof record --probe --work calls:FUNCTION -d 30 -p PID -o NODE.data`";
	if (metric == METRIC_CPU)
		return "swap its work with a peer's and run `sudo ebprof record --probe` on both again: if the cost stays here, something shares its cores or caches; if it moves, it is the input";
	return "record again for longer, and see what differs with `ebprof compare PEER.data NODE.data`";
}

/* What stands out most, or METRIC_COUNT. */
static enum metric unexplained(const struct inquiry *inquiry)
{
	static const enum metric suspects[] = { METRIC_CPU, METRIC_DISK, METRIC_MEMORY,
						METRIC_RUNQUEUE, METRIC_REPLIES };
	enum metric most = METRIC_COUNT;

	if (has_found(inquiry, VERDICT_LESS_LOAD))
		return METRIC_COUNT;
	if (inquiry->node->causes.count) {
		bool is_only_load =
			inquiry->node->causes.count == has_found(inquiry, VERDICT_MORE_LOAD);

		return has_cpu_left(inquiry) &&
				       (is_only_load || inquiry->cpu_left >= MIN_CPU_BESIDE)
			       ? METRIC_CPU
			       : METRIC_COUNT;
	}
	for (size_t i = 0; i < ARRAY_SIZE(suspects); i++)
		if (is_dearer(inquiry, suspects[i]) &&
		    (most == METRIC_COUNT || excess(inquiry, suspects[i]) > excess(inquiry, most)))
			most = suspects[i];
	if (most != METRIC_COUNT)
		return most;
	return is_dearer(inquiry, METRIC_WORKING) ? METRIC_WORKING
	       : inquiry->of[METRIC_LOAD].is_low  ? METRIC_LOAD
						  : METRIC_COUNT;
}

void rule_inconclusive(struct inquiry *inquiry)
{
	enum metric metric = unexplained(inquiry);
	AUTO_FREE char *where = shift_text(&inquiry->shift.functions);

	if (isnan(inquiry->of[METRIC_CPU].value) && !inquiry->node->causes.count)
		blame(inquiry,
		      (struct cause){
			      .summary =
				      "its work was not counted as its peers' was, so its costs cannot be compared",
			      .next_step =
				      phrase(inquiry, "record it again with sudo and `--work %s`",
					     inquiry->diagnosis->work),
		      });
	if (metric == METRIC_COUNT)
		return;
	blame(inquiry,
	      (struct cause){
		      .size = metric == METRIC_CPU ? claim_cpu(inquiry, INFINITY)
						   : excess(inquiry, metric),
		      .is_knock_on =
			      inquiry->node->causes.count > has_found(inquiry, VERDICT_MORE_LOAD),
		      .is_of_cpu = metric == METRIC_CPU,
		      .summary =
			      inquiry->suspicion
				      ?: metric == METRIC_LOAD
					 ? "it does less work, though it is not short of input"
					 : phrase(inquiry,
						  "it takes more time (%s), and the evidence does not say why",
						  metric_meanings[metric].label),
		      .next_step = experiment(inquiry, metric),
	      });
	cite(inquiry, metric, metric == METRIC_CPU && *where ? phrase(inquiry, "%s", where) : NULL);
	if (inquiry->of[METRIC_OF_PROBE(PROBE_FLOATING)].is_high)
		cite(inquiry, METRIC_OF_PROBE(PROBE_FLOATING),
		     "with the clock no slower, that is the sign of a busy hyperthread");
}
