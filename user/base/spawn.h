/* Running another program. No shell is involved. */
#pragma once

#include <spawn.h>

#include "base/util.h"

/*
 * Starts a program from PATH with no signal blocked. `streams` become its standard input, output
 * and error, with -1 for /dev/null; `flags` are posix_spawn's. Returns 0 or an errno.
 */
int program_start(pid_t *pid, char *const *argv, const int streams[3], short flags);

/*
 * Finds the program on PATH and waits for it. Returns its standard output for the caller to free,
 * or NULL with errno set: ENOENT if there is no such program, ECHILD if it failed.
 */
char *program_output(char *const *argv);
