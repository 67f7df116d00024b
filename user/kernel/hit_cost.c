#include "kernel/hit_cost.h"

#include <math.h>

#include "arch/arch.h"
#include "base/clock.h"
#include "base/statistics.h"
#include "bpf/wire.h"
#include "host/process.h"
#include "kernel/probe_links.h"

#define TRIALS              101
#define DEFAULT_NS          15000
#define DEFAULT_EMULATED_NS 2000

struct specimen {
	uint64_t address, offset;
};

static void find_offset(void *context, const struct mapped_code *code)
{
	struct specimen *specimen = context;

	if (specimen->address >= code->start && specimen->address < code->end)
		specimen->offset = specimen->address - code->start + code->offset;
}

static double measure_ns(struct bpf_program *program, void (*function)(void))
{
	CLEANUP(removals_finish) struct removals removals = {};
	double took_ns[TRIALS];
	struct specimen specimen = { .address = (uintptr_t)function };

	process_each_code("", getpid(), find_offset, &specimen);

	struct probe_link *link =
		specimen.offset ? probe_link_new(program, "/proc/self/exe", specimen.offset,
						 getpid(), WIRE_MAX_PROBES)
				: NULL;

	if (!link)
		return NAN;
	for (size_t i = 0; i < TRIALS; i++) {
		uint64_t before_ns = monotonic_ns();

		function();
		took_ns[i] = (double)(monotonic_ns() - before_ns);
	}
	probe_link_remove(link, &removals);
	return median_of(took_ns, TRIALS);
}

double hit_cost_measure_ns(struct bpf_program *program)
{
	return measure_ns(program, arch_probe_specimen);
}

double hit_cost_emulated_ns(struct bpf_program *program)
{
	double measured_ns = measure_ns(program, arch_emulated_specimen);

	return isnan(measured_ns) ? DEFAULT_EMULATED_NS : measured_ns;
}

double hit_cost_ns(struct bpf_program *program)
{
	double measured_ns = hit_cost_measure_ns(program);

	return isnan(measured_ns) ? DEFAULT_NS : measured_ns;
}
