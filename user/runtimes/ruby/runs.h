/*
 * Finding the calls of the interpreter among the native frames. Each is a call of vm_exec, which
 * calls vm_exec_core unless YJIT has compiled all that it runs.
 */
#pragma once

#include "runtimes/interpreted.h"

#define MAX_RUNNERS 4

struct ruby_runners {
	struct range core;
	/* vm_exec, and whatever the compiler has left between the two. Stacks show them if symbols
	 * do not. */
	struct range callers[MAX_RUNNERS];
	size_t count;
};

void ruby_find_runs(struct ruby_runners *runners, const struct module *module,
		    const struct call_chain *chain, struct script_stack *script);
