#include "unwind/unwind.h"

#include "unwind/guess.h"
#include "unwind/throw.h"

static bool passes_through(const struct call_chain *chain, uint64_t sp)
{
	for (size_t i = 0; i < chain->count; i++)
		if (chain->frames[i].stack_pointer == sp)
			return true;
	return false;
}

/*
 * In the last moment of a throw, the raising frame has overwritten what it saved of its caller with
 * the registers of the frame that the exception lands in. They lead astray, unless they are taken
 * with that frame's stack pointer. The frames between are being dropped, and are left out.
 */
static void land_exception(struct walk *walk)
{
	struct call_chain *chain = walk->chain;
	struct landing landing;

	if (!landing_find(&landing, walk->stack, chain->frames[walk->raise.count - 1].stack_pointer,
			  &walk->raise.regs))
		return;
	if (!landing.has_return_address &&
	    (!landing.has_frame_pointer || passes_through(chain, landing.stack_pointer)))
		return;
	walk->regs = walk->raise.regs;
	walk->interrupted = true;
	register_set(&walk->regs, REG_STACK_POINTER, landing.stack_pointer);
	register_set(&walk->regs, REG_PC, landing.address);
	chain->count = walk->raise.count;
	walk_outwards(walk);
}

void unwind(const struct registers *regs, const struct stack_copy *stack,
	    const struct code_map *map, struct call_chain *chain)
{
	struct walk walk = { stack, map, chain, *regs, .interrupted = true };

	chain->count = 0;
	walk_outwards(&walk);
	if (walk.raise.count)
		land_exception(&walk);
}
