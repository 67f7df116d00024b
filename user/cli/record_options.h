/* The command line of ebprof record. */
#pragma once

#include <argp.h>

#include "capture/recorder.h"
#include "cli/target_options.h"
#include "periods/exporter.h"

#define ATTACH_RATE_HZ 99

struct record_arguments {
	struct target_arguments target;
	const char *user;
	bool mutes_command; /* its standard streams are /dev/null */
	const char *output;
	const char *log_folder;
	char *const *argv; /* all of them */
	bool probes;
	uint64_t start_ns; /* not before this time */
	uint64_t probe_delay_ns;
	struct recorder_options recorder;
	uint64_t period_ns; /* 0 for one file */
	size_t kept;
	struct export_options exports;
};

/* Ends the program if the usage is wrong. */
void record_parse(int argc, char **argv, struct record_arguments *args);
void record_arguments_release(struct record_arguments *args);
uint64_t parse_period_ns(const struct argp_state *state, const char *flag, const char *text);
struct work_spec parse_work(const struct argp_state *state, const char *text);
const char *parse_log_folder(const struct argp_state *state, const char *text);
