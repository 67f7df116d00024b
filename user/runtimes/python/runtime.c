/* CPython. BPF walks its frames, and they are named here, from the process's memory. */
#include "runtimes/interpreted.h"
#include "runtimes/python/frames.h"
#include "unwind/step.h"

#define FIRST_WITH_TRAMPOLINES 12
#define TRAMPOLINE_FRAME_BYTES 16

/* Tells BPF where this process keeps its threads, its frames and its GIL. */
static void start(struct instance *instance)
{
	const struct python_build *build = python_build((struct python *)instance);
	struct wire_gil gil = { instance->bias + build->runtime.start, build->runtime.size_bytes };
	struct wire_python layout = build->layout;

	layout.interpreters += instance->bias;
	instance_tell_bpf(instance, gil, gil);
	instance->is_readable = !build->need && instance_tell_bpf(instance, python, layout);
	if (!instance->is_readable)
		instance_refuse(instance, build->need ?: "BPF");
}

static void release(struct instance *instance)
{
	python_forget_codes((struct python *)instance);
}

static void *open_state(const struct runtime_context *context)
{
	static const struct instance_type type = { PYTHON_LANGUAGE, sizeof(struct python), start,
						   release, .reads_late = true };

	return instances_new(context, &type);
}

static bool is_interpreter(const struct python *python, const struct code *code)
{
	return code_is_within(code, python->instance.module, python_build(python)->interpreter);
}

static bool returns_to_python(const struct python *python, const struct generated_frame *frame,
			      uint64_t address)
{
	struct code call;

	return frame_locate_call(frame, address, &call) && call.module == python->instance.module;
}

/*
 * With -X perf, each function is run through a copy of a few instructions that call the
 * interpreter. The function's own frame says more, so they are hidden.
 */
static enum unwind_step leave_trampoline(void *state, const struct taken_stack *stack,
					 struct generated_frame *frame)
{
	struct python *python = frame->code.rules ? NULL : instances_find(state, stack->space);
	const struct call_chain *callees = frame->callees;

	if (!python || python_build(python)->minor < FIRST_WITH_TRAMPOLINES)
		return STEP_FOREIGN;

	const struct mapping *mapping = space_find(stack->space, frame_pc(frame), UINT64_MAX);
	uint64_t sp = frame_sp(frame), address = frame_word(frame, sp + WORD_BYTES);
	bool calls_interpreter =
		!frame->interrupted && is_interpreter(python, &callees->frames[callees->count - 1]);

	if (!calls_interpreter &&
	    mapping != space_find(stack->space, python->trampolines, UINT64_MAX))
		return STEP_FOREIGN;

	uint64_t unsaved = HAS_LINK_REGISTER ? frame->regs.values[REG_LINK] : frame_word(frame, sp);

	if (frame->interrupted && returns_to_python(python, frame, unsaved) &&
	    arch_code_address(unsaved) != arch_code_address(address)) {
		frame_leave_empty(frame);
	} else if (returns_to_python(python, frame, address)) {
		python->trampolines = frame_pc(frame);
		if (frame_fp(frame) == sp)
			register_set(&frame->regs, REG_FRAME_POINTER, frame_word(frame, sp));
		frame_return_to(frame, address, sp + TRAMPOLINE_FRAME_BYTES);
	} else {
		return STEP_FOREIGN;
	}
	frame->code.is_hidden = true;
	return STEP_TAKEN;
}

/* Each call of the interpreter from C leaves an address on the C stack. */
static void place_by_address(struct python *python, struct cursor frames,
			     struct interpreted_stack *out)
{
	const struct wire_python_frame *frame = (const void *)frames.at, *placed = frame;
	const struct wire_python_frame *end = frame + cursor_left(&frames) / sizeof(*frame);
	const struct call_chain *chain = out->chain;

	for (; frame < end; frame++) {
		if (!frame->c_stack && frame + 1 < end)
			continue;

		size_t host = chain_frame_holding(chain, frame->c_stack);

		if (host == chain->count && host &&
		    is_interpreter(python, &chain->frames[host - 1]))
			host--;
		for (; placed <= frame; placed++)
			if (placed->code)
				interpreted_add(out, python_frame(python, placed), host);
	}
}

/* In 3.9 it leaves none, but each frame has a call of its own. */
static void place_by_count(struct python *python, const struct taken_stack *stack,
			   struct interpreted_stack *out)
{
	CLEANUP(script_stack_release)
	struct script_stack script = { .is_cut = stack->sent->flags & FRAMES_ARE_CUT };
	struct cursor frames = stack->frames;

	for (const struct wire_python_frame *frame;
	     (frame = cursor_bytes(&frames, sizeof(*frame)));)
		vec_push(&script.frames, { python_frame(python, frame), .is_entry = true });
	script_stack_find_runs(&script, out->chain, python->instance.module,
			       python_build(python)->interpreter);
	interpreted_place(out, &script, stack->space);
}

static void on_stack(void *state, const struct taken_stack *stack, struct interpreted_stack *out)
{
	struct python *python = instances_find(state, stack->space);

	if (!python || !python->instance.is_readable)
		return;
	if (!stack->sent)
		interpreted_mark_gap(out, &python->instance, python_build(python)->interpreter);
	else if (python_build(python)->minor == 9)
		place_by_count(python, stack, out);
	else
		place_by_address(python, stack->frames, out);
	out->is_cut |= stack->sent && stack->sent->flags & FRAMES_ARE_CUT;
}

const struct runtime python_runtime = {
	.files = { "libpython3", "python3" },
	.symbols = { "_PyRuntime" },
	.section = ".PyRuntime",
	.detect = python_detect,
	.open = open_state,
	.close = instances_close,
	.attach = instances_attach,
	.frames_type = WIRE_PYTHON,
	.unwind_step = leave_trampoline,
	.on_stack = on_stack,
	.poll = instances_poll,
};
