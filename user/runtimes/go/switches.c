#include "runtimes/go/switches.h"

#include "base/text.h"
#include "unwind/step.h"

/* Once one of these is called, the thread's goroutine is no longer the one that it came from. */
#define SCHEDULERS "runtime.schedule,runtime.execute,runtime.coroswitch_m"

/* The most that asmcgocall takes for itself, and to align the stack for C. */
#define C_CALL_BYTES 96
/* Where cgocallback keeps the earlier entry to the thread's own stack. */
#define SAVED_ENTRY_AT (HAS_LINK_REGISTER ? 16 : 0)
/* This near to a change in a frame's size, its frame pointer may be the caller's. */
#define PROLOGUE_BYTES 9
#define EPILOGUE_BYTES 4

/* Calls from C and back nest, so the places where each stack goes on change along a walk. */
enum {
	KEPT_GOROUTINE_SP,
	KEPT_SYSTEM_SP,
};

struct leaving {
	const struct gopclntab *table;
	const struct wire_goroutine *goroutine;
	struct generated_frame *frame;
	const struct go_function *function;
	uint64_t size_bytes; /* of its frame */
	uint64_t sp;
	bool is_on_goroutine;
};

static enum unwind_step leave_from(const struct leaving *leaving, uint64_t sp)
{
	struct generated_frame *frame = leaving->frame;
	uint64_t size = leaving->size_bytes, slot = HAS_LINK_REGISTER ? sp : sp + size;
	uint64_t address = frame_word(frame, slot);

	if (HAS_LINK_REGISTER && !size)
		return frame_leave_empty(frame) ? STEP_TAKEN : STEP_LOST;
	if (!sp || !frame_locate_call(frame, address, &(struct code){}))
		return STEP_LOST;
	if (size)
		register_set(&frame->regs, REG_FRAME_POINTER, frame_word(frame, slot - WORD_BYTES));
	register_return(&frame->regs, address);
	register_set(&frame->regs, REG_STACK_POINTER,
		     sp + size + (HAS_LINK_REGISTER ? 0 : WORD_BYTES));
	return STEP_TAKEN;
}

static uint64_t system_sp(const struct leaving *leaving)
{
	return leaving->frame->kept[KEPT_SYSTEM_SP] ?: leaving->goroutine->system_sp;
}

/* From a goroutine it goes to the entry of the thread's own stack. From there, it stays. */
static enum unwind_step leave_system_call(const struct leaving *leaving)
{
	const struct generated_frame *frame = leaving->frame;
	uint64_t sp = leaving->sp;

	if (leaving->is_on_goroutine)
		return leave_from(leaving, sp);
	if (system_sp(leaving) - sp < C_CALL_BYTES)
		return leave_from(leaving,
				  frame->kept[KEPT_GOROUTINE_SP] ?: leaving->goroutine->sp);
	for (uint64_t at = sp; at < sp + C_CALL_BYTES - LINK_BYTES; at += WORD_BYTES)
		if (text_equal(leaving->function->name, "runtime.asmcgocall") &&
		    frame_word(frame, at) > at && frame_word(frame, at) - sp < C_CALL_BYTES)
			return leave_from(leaving, frame_word(frame, at));
	return frame->interrupted ? leave_from(leaving, sp) : STEP_LOST;
}

/* It has a frame of one size on each stack. The one that C called is at the entry of the thread's.
 */
static enum unwind_step leave_callback(const struct leaving *leaving)
{
	struct generated_frame *frame = leaving->frame;
	uint64_t sp = leaving->is_on_goroutine ? system_sp(leaving) : leaving->sp;

	/* With no goroutine to go by, there is no telling which of the two frames it is. */
	if (!leaving->goroutine->high && !frame->interrupted)
		return STEP_LOST;
	if (leaving->is_on_goroutine)
		frame->kept[KEPT_GOROUTINE_SP] =
			leaving->sp + leaving->size_bytes + (HAS_LINK_REGISTER ? 0 : WORD_BYTES);
	if (sp == system_sp(leaving))
		frame->kept[KEPT_SYSTEM_SP] = frame_word(frame, sp + SAVED_ENTRY_AT);
	return leave_from(leaving, sp);
}

/* With a link register, it keeps its frame as C does. */
static enum unwind_step leave_call_from_c(const struct leaving *leaving)
{
	if (!HAS_LINK_REGISTER || !leaving->size_bytes)
		return leave_from(leaving, leaving->sp);
	return frame_leave_by_record(leaving->frame, leaving->sp + leaving->size_bytes - LINK_BYTES)
		       ? STEP_TAKEN
		       : STEP_LOST;
}

static bool is_scheduling(const struct leaving *leaving)
{
	const struct call_chain *callees = leaving->frame->callees;

	for (size_t i = 0; i < callees->count; i++) {
		const struct go_function *callee =
			gopclntab_find(leaving->table, callees->frames[i].address);

		if (callees->frames[i].module == leaving->frame->code.module && callee &&
		    text_list_has(SCHEDULERS, callee->name))
			return true;
	}
	return false;
}

/* It never returns: it has saved where the goroutine goes on. */
static enum unwind_step leave_to_saved_state(const struct leaving *leaving)
{
	const struct wire_goroutine *goroutine = leaving->goroutine;
	struct registers *regs = &leaving->frame->regs;
	bool is_growing = text_equal(leaving->function->name, "runtime.morestack");

	if (leaving->is_on_goroutine)
		return is_growing && HAS_LINK_REGISTER ? STEP_LOST
						       : leave_from(leaving, leaving->sp);
	if (is_scheduling(leaving) || (!goroutine->high && !is_growing))
		return STEP_ROOT;
	if (!frame_locate_call(leaving->frame, goroutine->pc, &(struct code){}))
		return STEP_LOST;
	/* A function grows its stack before it has a frame, or has saved its link register. */
	register_set(regs, REG_LINK, goroutine->link);
	register_set(regs, REG_PC, goroutine->pc);
	register_set(regs, REG_STACK_POINTER, goroutine->sp);
	register_set(regs, REG_FRAME_POINTER, goroutine->frame_pointer);
	leaving->frame->is_caller_interrupted = is_growing;
	return STEP_TAKEN;
}

static enum unwind_step leave_resumption(const struct leaving *leaving)
{
	return leaving->is_on_goroutine ? STEP_ROOT : leave_from(leaving, leaving->sp);
}

/* A signal's handler returns to its first instruction. */
static enum unwind_step leave_signal(const struct leaving *leaving)
{
	struct generated_frame *frame = leaving->frame;
	struct registers *regs = &frame->regs;

	register_set(regs, REG_FRAME_POINTER,
		     frame_word(frame, leaving->sp + SIGNAL_FRAME_POINTER_AT));
	register_set(regs, REG_STACK_POINTER,
		     frame_word(frame, leaving->sp + SIGNAL_STACK_POINTER_AT));
	register_set(regs, REG_PC, frame_word(frame, leaving->sp + SIGNAL_PC_AT));
	frame->is_caller_interrupted = frame->code.is_hidden = true;
	return STEP_TAKEN;
}

/* Those that call the vDSO or align the stack for C keep their frame pointer meanwhile. */
static enum unwind_step leave_other(const struct leaving *leaving)
{
	const struct generated_frame *frame = leaving->frame;
	uint64_t address = frame->code.address, size = leaving->size_bytes;
	int64_t before = gopclntab_frame_bytes(leaving->table, leaving->function,
					       address - PROLOGUE_BYTES),
		after = gopclntab_frame_bytes(leaving->table, leaving->function,
					      address + EPILOGUE_BYTES);

	if (frame->interrupted && (!size || before != (int64_t)size || after != (int64_t)size))
		return leave_from(leaving, leaving->sp);
	if (!size)
		return STEP_LOST;
	return leave_from(leaving, frame_fp(frame) + WORD_BYTES - (HAS_LINK_REGISTER ? 0 : size));
}

typedef enum unwind_step way_out(const struct leaving *leaving);

static bool is_signal_return(const struct go_function *function)
{
	return function && text_starts(function->name, "runtime.sigreturn");
}

static way_out *way_out_at(const struct gopclntab *table, uint64_t address)
{
	static const struct {
		const char *functions;
		way_out *leave;
	} ways[] = {
		{ "runtime.systemstack,runtime.asmcgocall", leave_system_call },
		{ "runtime.cgocallback", leave_callback },
		{ "crosscall2", leave_call_from_c },
		{ "runtime.morestack,runtime.mcall", leave_to_saved_state },
		{ "gogo", leave_resumption },
	};
	const struct go_function *function = gopclntab_find(table, address);

	if (is_signal_return(function) || is_signal_return(gopclntab_find(table, address + 1)))
		return leave_signal;
	for (size_t i = 0; function && i < ARRAY_SIZE(ways); i++)
		if (text_list_has(ways[i].functions, function->name))
			return ways[i].leave;
	return function && function->sets_sp ? leave_other : NULL;
}

bool go_switches_at(const struct gopclntab *table, uint64_t address)
{
	return way_out_at(table, address);
}

enum unwind_step go_leave_switch(const struct gopclntab *table,
				 const struct wire_goroutine *goroutine,
				 struct generated_frame *frame)
{
	way_out *leave = way_out_at(table, frame->code.address);
	struct leaving leaving = { table, goroutine, frame,
				   gopclntab_find(table, frame->code.address),
				   .sp = frame_sp(frame) };

	if (!leave || !leaving.function)
		return STEP_FOREIGN;

	int64_t size = gopclntab_frame_bytes(table, leaving.function, frame->code.address);

	leaving.size_bytes = (uint64_t)size;
	leaving.is_on_goroutine = leaving.sp - goroutine->low < goroutine->high - goroutine->low;
	return size < 0 && leave != leave_signal ? STEP_LOST : leave(&leaving);
}
