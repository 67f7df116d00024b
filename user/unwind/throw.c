#include "unwind/throw.h"

#define MAX_RAISING_FRAME_BYTES 8192

/* How a struct _Unwind_Context begins. Programs mix versions of libgcc, so this never changes. */
struct context {
	uint64_t slots[GCC_FRAME_REGISTERS + 1]; /* where each of the frame's registers is saved */
	uint64_t stack_pointer, address;
};

#define member_at(stack, context_address, member)                                                  \
	stack_word(stack, (context_address) + offsetof(struct context, member))

bool landing_find(struct landing *landing, const struct stack_copy *stack, uint64_t raising_sp,
		  const struct registers *caller)
{
	uint64_t caller_sp = caller->values[REG_STACK_POINTER];
	uint64_t frame_bytes = MIN(caller_sp - raising_sp, MAX_RAISING_FRAME_BYTES);

	for (uint64_t offset = 0; offset + sizeof(struct context) <= frame_bytes;
	     offset += WORD_BYTES) {
		uint64_t at = raising_sp + offset, sp = member_at(stack, at, stack_pointer);
		uint64_t return_slot = member_at(stack, at, slots[REG_LINK]);
		uint64_t frame_slot = member_at(stack, at, slots[REG_FRAME_POINTER]);
		uint64_t address = member_at(stack, at, address);
		/* The return address was saved by the callee: just below, or in its frame record.
		 */
		bool is_context = HAS_LINK_REGISTER
					  ? return_slot == frame_slot + WORD_BYTES &&
						    frame_slot >= caller_sp && frame_slot < sp &&
						    address &&
						    !stack_read(stack, address, &(uint64_t){ 0 })
					  : return_slot == sp - WORD_BYTES;

		if (sp <= caller_sp || !is_context)
			continue;
		*landing = (struct landing){
			.stack_pointer = sp,
			.address = address,
			.has_return_address = arch_code_address(stack_word(stack, return_slot)) ==
					      caller->values[REG_PC],
			.has_frame_pointer =
				stack_word(stack, frame_slot) == caller->values[REG_FRAME_POINTER],
		};
		return true;
	}
	return false;
}
