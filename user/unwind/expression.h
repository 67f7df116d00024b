/* Evaluates the DWARF expressions of call-frame information, as libdw has parsed them. */
#pragma once

#include <elfutils/libdw.h>

#include "unwind/state.h"

struct expression {
	const Dwarf_Op *ops;
	size_t count;
};

/* Fails on an operation that is not supported, an unknown register, or memory outside the copy. */
bool expression_evaluate(struct expression expression, const struct registers *regs,
			 const struct stack_copy *stack, uint64_t cfa, uint64_t *result);
