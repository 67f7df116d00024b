#pragma once

#include "cli/record_options.h"

/*
 * For a recording that another process paces. Before it starts, and before it probes, the recorder
 * sends a byte on `cues` and waits for one.
 */
struct pacing {
	int output; /* takes the place of the file */
	int cues;
};

/*
 * Returns the exit status. `pacing` is NULL for none; with it, to end before the time is up is to
 * fail.
 */
int record_run(const struct record_arguments *args, const struct pacing *pacing);
