/* The command line of ebprof record. */
#pragma once

#include <argp.h>

#include "capture/recorder.h"

#define ATTACH_RATE_HZ 99

/* Exactly one of the first five names the target. */
struct record_arguments {
	struct pid_list pids;
	const char *comm;
	const char *cgroup;
	bool machine;
	char **command;

	bool has_tree;
	const char *user;
	const char *output;
	const char *log_folder;
	char *const *argv; /* all of them */
	bool probes;
	uint64_t start_ns; /* not before this time */
	uint64_t probe_delay_ns;
	struct recorder_options recorder;
};

/* Ends the program if the usage is wrong. */
void record_parse(int argc, char **argv, struct record_arguments *args);
struct work_spec parse_work(const struct argp_state *state, const char *text);
const char *parse_log_folder(const struct argp_state *state, const char *text);
