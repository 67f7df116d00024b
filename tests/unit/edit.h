/* Makes nodes by editing a real recording of the lab's consumer. */
#pragma once

#include "recording/records.h"

/* Factors, of which 0 stands for 1. */
struct edit {
	double cpu;             /* CPU time for each unit of work */
	double load;            /* work, and so all working time */
	const char *function;   /* if set, the one that has all the extra CPU time */
	double integer, memory; /* the time that probes take */
	double second_core;     /* adds a core whose probes take this much longer */
	/* adds counts of cycles and instructions, the second with this factor */
	double instructions;
	double disk;    /* the time of each request */
	double traffic; /* what others add to the disk's bytes */
	double steal_percent, irq_percent;
	double throttled; /* adds this many times the CPU time */
	double cut_s;     /* ends the recording there */
	uint64_t rate_hz;
	const char *model, *build;
	const char *target, *process; /* as the start describes it, and its threads name it */
	const char *prefix;           /* for the name of every function */
	const char *note;             /* adds that warning */
	uint64_t samples_lost, mappings_lost;
	bool has_no_probes, has_no_work, is_cpu_only;
};

/* Writes NAME.data. */
void make_node(const char *name, struct edit edit);
