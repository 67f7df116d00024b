#pragma once

#include "base/buffer.h"
#include "base/error.h"

/*
 * Reads the self-contained ebprof that nodes are sent: this one if it is such, or else the one
 * built or installed with it.
 */
int program_read(struct buffer *program, struct error *err);
