#pragma once

#include "base/cursor.h"

#define PYTHON_INSTRUCTION_BYTES 2

/* The line of an instruction, by its index, from a code object's table; 0 if it has none. */
unsigned python_line(unsigned minor, struct cursor table, unsigned first_line,
		     uint64_t instruction);
