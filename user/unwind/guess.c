#include "unwind/guess.h"

/* How many words a function with no rule may have pushed and still have its caller found. */
#define MAX_GUESSED_WORDS 8

static bool is_on_first_part(const struct walk *walk, uint64_t address)
{
	return address - walk->stack->parts[0].address < walk->stack->parts[0].size_bytes;
}

/* Whether the frame pointer leads to a return address, further out on this stack or on the next. */
static bool has_frame_pointer(const struct walk *walk)
{
	uint64_t frame, sp = walk_sp(walk);

	if (!register_get(&walk->regs, REG_FRAME_POINTER, &frame) || frame % WORD_BYTES)
		return false;

	bool changes_stack = is_on_first_part(walk, sp) && !is_on_first_part(walk, frame);

	return (frame >= sp || changes_stack) &&
	       walk_holds_return_address(walk, frame + WORD_BYTES);
}

/*
 * Short stretches of assembly have no rule: _init, some PLTs, the clone wrapper around its system
 * call. Their return address is near the top of the stack. A guess counts only if rules lead from
 * it all the way to the root.
 */
static bool guess_caller(const struct walk *walk)
{
	size_t count = walk->chain->count;
	uint64_t frame_words = (walk->regs.values[REG_FRAME_POINTER] - walk_sp(walk)) / WORD_BYTES;
	/* Generated code has frames of its own making, full of stale return addresses. */
	bool is_generated =
		walk->chain->end == UNWIND_NO_RULE && !walk->chain->frames[count - 1].rules;

	if (HAS_LINK_REGISTER || !walk->interrupted || is_generated)
		return false;
	/* Beyond the frame pointer, that is the better guide. */
	for (uint64_t words = 0; words < MIN(MAX_GUESSED_WORDS, frame_words); words++) {
		struct walk trial = *walk;

		if (!walk_return_from(&trial, words))
			return false;

		enum unwind_end end = walk_follow_rules(&trial);
		size_t found = walk->chain->count - count;

		if (end == UNWIND_ROOT && (found > 1 || walk_is_at_base(&trial)))
			return true;
		walk->chain->count = count;
		/* That may be the true caller, with no rule either. To go on would leave it out. */
		if (found == 1)
			return false;
	}
	return false;
}

/* Than the frame that was added last, as far as symbols tell. */
static bool is_in_other_function(const struct walk *walk, uint64_t return_address)
{
	const struct code *last = &walk->chain->frames[walk->chain->count - 1];
	struct code code;

	return walk->map->share_function && last->rules &&
	       walk->map->locate(walk->map->context, return_address - 1, &code) &&
	       !walk->map->share_function(last, &code);
}

/*
 * Until a function makes a frame record, its return address is in the link register. From then on
 * that holds the same as the record, or once the function has made a call, an address within
 * itself.
 */
static bool follow_link(struct walk *walk)
{
	uint64_t link, recorded = 0;

	if (!HAS_LINK_REGISTER || !walk->interrupted || !register_get(&walk->regs, REG_LINK, &link))
		return false;
	link = arch_code_address(link);
	stack_read(walk->stack, walk->regs.values[REG_FRAME_POINTER] + WORD_BYTES, &recorded);
	if (link == arch_code_address(recorded) ||
	    !(walk_rule_before(walk, link) || is_in_other_function(walk, link)))
		return false;
	walk_return_to(walk, link, walk_sp(walk));
	return true;
}

/*
 * With a link register, code that keeps no frame pointer leaves an outer frame's in place. A return
 * address below that record shows it. Generated code always keeps one, and has stale ones in its
 * frames.
 */
static bool skips_frames(const struct walk *walk, uint64_t frame)
{
	uint64_t sp = walk_sp(walk), word;

	if (!walk->chain->frames[walk->chain->count - 1].is_from_file ||
	    is_on_first_part(walk, sp) != is_on_first_part(walk, frame))
		return false;
	for (uint64_t at = sp; at < frame; at += WORD_BYTES)
		if (at - sp == PAGE_BYTES || (stack_read(walk->stack, at, &word) &&
					      walk_rule_before(walk, arch_code_address(word))))
			return true;
	return false;
}

static bool follow_frame_pointer(struct walk *walk)
{
	uint64_t frame = walk->regs.values[REG_FRAME_POINTER], caller_frame;

	if (!has_frame_pointer(walk) || (HAS_LINK_REGISTER && skips_frames(walk, frame)) ||
	    !stack_read(walk->stack, frame, &caller_frame))
		return false;
	register_set(&walk->regs, REG_STACK_POINTER, frame);
	register_set(&walk->regs, REG_FRAME_POINTER, caller_frame);
	return walk_return_from(walk, 1);
}

void walk_outwards(struct walk *walk)
{
	struct call_chain *chain = walk->chain;

	for (bool goes_on = true; goes_on;) {
		chain->end = walk_follow_rules(walk);

		/* A signal can interrupt a call through a null pointer. */
		bool is_lost = chain->end == UNWIND_NO_RULE ||
			       (chain->end == UNWIND_NO_MAPPING && chain->count);

		if (is_lost && guess_caller(walk))
			chain->end = UNWIND_ROOT;
		else if (is_lost && follow_link(walk))
			continue;
		goes_on = chain->end == UNWIND_NO_RULE && follow_frame_pointer(walk);
	}
}
