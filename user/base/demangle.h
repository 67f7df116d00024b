/* From what a compiler called a function to what its author did. */
#pragma once

#include "base/util.h"

/*
 * The length of a symbol without the suffixes that mark a piece or a clone, such as .cold or
 * .isra.0.
 */
size_t symbol_base_length(const char *symbol);

/* A C++ or Rust symbol as it is written in source; any other unchanged. The caller frees it. */
char *name_demangled(const char *symbol);
