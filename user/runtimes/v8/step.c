#include "runtimes/v8/step.h"

#include "unwind/step.h"

/* Past this much, all is forgotten and read anew, so that memory stays bounded. */
#define MAX_CACHED_BYTES     (128U << 20)
#define MAX_CACHED_FUNCTIONS (1U << 18)

/* Words below a frame pointer. A frame that is no function's has an integer for its context. */
enum slot {
	SLOT_CONTEXT = 1,
	SLOT_CLOSURE = 2,
	SLOT_BYTECODE = 4, /* these two unless it is optimized */
	SLOT_OFFSET = 5,
};

#define SHARED_DATA 8 /* its bytecode, or its baseline code */
/* How much a builtin that has no frame may have pushed. */
#define MAX_PUSHED_WORDS 8

struct step {
	struct v8_walker *walker;
	const struct taken_stack *stack;
	struct generated_frame *frame;
	bool is_of_function; /* the frame at the frame pointer */
	uint32_t function;   /* whose it is, or 0 if that is unknown */
};

static uint64_t slot(const struct step *step, enum slot words)
{
	return frame_word(step->frame, frame_fp(step->frame) - words * WORD_BYTES);
}

static uint64_t closure_shared(const struct step *step)
{
	return v8_field(&step->walker->functions.heap, slot(step, SLOT_CLOSURE),
			V8_FUNCTION_SHARED);
}

static bool has_frames_bytecode(const struct step *step, uint64_t shared)
{
	struct v8_heap *heap = &step->walker->functions.heap;
	uint64_t data = v8_word(heap, shared, SHARED_DATA);

	if (v8_is(heap, data, V8_TYPE_CODE))
		data = v8_field(heap, data, V8_CODE_DATA);
	return v8_is_object(data) && data == slot(step, SLOT_BYTECODE);
}

/*
 * BPF sends nothing until it has been told of V8, or for a child, which gets no copy of the heap.
 * The closure may have been moved by now, and another put in its place. So its function counts only
 * if it has the frame's bytecode, and so does the one that was once seen with that.
 */
static uint32_t read_function_late(const struct step *step)
{
	const uint64_t *last = pool_find(&step->walker->by_bytecode, slot(step, SLOT_BYTECODE));
	uint64_t shared = last && has_frames_bytecode(step, *last) ? *last : closure_shared(step);

	return has_frames_bytecode(step, shared) ? v8_function_at(&step->walker->functions, shared)
						 : 0;
}

static uint32_t find_function(const struct step *step)
{
	const struct wire_v8_frame *sent = (const void *)step->stack->frames.at;
	size_t count = cursor_left(&step->stack->frames) / sizeof(*sent);
	size_t rank = vec_rank_of(sent, count, sizeof(*sent), frame_fp(step->frame));

	if (!rank || sent[rank - 1].frame_pointer != frame_fp(step->frame))
		return read_function_late(step);

	struct pool *by_bytecode = &step->walker->by_bytecode;
	size_t known = step->walker->functions.all.count;
	uint32_t function = v8_function_sent(&step->walker->functions, &sent[rank - 1]);

	by_bytecode->item_size = sizeof(uint64_t);
	if (function > known)
		*(uint64_t *)pool_get(by_bytecode, slot(step, SLOT_BYTECODE)) =
			sent[rank - 1].shared;
	return function;
}

static void name(const struct step *step, uint32_t id)
{
	if (step->frame->count < UNWIND_MAX_INLINED)
		step->frame->frames[step->frame->count++] = id;
}

static enum unwind_step leave_frame(const struct step *step)
{
	return frame_leave_by_record(step->frame, frame_fp(step->frame)) ? STEP_TAKEN : STEP_LOST;
}

/* For code that has not yet made its frame, or has given it up. */
static enum unwind_step leave_unmade_frame(const struct step *step)
{
	struct generated_frame *frame = step->frame;
	uint64_t sp = frame_sp(frame);

	if (frame_fp(frame) - sp <= SLOT_BYTECODE * WORD_BYTES)
		return leave_frame(step);
	if (frame_word(frame, sp) == frame_fp(frame) && frame_leave_by_record(frame, sp))
		return STEP_TAKEN;
	return frame_leave_empty(frame) ? STEP_TAKEN : STEP_FOREIGN;
}

static bool owns_frame(const struct step *step, struct v8_code *code)
{
	if (!step->is_of_function || code->kind < CODE_BASELINE)
		return false;
	if (code->kind == CODE_BASELINE && code->bytecode == slot(step, SLOT_BYTECODE))
		code->function = step->function ?: code->function;
	if (step->function || !code->function)
		return step->function && code->function == step->function;

	/* Read late, the closure can only agree. If it has gone, a return address is believed. */
	uint32_t late = v8_function_at(&step->walker->functions, closure_shared(step));

	return late == code->function || (!late && !step->frame->interrupted && !step->stack->sent);
}

/* Reads it anew if it is not the frame's, and the sample is newer than what was read. */
static struct v8_code *find_code(const struct step *step, uint64_t address)
{
	struct v8_walker *walker = step->walker;
	uint64_t time_ns = step->stack->event->header.time_ns;
	struct v8_code *code = v8_code_find(&walker->code, &walker->functions, address, time_ns);

	if (!code || code->kind < CODE_BASELINE || step->frame->interrupted ||
	    owns_frame(step, code) || code->read_ns >= time_ns || !step->function)
		return code;
	v8_code_forget(&walker->code, code);
	return v8_code_find(&walker->code, &walker->functions, address, time_ns);
}

static void name_compiled(const struct step *step, const struct v8_code *code, uint64_t address)
{
	const struct v8_functions *functions = &step->walker->functions;
	v8_position position = v8_position_at(&code->positions, address - code->start);

	for (int64_t index; (index = v8_inlining(position)) >= 0 &&
			    (size_t)index < code->inlined.count &&
			    step->frame->count + 1 < UNWIND_MAX_INLINED;) {
		const struct v8_inlined_call *call = &code->inlined.items[index];

		name(step, v8_function_frame(functions, call->function, position, true));
		position = call->position;
	}
	name(step, v8_function_frame(functions, code->function,
				     v8_inlining(position) < 0 ? position : 0, false));
}

/*
 * Where the interpreter is in the frame's function, if it runs that. The offset is saved in the
 * frame only for a call, so while a bytecode is being handled a register says more.
 */
static v8_position interpreted_position(const struct step *step, bool is_in_glue)
{
	struct v8_functions *functions = &step->walker->functions;
	const struct call_chain *callees = step->frame->callees;
	const uint64_t *regs = step->frame->regs.values;
	uint64_t bytecode = slot(step, SLOT_BYTECODE), saved = slot(step, SLOT_OFFSET);
	uint64_t first = functions->heap.build->of[V8_BYTECODE_DATA] - V8_TAG;
	bool is_handling =
		is_in_glue && regs[REG_V8_BYTECODE_ARRAY] == bytecode &&
		(!callees->count || (callees->count == 1 && callees->frames[0].is_hidden));
	v8_position position = 0;

	if (!v8_has_script(functions, step->function) || !v8_is_object(bytecode) || (uint32_t)saved)
		return 0;
	if (is_handling)
		position = v8_function_position(functions, step->function, bytecode,
						regs[REG_V8_BYTECODE_OFFSET] - first);
	if (position || saved >> 32 == first)
		return position;
	return v8_function_position(functions, step->function, bytecode, (saved >> 32) - first);
}

/* A builtin that has no frame has been called by the function whose frame is current. */
static bool return_to_owner(const struct step *step)
{
	struct generated_frame *frame = step->frame;
	uint64_t sp = frame_sp(frame);
	struct code call;

	for (uint64_t words = 0; words < (HAS_LINK_REGISTER ? 1 : MAX_PUSHED_WORDS); words++) {
		uint64_t at = sp + words * WORD_BYTES;
		uint64_t address =
			HAS_LINK_REGISTER ? frame->regs.values[REG_LINK] : frame_word(frame, at);

		if (at >= frame_fp(frame) || !frame_locate_call(frame, address, &call) ||
		    call.rules)
			continue;

		struct v8_code *code = find_code(step, arch_code_address(address) - 1);

		if (code && owns_frame(step, code)) {
			frame_return_to(frame, address, HAS_LINK_REGISTER ? sp : at + WORD_BYTES);
			return true;
		}
	}
	return false;
}

static enum unwind_step leave_builtin(const struct step *step, bool is_shown)
{
	const struct v8_functions *functions = &step->walker->functions;
	struct generated_frame *frame = step->frame;
	bool is_of_script = v8_has_script(functions, step->function);

	frame->code.is_hidden = !is_shown;
	if (is_of_script && frame->interrupted && return_to_owner(step))
		return STEP_TAKEN;
	if (!step->is_of_function || (is_shown && !is_of_script))
		return leave_frame(step);
	if (is_shown)
		name(step, frames_user(functions->context->frames, frame->code.module,
				       frame->code.address));
	frame->code.is_hidden = false;
	name(step, v8_function_frame(functions, step->function,
				     interpreted_position(step, !is_shown), false));
	return leave_frame(step);
}

static enum unwind_step leave_compiled(const struct step *step, struct v8_code *code,
				       uint64_t address)
{
	struct generated_frame *frame = step->frame;

	if (owns_frame(step, code)) {
		name_compiled(step, code, address);
		return leave_frame(step);
	}

	enum unwind_step result = frame->interrupted && (step->function || !step->is_of_function)
					  ? leave_unmade_frame(step)
					  : STEP_FOREIGN;

	if (result == STEP_FOREIGN)
		return leave_builtin(step, false);
	if (code->function)
		name(step, v8_function_frame(&step->walker->functions, code->function, 0, false));
	frame->code.is_hidden = !code->function;
	return result;
}

enum unwind_step v8_step(struct v8_walker *walker, const struct taken_stack *stack,
			 enum v8_place place, struct generated_frame *frame)
{
	struct step step = { walker, stack, .frame = frame };
	uint64_t address = frame_pc(frame) - !frame->interrupted;

	if (walker->functions.size_bytes + walker->code.size_bytes > MAX_CACHED_BYTES ||
	    walker->functions.all.count > MAX_CACHED_FUNCTIONS)
		v8_walker_release(walker);
	step.is_of_function = v8_is_object(slot(&step, SLOT_CONTEXT) & slot(&step, SLOT_CLOSURE));
	step.function = step.is_of_function ? find_function(&step) : 0;
	if (place != V8_IN_GENERATED_CODE)
		return leave_builtin(&step, place == V8_IN_BUILTIN);

	struct v8_code *code = find_code(&step, address);

	if (code && code->kind == CODE_REGEXP) {
		name(&step, runtime_label(walker->functions.context, "[regex]"));
		return leave_frame(&step);
	}
	if (code && code->kind >= CODE_BASELINE)
		return leave_compiled(&step, code, address);
	return code || step.is_of_function ? leave_builtin(&step, false) : STEP_FOREIGN;
}

void v8_walker_release(struct v8_walker *walker)
{
	v8_code_cache_release(&walker->code);
	v8_functions_release(&walker->functions);
	pool_free(&walker->by_bytecode);
}
