/* The facts of one process. */
#include <math.h>

#include "base/text.h"
#include "base/vec.h"
#include "host/cpus.h"
#include "host/facts.h"
#include "host/limits.h"
#include "host/process.h"

static char *limit_text(double value)
{
	if (isnan(value))
		return NULL;
	return isinf(value) ? alloc_text("none") : alloc_printf("%.10g", value);
}

void facts_of_process(const char *root, pid_t pid, const struct fact_sink *sink)
{
	CLEANUP(limits_release) struct limits limits = limits_of(root, pid);
	char *arguments = process_arguments(root, pid);
	struct cpu_list cpus = cpus_of_process(pid);

	/* Last, since a process that is exiting has no arguments, and has left its cgroups. */
	if (arguments) {
		fact_emit(sink, "process.arguments", arguments);
		fact_emit(sink, "limit.cpus_allowed",
			  cpus.count ? limit_text((double)cpus.count) : NULL);
		fact_emit(sink, "limit.cpu_quota", limit_text(limits.cpus));
		fact_emit(sink, "limit.memory_mib",
			  limit_text(round(limits.memory_bytes / (1 << 20))));
		fact_emit(sink, "limit.memory_hits", limit_text(limits.memory_hits));
		fact_emit(sink, "limit.io",
			  limits.io ? alloc_text(*limits.io ? limits.io : "none") : NULL);
	}
	vec_free(&cpus);
}
