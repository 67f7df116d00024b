#include "unwind/walk.h"

uint64_t walk_sp(const struct walk *walk)
{
	return walk->regs.values[REG_STACK_POINTER];
}

bool walk_holds_return_address(const struct walk *walk, uint64_t slot)
{
	uint64_t address;
	struct code code;

	return stack_read(walk->stack, slot, &address) &&
	       walk->map->locate(walk->map->context, arch_code_address(address) - 1, &code);
}

const struct rule *walk_rule_before(const struct walk *walk, uint64_t address)
{
	struct code code;

	return walk->map->locate(walk->map->context, address - 1, &code) && code.rules
		       ? rule_table_find(code.rules, code.address)
		       : NULL;
}

void walk_return_to(struct walk *walk, uint64_t address, uint64_t least_sp)
{
	register_return(&walk->regs, address);
	register_set(&walk->regs, REG_STACK_POINTER, least_sp);
	walk->interrupted = false;

	const struct rule *rule =
		HAS_LINK_REGISTER ? walk_rule_before(walk, walk->regs.values[REG_PC]) : NULL;

	if (rule)
		rule_fit_stack_pointer(rule, &walk->regs);
}

bool walk_return_from(struct walk *walk, uint64_t words)
{
	uint64_t slot = walk_sp(walk) + words * WORD_BYTES, address;

	if (!stack_read(walk->stack, slot, &address))
		return false;
	walk_return_to(walk, address, slot + WORD_BYTES);
	return true;
}

/*
 * How many return addresses may lie between a frame and the base of its stack, and where the last
 * does; or -1 if the base is not near.
 */
static int callers_near_base(const struct walk *walk, uint64_t *last_words)
{
	uint64_t base = walk->stack->base, sp = walk_sp(walk);
	int64_t depth_bytes = (int64_t)(base - sp);
	int count = 0;

	if (!base || depth_bytes < -ENTRY_ABOVE_BYTES || depth_bytes > ENTRY_BELOW_BYTES)
		return -1;
	for (uint64_t words = 0; depth_bytes > 0 && words * WORD_BYTES <= base - sp; words++) {
		if (walk_holds_return_address(walk, sp + words * WORD_BYTES)) {
			*last_words = words;
			count++;
		}
	}
	return count;
}

bool walk_is_at_base(const struct walk *walk)
{
	return callers_near_base(walk, &(uint64_t){ 0 }) == 0;
}

/* Nor has musl's start-up code any, but where just one return address is left, that is the way. */
static bool return_to_base(struct walk *walk)
{
	uint64_t words;

	return !HAS_LINK_REGISTER && callers_near_base(walk, &words) == 1 &&
	       walk_return_from(walk, words);
}

/* Whether the return address is the first instruction of a function, with no call before it. */
static bool is_planted(const struct walk *walk, const struct code *code, const struct rule *rule)
{
	if (walk->interrupted)
		return false;
	return rule ? rule->is_signal_frame
		    : code->rules && rule_table_find(code->rules, code->address + 1);
}

static enum unwind_end out_of_stack(const struct walk *walk)
{
	return walk->stack->capped ? UNWIND_BYTE_LIMIT : UNWIND_UNREADABLE;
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

/* Has a runtime unwind its own code, and adds the frames that it finds there. */
static enum unwind_step step_generated(struct walk *walk, struct code code)
{
	struct call_chain *chain = walk->chain;
	struct generated_frame frame = { walk->stack,       walk->interrupted,
					 walk->regs,        code,
					 walk->map,         chain,
					 .kept = walk->kept };
	enum unwind_step step = walk->map->step(walk->map->context, &frame);

	if (step == STEP_FOREIGN || (step == STEP_ON_HEAP && !frame.count))
		return step;
	frame.code.stack_pointer = walk_sp(walk);
	for (size_t i = 0; i < MAX(frame.count, 1) && chain->count < UNWIND_MAX_CALLS; i++) {
		walk->inlined += i > 0;
		frame.code.frame = frame.frames[i];
		chain->frames[chain->count++] = frame.code;
	}
	walk->regs = frame.regs;
	walk->interrupted = frame.is_caller_interrupted;
	return step;
}

static enum unwind_end end_of_step(const struct walk *walk, enum unwind_step step)
{
	const struct stack_part *part = walk->stack->parts;
	bool is_near_end = part->address + part->size_bytes - walk_sp(walk) < PAGE_BYTES;

	if (step == STEP_ROOT)
		return UNWIND_ROOT;
	if (step == STEP_ON_HEAP)
		return UNWIND_ON_HEAP;
	return walk->stack->capped && is_near_end ? UNWIND_BYTE_LIMIT : UNWIND_LOST;
}

/* A probe on a return has put the address of the kernel's trampoline in place of the true one. */
static void undo_return_probe(struct walk *walk)
{
	const struct wire_probed_return *probed = walk->stack->probed_returns;

	for (size_t i = 0; i < WIRE_MAX_PROBED_RETURNS && probed[i].address; i++)
		if (probed[i].sp == walk_sp(walk) && !walk->interrupted)
			walk->regs.values[REG_PC] = arch_code_address(probed[i].address);
}

enum unwind_end walk_follow_rules(struct walk *walk)
{
	struct call_chain *chain = walk->chain;

	for (;;) {
		undo_return_probe(walk);

		uint64_t address = walk->regs.values[REG_PC], callee_sp = walk_sp(walk);
		struct code code;

		chain->ends_in_null = !address;
		/* A call may be a function's last instruction, so look at the call itself. */
		if (!walk->map->locate(walk->map->context, address - !walk->interrupted, &code))
			return !address && walk->stack->has_holes ? UNWIND_UNREADABLE
								  : UNWIND_NO_MAPPING;
		if (chain->count >= MIN(UNWIND_MAX_FRAMES + walk->inlined, UNWIND_MAX_CALLS))
			return UNWIND_FRAME_LIMIT;

		const struct rule *rule = rule_for(&code, walk->interrupted);
		enum unwind_step step =
			!rule && walk->map->step ? step_generated(walk, code) : STEP_FOREIGN;

		if (step == STEP_TAKEN)
			continue;
		if (step != STEP_FOREIGN)
			return end_of_step(walk, step);
		rule = rule ?: rule_of_signal_frame(&walk->regs, walk->stack);

		bool planted = is_planted(walk, &code, rule);

		/* Of those that are not a signal's, only makecontext's is known to be a root. */
		if (planted && !rule && !arch_begins_context(walk->regs.values))
			return UNWIND_NO_MAPPING;
		code.address += planted;
		code.stack_pointer = callee_sp;
		chain->frames[chain->count++] = code;
		if (!rule && (planted || walk_is_at_base(walk)))
			return UNWIND_ROOT;
		if (!rule && code.rules && return_to_base(walk))
			continue;
		if (!rule)
			return UNWIND_NO_RULE;
		if (rule->is_root)
			return UNWIND_ROOT;
		/* A program is born with nothing in its link register. */
		if (HAS_LINK_REGISTER && walk->interrupted && !walk->regs.values[REG_LINK] &&
		    walk_is_at_base(walk))
			return UNWIND_ROOT;
		if (!rule_apply(rule, &walk->regs, walk->stack))
			return walk_is_at_base(walk) ? UNWIND_ROOT : out_of_stack(walk);
		/*
		 * Only a signal changes stacks, and only a frame that makes no call can be empty.
		 */
		if (!rule->is_signal_frame && walk_sp(walk) < callee_sp + !walk->interrupted)
			return UNWIND_NO_RULE;
		walk->interrupted = rule->is_signal_frame;
		if (rule->raises && !walk->raise.count) {
			walk->raise.regs = walk->regs;
			walk->raise.count = chain->count;
		}
	}
}
