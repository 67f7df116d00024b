/* A chain of calls, and what the unwinder must be told of the code in order to find one. */
#pragma once

#include "unwind/rules.h"

#define UNWIND_MAX_FRAMES 2048
/* The same, with the calls that a just-in-time compiler has inlined. */
#define UNWIND_MAX_CALLS 3840

/* A place in a module's code. */
struct code {
	void *module;             /* the caller's own handle */
	struct rule_table *rules; /* NULL if the module has no binary */
	uint64_t address;         /* link-time; in a return address, that of the call */
	uint32_t frame;           /* what a runtime has named it, or 0 */
	bool is_from_file;
	bool is_hidden;         /* it is a runtime's glue, which stacks leave out */
	uint64_t stack_pointer; /* set by the unwinder */
};

#define UNWIND_MAX_INLINED 64

/* A frame that has no rule, as in generated code, and that only its runtime can unwind. */
struct generated_frame {
	const struct stack_copy *stack;
	bool interrupted;      /* the address is an instruction to resume, not a return address */
	struct registers regs; /* the runtime turns them into the caller's */
	struct code code;      /* the runtime may hide it */
	const struct code_map *map;
	const struct call_chain *callees;
	uint64_t *kept; /* UNWIND_KEPT_WORDS for the runtime, which begin each walk as zeros */

	uint32_t frames[UNWIND_MAX_INLINED]; /* innermost first; none if it has no name for them */
	size_t count;
	bool is_caller_interrupted;
};

#define UNWIND_KEPT_WORDS 2

enum unwind_step {
	STEP_FOREIGN, /* the code is not the runtime's */
	STEP_TAKEN,
	STEP_ROOT,
	STEP_LOST,    /* the caller cannot be found */
	STEP_ON_HEAP, /* the runtime has moved the callers off the stack */
};

struct code_map {
	/* Finds what code is mapped at a run-time address; false if none is. */
	bool (*locate)(void *context, uint64_t address, struct code *code);
	/* Is given each frame that has no rule. It may be NULL. */
	enum unwind_step (*step)(void *context, struct generated_frame *frame);
	void *context;
	/* Is given two places, of which the first is in a binary. It may be NULL. */
	bool (*share_function)(const struct code *a, const struct code *b);
};

enum unwind_end {
	UNWIND_ROOT,
	UNWIND_FRAME_LIMIT,
	UNWIND_BYTE_LIMIT,
	UNWIND_NO_RULE,
	UNWIND_NO_MAPPING,
	UNWIND_UNREADABLE,
	UNWIND_LOST, /* by a runtime, so there is nothing else to try */
	UNWIND_ON_HEAP,
};

struct call_chain {
	struct code frames[UNWIND_MAX_CALLS]; /* innermost first */
	size_t count;
	enum unwind_end end;
	bool ends_in_null; /* the last return address is 0, as on the stacks of some coroutines */
};
