/* Running another program for what it prints. No shell is involved. */
#pragma once

#include "base/util.h"

/*
 * Finds the program on PATH and waits for it. Returns its standard output for the caller to free,
 * or NULL with errno set: ENOENT if there is no such program, ECHILD if it failed.
 */
char *program_output(char *const *argv);
