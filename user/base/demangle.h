/* From what a compiler called a function to what its author did. */
#pragma once

#include "base/util.h"

/*
 * The length of a symbol without the suffixes that mark a piece or a clone, such as .cold or
 * .isra.0.
 */
size_t symbol_base_length(const char *symbol);

/* Stands between the symbols of functions that were folded into one. */
#define FOLDED_SEPARATOR " | "

/* Cuts the first symbol off such a list, which becomes NULL after the last. The caller frees it. */
char *folded_next(const char **list);

/*
 * A C++ or Rust symbol, or a list of them, as it is written in source; any other unchanged. One
 * that is too large for that is cut at its first template argument. The caller frees it.
 */
char *name_demangled(const char *symbol);

/* A demangled name without its return type, template arguments and parameters. The caller frees it.
 */
char *name_bare(const char *name);
