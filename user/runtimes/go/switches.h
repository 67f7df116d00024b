/* Unwinding the functions of Go's runtime that change stacks, which its table of sizes cannot. */
#pragma once

#include "bpf/runtimes/go.h"
#include "runtimes/go/gopclntab.h"
#include "unwind/chain.h"

/* Whether the code at that link-time address is one of them. */
bool go_switches_at(const struct gopclntab *table, uint64_t address);

/*
 * `goroutine` is zeros if the thread had none. STEP_ROOT means that the frame is the scheduler's,
 * and works for no goroutine.
 */
enum unwind_step go_leave_switch(const struct gopclntab *table,
				 const struct wire_goroutine *goroutine,
				 struct generated_frame *frame);
