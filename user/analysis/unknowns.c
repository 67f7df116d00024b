/* What a page says whatever its verdict: what else differs, and what could not be seen. */
#include "analysis/inquiry.h"

static void cite_counters(struct inquiry *inquiry)
{
	const struct standing *of = inquiry->of;

	if (!is_dearer(inquiry, METRIC_CPU))
		return;
	cite(inquiry, METRIC_INSTRUCTIONS,
	     of[METRIC_INSTRUCTIONS].is_high ? "it does more" : "it does no more");
	cite(inquiry, METRIC_CLOCK, of[METRIC_CLOCK].is_low ? "a slower clock" : NULL);
	cite(inquiry, METRIC_CYCLES_EACH, of[METRIC_CYCLES_EACH].is_high ? "it stalls more" : NULL);
}

void cite_differences(struct inquiry *inquiry)
{
	static const char *const counters[] = { "cpu.thermal_throttles", "memory.corrected_errors",
						"memory.uncorrected_errors" };

	cite_counters(inquiry);
	for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
		double rise = vitals_rise(&inquiry->summary->vitals, counters[i]);

		if (rise > 0)
			cite_text(inquiry, counters[i],
				  phrase(inquiry, "%s: %.0f more during the recording", counters[i],
					 rise));
	}
	vec_each (fact, &inquiry->summary->vitals.facts)
		if (other_fact(inquiry, fact->name))
			cite_fact(inquiry, fact->name);
}

static void list_probes(struct inquiry *inquiry)
{
	const struct probe_list *probes = &inquiry->summary->vitals.probes;
	bool is_listed[PROBE_KIND_COUNT] = {};

	if (!probes->count) {
		not_measured(inquiry, "probes",
			     "the machine's own speed (recorded without --probe)");
		return;
	}
	if (!inquiry->of[METRIC_SLOWEST_CORE].is_known)
		not_measured(inquiry, "probes", "the peers' own speed (recorded without --probe)");
	vec_each (probe, probes) {
		const struct metric_meaning *meaning =
			&metric_meanings[METRIC_OF_PROBE(probe->kind)];

		if (is_listed[probe->kind] || (probe->time_ps && !probe_is_noisy(probe)))
			continue;
		is_listed[probe->kind] = true;
		not_measured(inquiry, meaning->key,
			     phrase(inquiry, "the %s (%s)", meaning->label,
				    probe->time_ps ? "too noisy to trust" : probe->detail));
	}
}

void list_unknowns(struct inquiry *inquiry)
{
	bool is_virtual = !text_equal(own_fact(inquiry, "machine.hypervisor"), "none");
	bool has_clock = *own_fact(inquiry, "cpu.clock_mhz") || inquiry->of[METRIC_CLOCK].is_known;

	if (inquiry->node->peer_count < 2)
		not_measured(inquiry, "peer_variation",
			     inquiry->node->peer_count
				     ? "normal variation between nodes (one peer does not show it)"
				     : "what is normal (no peer is both busy and sound)");
	if (isnan(inquiry->of[METRIC_LOAD].value))
		not_measured(inquiry, "work_rate", "how much work it did");
	if (!inquiry->summary->is_traced)
		not_measured(inquiry, "waits",
			     "waits of any kind (recorded with --cpu-only, or without BPF)");
	else if (inquiry->summary->lacks_io)
		not_measured(inquiry, "block_io", "block I/O (the kernel refused to trace it)");
	list_probes(inquiry);
	if (!has_clock)
		not_measured(
			inquiry, "clock",
			is_virtual
				? "clock speed (not exposed): a busy hypervisor sibling can look like a slow CPU"
				: "clock speed (not exposed)");
	if (!*own_fact(inquiry, "cpu.thermal_throttles"))
		not_measured(inquiry, "cpu.thermal_throttles", "thermal throttling (not exposed)");
	if (!*own_fact(inquiry, "memory.corrected_errors"))
		not_measured(inquiry, "memory.corrected_errors", "memory errors (not exposed)");
	if (isnan(inquiry->of[METRIC_CYCLES_EACH].value))
		not_measured(inquiry, "instructions",
			     "cycles and instructions (no hardware counters)");
}
