/* The steps of `record` or `fleet`, and the files that --log-dir makes of them. */
#pragma once

#include "base/steps.h"

#define RUN_LOG_FILES 5

/* Zero it to begin, and end with run_log_close. It must not move. */
struct run_log {
	struct steps steps;
	char *command; /* that repeats the whole run, without its secrets */

	FILE *files[RUN_LOG_FILES];
	uint64_t began_ns;
};

/* `argv` is as a command gets it. With no folder, the steps are kept and no file is written. */
int run_log_open(struct run_log *log, const char *folder, char *const *argv, struct error *err);

/* `failure` is NULL if the run succeeded. */
void run_log_close(struct run_log *log, const char *failure);
