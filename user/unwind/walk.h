/* A walk up one stack, for as long as rules or a runtime lead on. Only this folder uses it. */
#pragma once

#include "unwind/chain.h"

struct walk {
	const struct stack_copy *stack;
	const struct code_map *map;
	struct call_chain *chain;
	struct registers regs;
	bool interrupted; /* the address is an instruction to resume, not a return address */
	/* Just past the first frame that raises an exception; the count is 0 if none does. */
	struct {
		struct registers regs;
		size_t count;
	} raise;
	size_t inlined; /* how many of the chain's calls have no frame of their own */
	uint64_t kept[UNWIND_KEPT_WORDS];
};

uint64_t walk_sp(const struct walk *walk);

bool walk_holds_return_address(const struct walk *walk, uint64_t slot);

/* The rule at a return address, or NULL. */
const struct rule *walk_rule_before(const struct walk *walk, uint64_t address);

/* The stack pointer is no higher than the caller's, and where a call pushes, is just that. */
void walk_return_to(struct walk *walk, uint64_t address, uint64_t least_sp);

/* Pops a return address that lies `words` above the stack pointer. */
bool walk_return_from(struct walk *walk, uint64_t words);

/* The dynamic loader's entry point and a thread just cloned have no rule to say they are roots. */
bool walk_is_at_base(const struct walk *walk);

/* Adds frames for as long as call-frame information, or a runtime, leads on. */
enum unwind_end walk_follow_rules(struct walk *walk);
