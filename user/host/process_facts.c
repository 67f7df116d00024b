/* The facts of one process. */
#include <fcntl.h>
#include <math.h>

#include "base/file.h"
#include "base/text.h"
#include "base/vec.h"
#include "host/cpus.h"
#include "host/facts.h"
#include "host/limits.h"
#include "host/process.h"
#include "host/secrets.h"

#define MAX_ARGUMENT_BYTES 16384

static char *masked_arguments(const char *root, pid_t pid)
{
	AUTO_FREE char *path = alloc_printf("%s/proc/%d/cmdline", root, pid);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[MAX_ARGUMENT_BYTES + 1] = "";
	ssize_t size = fd < 0 ? 0 : read(fd, text, MAX_ARGUMENT_BYTES);
	VEC(char *) argv = {};

	if (size <= 0)
		return NULL;
	/*
	 * A process that has rewritten its title may leave its environment after an empty argument.
	 */
	for (char *at = text; at < text + size && *at; at += strlen(at) + 1)
		vec_push(&argv, at);
	vec_push(&argv, NULL);

	char *masked = arguments_masked(argv.items);

	vec_free(&argv);
	return masked;
}

static char *limit_text(double value)
{
	if (isnan(value))
		return NULL;
	return isinf(value) ? alloc_text("none") : alloc_printf("%.10g", value);
}

void facts_of_process(const char *root, pid_t pid, const struct fact_sink *sink)
{
	CLEANUP(limits_release) struct limits limits = limits_of(root, pid);
	char *arguments = masked_arguments(root, pid);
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
