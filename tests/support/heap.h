/* Checks of recordings that were made with --heap. */
#pragma once

#include "support/report.h"

/* The MB in the stacks of that view that have the function. */
double heap_mb(const char *folded, const char *function);

/* Records `allocs` after those words of a command, and checks each of its ways to allocate. */
void check_allocs(const char *prefix);

/* Attaches to `leaky` with those words before and after it, and checks that it blames the leak. */
void check_leaky(const char *prefix, const char *arguments);

/* Attaches to a program that says when it is ready, whose `forget` leaks and whose `finish` does
 * not. */
void check_native_leak(const char *command);
