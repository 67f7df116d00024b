/*
 * Fixed micro-benchmarks of a machine. They run one at a time in a child process, for about two
 * seconds. docs/diagnosis.md gives the method.
 */
#pragma once

#include "base/error.h"
#include "host/cpus.h"
#include "host/process.h"
#include "recording/probes.h"

/*
 * Where a process runs and keeps its data. Begin with NO_PROBE_SITE, and end with
 * probe_site_release.
 */
struct probe_site {
	struct cpu_list cpus;
	int root_fd;  /* the process's root folder */
	char *folder; /* under that */
	int rank;     /* how good a guess the folder is */
};

#define NO_PROBE_SITE ((struct probe_site){ .root_fd = -1 })

/* Takes what can be learnt from the process now, which is nothing if it is gone. */
void probe_site_visit(struct probe_site *site, pid_t pid);
void probe_site_release(struct probe_site *site);

/* Adds a result for every probe, measured or not. Their texts last as long as the site. */
int probe_run(const struct probe_site *site, struct probe_list *results, struct error *err);
