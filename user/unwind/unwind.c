#include "unwind/unwind.h"

/* How many words a function with no rule may have pushed and still have its caller found. */
#define MAX_GUESSED_WORDS 8

struct walk {
	const struct stack_copy *stack;
	const struct code_map *map;
	struct call_chain *chain;
	struct registers regs;
	bool interrupted; /* the address is an instruction to resume, not a return address */
};

static uint64_t stack_pointer(const struct walk *walk)
{
	return walk->regs.values[REG_STACK_POINTER];
}

/* The dynamic loader's entry point and a thread just cloned have no rule to say they are roots. */
static bool at_base(const struct walk *walk)
{
	return walk->stack->base && walk->stack->base + ENTRY_ABOVE_BYTES - stack_pointer(walk) <=
					    ENTRY_ABOVE_BYTES + ENTRY_BELOW_BYTES;
}

static enum unwind_end out_of_stack(const struct walk *walk)
{
	return walk->stack->capped ? UNWIND_BYTE_LIMIT : UNWIND_UNREADABLE;
}

static bool is_on_first_part(const struct walk *walk, uint64_t address)
{
	return address - walk->stack->parts[0].address < walk->stack->parts[0].size_bytes;
}

/* Whether the frame pointer leads to a return address, further out on this stack or on the next. */
static bool has_frame_pointer(const struct walk *walk)
{
	uint64_t frame, address, sp = stack_pointer(walk);
	struct code code;

	if (!register_get(&walk->regs, REG_FRAME_POINTER, &frame) || frame % WORD_BYTES)
		return false;

	bool changes_stack = is_on_first_part(walk, sp) && !is_on_first_part(walk, frame);

	return (frame >= sp || changes_stack) &&
	       stack_read(walk->stack, frame + WORD_BYTES, &address) &&
	       walk->map->locate(walk->map->context, address - 1, &code);
}

static const struct rule *rule_for(struct code *code, bool interrupted)
{
	const struct rule *rule = code->rules ? rule_table_find(code->rules, code->address) : NULL;

	if (rule || !code->rules || !interrupted)
		return rule;
	/*
	 * The signal trampoline ends with its system call, so a thread in that call is just past
	 * it.
	 */
	rule = rule_table_find(code->rules, code->address - 1);
	if (!rule || !rule->is_signal_frame)
		return NULL;
	code->address--;
	return rule;
}

/* Adds frames for as long as call-frame information leads on. */
static enum unwind_end follow_rules(struct walk *walk)
{
	struct call_chain *chain = walk->chain;

	for (;;) {
		uint64_t address = walk->regs.values[REG_RETURN_ADDRESS],
			 callee_sp = stack_pointer(walk);
		struct code code;

		/* A call may be a function's last instruction, so look at the call itself. */
		if (!walk->map->locate(walk->map->context, address - !walk->interrupted, &code))
			return !address && walk->stack->has_holes ? UNWIND_UNREADABLE
								  : UNWIND_NO_MAPPING;
		if (chain->count == UNWIND_MAX_FRAMES)
			return UNWIND_FRAME_LIMIT;

		const struct rule *rule = rule_for(&code, walk->interrupted);

		/*
		 * No call precedes a signal trampoline, or the exit that makecontext gives a
		 * coroutine.
		 */
		bool is_planted =
			!walk->interrupted &&
			(rule ? rule->is_signal_frame
			      : code.rules && rule_table_find(code.rules, code.address + 1));

		code.address += is_planted;
		code.stack_pointer = callee_sp;
		chain->frames[chain->count++] = code;
		if (!rule)
			return is_planted || (at_base(walk) && !has_frame_pointer(walk))
				       ? UNWIND_ROOT
				       : UNWIND_NO_RULE;
		if (rule->is_root)
			return UNWIND_ROOT;
		if (!rule_apply(rule, &walk->regs, walk->stack))
			return at_base(walk) ? UNWIND_ROOT : out_of_stack(walk);
		/*
		 * Only a signal changes stacks, and only a frame that makes no call can be empty.
		 */
		if (!rule->is_signal_frame && stack_pointer(walk) < callee_sp + !walk->interrupted)
			return UNWIND_NO_RULE;
		walk->interrupted = rule->is_signal_frame;
	}
}

/* Pops a return address that lies `words` above the stack pointer. */
static bool return_from(struct walk *walk, uint64_t words)
{
	uint64_t slot = stack_pointer(walk) + words * WORD_BYTES, address;

	if (!stack_read(walk->stack, slot, &address))
		return false;
	walk->regs.known &= CALLEE_SAVED_REGS;
	register_set(&walk->regs, REG_RETURN_ADDRESS, address);
	register_set(&walk->regs, REG_STACK_POINTER, slot + WORD_BYTES);
	walk->interrupted = false;
	return true;
}

/*
 * Short stretches of assembly have no rule: _init, some PLTs, the clone wrapper around its system
 * call. Their return address is near the top of the stack. A guess counts only if rules lead from
 * it all the way to the root.
 */
static bool guess_caller(const struct walk *walk)
{
	size_t count = walk->chain->count;
	uint64_t frame_words =
		(walk->regs.values[REG_FRAME_POINTER] - stack_pointer(walk)) / WORD_BYTES;
	/* Generated code has frames of its own making, full of stale return addresses. */
	bool is_generated =
		walk->chain->end == UNWIND_NO_RULE && !walk->chain->frames[count - 1].rules;

	if (!walk->interrupted || is_generated)
		return false;
	/* Beyond the frame pointer, that is the better guide. */
	for (uint64_t words = 0; words < MIN(MAX_GUESSED_WORDS, frame_words); words++) {
		struct walk trial = *walk;

		if (!return_from(&trial, words))
			return false;

		enum unwind_end end = follow_rules(&trial);
		size_t found = walk->chain->count - count;

		if (end == UNWIND_ROOT && found > 1)
			return true;
		walk->chain->count = count;
		/* That may be the true caller, with no rule either. To go on would leave it out. */
		if (found == 1)
			return false;
	}
	return false;
}

static bool follow_frame_pointer(struct walk *walk)
{
	uint64_t frame = walk->regs.values[REG_FRAME_POINTER], caller_frame;

	if (walk->chain->frames[walk->chain->count - 1].has_no_frame_pointer ||
	    !has_frame_pointer(walk) || !stack_read(walk->stack, frame, &caller_frame))
		return false;
	/* Before Go 1.21 the function that changes stacks has no frame, only a return address. */
	if (walk->stack->left_sp && walk->stack->left_sp < frame &&
	    is_on_first_part(walk, stack_pointer(walk)) && !is_on_first_part(walk, frame)) {
		register_set(&walk->regs, REG_STACK_POINTER, walk->stack->left_sp);
		return return_from(walk, 0);
	}
	register_set(&walk->regs, REG_STACK_POINTER, frame);
	register_set(&walk->regs, REG_FRAME_POINTER, caller_frame);
	return return_from(walk, 1);
}

void unwind(const struct registers *regs, const struct stack_copy *stack,
	    const struct code_map *map, struct call_chain *chain)
{
	struct walk walk = { stack, map, chain, *regs, .interrupted = true };

	chain->count = 0;
	do {
		chain->end = follow_rules(&walk);

		/* A signal can interrupt a call through a null pointer. */
		bool is_lost = chain->end == UNWIND_NO_RULE ||
			       (chain->end == UNWIND_NO_MAPPING && chain->count);

		if (is_lost && guess_caller(&walk))
			chain->end = UNWIND_ROOT;
	} while (chain->end == UNWIND_NO_RULE && follow_frame_pointer(&walk));
}
