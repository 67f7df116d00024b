/* Where a probe must go so that it is hit once for each call of a function. */
#pragma once

#include "base/util.h"

/*
 * Takes the offset and size of a function in the file, and returns the offset for its probe. It is
 * 0 if there is no such place, because a loop in the function begins at its first instruction.
 */
uint64_t entry_offset(int fd, uint64_t offset, uint64_t size_bytes);
