/* The command line of ebprof fleet. */
#pragma once

#include "analysis/settings.h"
#include "cli/window_options.h"
#include "fleet/fleet.h"
#include "render/diagnosis/formats.h"

struct fleet_arguments {
	struct hosts hosts;
	const char *folder, *log_folder;
	const struct diagnosis_format *format;
	size_t parallel;
	bool resumes;
	struct visit_plan plan; /* all but the program and the folder */

	struct record_settings settings; /* what each host is asked for */
	struct intern warned;            /* for the plan */

	VEC(size_t)
	lone_hosts;          /* indexes of those that were a whole argument, as a file would be */
	const char *fetched; /* the folder of periods on each host, or NULL */
	struct window_arguments window;
	unsigned targets;
	bool has_no_probes;
};

/* Ends the program if the usage is wrong. */
void fleet_parse(int argc, char **argv, struct fleet_arguments *args);
void fleet_arguments_release(struct fleet_arguments *args);
