/* The frames that interpreters keep off the native stack, and their places among the native ones.
 */
#pragma once

#include "runtimes/instances.h"
#include "symbols/bounds.h"

struct interpreted_stack {
	const struct call_chain *chain;
	struct interpreted_frame {
		uint32_t id;
		/* It goes just inside this frame of the chain, or with the chain's count, outside
		 * all. */
		uint32_t host;
	} frames[UNWIND_MAX_CALLS]; /* innermost first; they share that limit with the chain */
	size_t count;
	bool is_cut;
	bool is_sleep; /* its waits are sleeps, whatever the kernel takes them for */
	bool is_fiber; /* the chain lacks no frame, although it has no root that the unwinder knows
			*/
};

/* Adds a frame outside those that have the same host. */
void interpreted_add(struct interpreted_stack *stack, uint32_t id, size_t host);

bool chain_has_module(const struct call_chain *chain, const struct module *module);

/* The frame of the chain that holds an address of the stack; its count if there is none. */
size_t chain_frame_holding(const struct call_chain *chain, uint64_t address);

/* The rule that holds once the function has made its frame, or NULL. */
const struct rule *function_body_rule(const struct module *module, struct range function);

/* Whether the code is in the module's function that has that range, or in a piece split off it. */
bool code_is_within(const struct code *code, const struct module *module, struct range function);

/* A frame of an interpreter that leaves no mark on the native stack. */
struct script_frame {
	uint32_t id;
	bool is_entry;       /* the first that one call of the interpreter runs */
	uint64_t c_function; /* for a function that is written in C, where it begins; otherwise 0 */
};

/* All that such an interpreter has on one stack. Release it with script_stack_release. */
struct script_stack {
	VEC(struct script_frame) frames; /* innermost first */
	VEC(uint32_t) runs; /* for each call of the interpreter, its frame of the chain, in order */
	bool is_cut;
};

/* For an interpreter that is one function. */
void script_stack_find_runs(struct script_stack *script, const struct call_chain *chain,
			    const struct module *module, struct range interpreter);

/* Places the frames by matching their entries with the runs, in order. */
void interpreted_place(struct interpreted_stack *stack, const struct script_stack *script,
		       const struct space *space);

/*
 * For a stack that came with no frames, as those do that were taken before BPF knew of the runtime.
 * If the interpreter's function is on it, this marks the place: `[unread LANGUAGE frames]`.
 */
void interpreted_mark_gap(struct interpreted_stack *stack, const struct instance *instance,
			  struct range interpreter);

void script_stack_release(struct script_stack *script);
