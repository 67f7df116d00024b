/* From a thread's registers and a copy of its stack to its chain of calls. */
#pragma once

#include "unwind/rules.h"

#define UNWIND_MAX_FRAMES 2048

/* A place in a module's code. */
struct code {
	void *module;              /* the caller's own handle */
	struct rule_table *rules;  /* NULL if the module has no binary */
	uint64_t address;          /* link-time; in a return address, that of the call */
	bool has_no_frame_pointer; /* it is known to use that register for other things */
	uint64_t stack_pointer;    /* set by the unwinder */
};

/* Finds what code is mapped at a run-time address; false if none is. */
struct code_map {
	bool (*locate)(void *context, uint64_t address, struct code *code);
	void *context;
};

enum unwind_end {
	UNWIND_ROOT,
	UNWIND_FRAME_LIMIT,
	UNWIND_BYTE_LIMIT,
	UNWIND_NO_RULE,
	UNWIND_NO_MAPPING,
	UNWIND_UNREADABLE,
};

struct call_chain {
	struct code frames[UNWIND_MAX_FRAMES]; /* innermost first */
	size_t count;
	enum unwind_end end;
};

void unwind(const struct registers *regs, const struct stack_copy *stack,
	    const struct code_map *map, struct call_chain *chain);
