/* The command line of ebprof fleet. */
#pragma once

#include "fleet/fleet.h"
#include "render/analysis.h"

struct fleet_arguments {
	struct hosts hosts;
	const char *folder, *log_folder;
	const struct diagnosis_format *format;
	size_t parallel;
	bool resumes;
	struct visit_plan plan; /* all but the program and the folder */

	unsigned targets;
	bool has_no_probes;
};

/* Ends the program if the usage is wrong. */
void fleet_parse(int argc, char **argv, struct fleet_arguments *args);
void fleet_arguments_release(struct fleet_arguments *args);
