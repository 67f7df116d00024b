#include "unwind/step.h"

#include "unwind/walk.h"

/* How many registers a function on x86-64 may save below its return address. */
#define SAVED_WORDS 6

uint64_t frame_word(const struct generated_frame *frame, uint64_t address)
{
	return stack_word(frame->stack, address);
}

bool frame_locate_call(const struct generated_frame *frame, uint64_t return_address,
		       struct code *call)
{
	return frame->map->locate(frame->map->context, arch_code_address(return_address) - 1, call);
}

static bool is_return_address(const struct generated_frame *frame, uint64_t address)
{
	return frame_locate_call(frame, address, &(struct code){});
}

void frame_return_to(struct generated_frame *frame, uint64_t address, uint64_t least_sp)
{
	struct walk walk = { frame->stack, frame->map, .regs = frame->regs };

	walk_return_to(&walk, address, least_sp);
	frame->regs = walk.regs;
}

bool frame_leave_empty(struct generated_frame *frame)
{
	uint64_t address = frame_word(frame, frame_sp(frame));

	if ((HAS_LINK_REGISTER && !register_get(&frame->regs, REG_LINK, &address)) ||
	    !is_return_address(frame, address))
		return false;
	register_return(&frame->regs, address);
	frame->regs.values[REG_STACK_POINTER] += HAS_LINK_REGISTER ? 0 : WORD_BYTES;
	return true;
}

bool frame_leave_by_record(struct generated_frame *frame, uint64_t record)
{
	uint64_t address = frame_word(frame, record + WORD_BYTES);

	if (record < frame_sp(frame) || !is_return_address(frame, address))
		return false;
	register_set(&frame->regs, REG_FRAME_POINTER, frame_word(frame, record));
	frame_return_to(frame, address, record + LINK_BYTES);
	return true;
}

/* Nothing says whether the code saved the frame pointer, or where. It points at a frame further
 * out. */
static uint64_t find_frame_pointer(const struct generated_frame *frame, uint64_t return_slot)
{
	uint64_t words = HAS_LINK_REGISTER ? 1 : SAVED_WORDS, best = UINT64_MAX;

	for (uint64_t i = 0; i <= words && return_slot - i * WORD_BYTES >= frame_sp(frame); i++) {
		uint64_t value =
			i ? frame_word(frame, return_slot - i * WORD_BYTES) : frame_fp(frame);

		if (value > return_slot &&
		    is_return_address(frame, frame_word(frame, value + WORD_BYTES)))
			best = MIN(best, value);
	}
	return best == UINT64_MAX ? frame_fp(frame) : best;
}

static bool leads_on(const struct generated_frame *caller, const struct code *call)
{
	const struct rule *rule = rule_table_find(call->rules, call->address);
	struct registers regs = caller->regs;

	return rule && rule_apply(rule, &regs, caller->stack) &&
	       is_return_address(caller, regs.values[REG_PC]);
}

bool frame_leave_by_search(struct generated_frame *frame, uint64_t max_words, call_test *is_caller,
			   const void *context)
{
	const struct registers own = frame->regs;
	uint64_t link = 0, sp = frame_sp(frame);
	struct code call;

	/* Until the code makes a call of its own, the register has the return address. */
	bool is_linked =
		HAS_LINK_REGISTER && frame->interrupted && register_get(&own, REG_LINK, &link) &&
		frame_locate_call(frame, link, &call) && call.rules && is_caller(&call, context);

	if (is_linked) {
		frame_return_to(frame, link, sp);
		if (leads_on(frame, &call))
			return true;
		frame->regs = own;
	}
	for (uint64_t slot = sp; slot - sp < max_words * WORD_BYTES; slot += WORD_BYTES) {
		uint64_t address = frame_word(frame, slot);

		if (!frame_locate_call(frame, address, &call) || !call.rules ||
		    !is_caller(&call, context))
			continue;
		register_set(&frame->regs, REG_FRAME_POINTER, find_frame_pointer(frame, slot));
		frame_return_to(frame, address, slot + WORD_BYTES);
		if (leads_on(frame, &call))
			return true;
		frame->regs = own;
	}
	return false;
}
