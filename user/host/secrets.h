/* Hiding the parts of a command line that look like secrets. It errs towards hiding too much. */
#pragma once

#include "base/alloc.h"

/* The arguments with spaces between them, and *** for each secret. The caller frees the text. */
NONNULL_RESULT char *arguments_masked(char *const *argv);
/* The same, with each quoted as a shell needs. */
NONNULL_RESULT char *arguments_for_shell(char *const *argv);
