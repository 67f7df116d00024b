/* Ruby's reference interpreter. BPF walks its frames, and they are named here, from the process's
 * memory. */
#include "runtimes/memory.h"
#include "runtimes/ruby/frames.h"
#include "runtimes/ruby/runs.h"
#include "runtimes/script.h"
#include "unwind/step.h"

#define MAX_SEARCHES 1000
#define RACTOR_BYTES 640
/* YJIT keeps Ruby's values on Ruby's own stack, and on the native one only saves registers. */
#define MAX_COMPILED_FRAME_WORDS 64

struct ruby {
	struct instance instance;
	unsigned searches; /* for the current thread's context, which ends them */
	bool is_attached;
	struct ruby_names names;
	struct ruby_runners runners;
};

static const struct ruby_build *build_of(const struct instance *instance)
{
	return (const struct ruby_build *)instance->extension;
}

static void start(struct instance *instance)
{
	struct ruby *ruby = (struct ruby *)instance;
	const struct ruby_build *build = build_of(instance);

	ruby->names.heap = (struct ruby_heap){ instance->tgid, build->version,
					       .data = { instance->bias + build->data.start,
							 build->data.size_bytes } };
	ruby->runners = (struct ruby_runners){ build->core, { build->run }, build->run.start != 0 };
	instance->is_readable = build->version && instance->context->map_fd >= 0;
	if (!instance->is_readable)
		instance_refuse(instance, build->version ? "BPF" : "Ruby 3.1 to 4.0");
}

static void release(struct instance *instance)
{
	ruby_names_release(&((struct ruby *)instance)->names);
}

static void *open_state(const struct runtime_context *context)
{
	static const struct instance_type type = { RUBY_LANGUAGE, sizeof(struct ruby), start,
						   release, .reads_late = true };

	return instances_new(context, &type);
}

static bool is_context(pid_t pid, uint64_t address, const void *layout)
{
	uint64_t thread = memory_word(pid, address + RUBY_THREAD),
		 stack = memory_word(pid, address + RUBY_STACK);
	uint64_t words = memory_word(pid, address + RUBY_STACK_WORDS);

	return memory_word(pid, thread + ((const struct wire_ruby *)layout)->thread_context) ==
		       address &&
	       words <= UINT32_MAX &&
	       (memory_word(pid, address + RUBY_FRAME) - stack) / sizeof(uint64_t) < words;
}

/* The symbol of the variable that holds a thread's context may have been stripped. */
static void attach_to_threads(struct ruby *ruby, uint64_t thread_pointer)
{
	const struct ruby_build *build = build_of(&ruby->instance);
	struct wire_ruby layout = build->layout;
	pid_t pid = ruby->instance.tgid;

	if (++ruby->searches == MAX_SEARCHES)
		instance_refuse(
			&ruby->instance,
			"the right to read its memory, and a Ruby that was not loaded with dlopen");
	layout.thread_slot = memory_find_thread_local(
		pid, thread_pointer, build->thread_local_bytes, is_context, &layout);
	if (!layout.thread_slot)
		return;

	uint64_t context = memory_word(pid, thread_pointer + (uint64_t)layout.thread_slot);
	uint64_t thread = memory_word(pid, context + RUBY_THREAD),
		 ractor = memory_word(pid, thread + RUBY_THREAD_RACTOR);

	for (uint16_t at = 0; !layout.ractor_context && at < RACTOR_BYTES; at += sizeof(uint64_t))
		if (is_context(pid, memory_word(pid, ractor + at), &layout))
			layout.ractor_context = at;
	/* It is set a moment after the thread's own. */
	if (!layout.ractor_context)
		return;
	ruby->names.heap.vm = memory_word(pid, thread + RUBY_THREAD_VM);
	ruby->is_attached = instance_tell_bpf(&ruby->instance, ruby, layout);
}

static bool is_in_ruby(const struct code *call, const void *module)
{
	return call->module == module;
}

/* YJIT's code has Ruby's own frames to stand for it, so it is hidden. */
static enum unwind_step leave_compiled(void *state, const struct taken_stack *stack,
				       struct generated_frame *frame)
{
	const struct instance *instance =
		frame->code.rules ? NULL : instances_find(state, stack->space);

	if (!instance || !instance->is_readable || frame->code.is_from_file ||
	    !frame_leave_by_search(frame, MAX_COMPILED_FRAME_WORDS, is_in_ruby, instance->module))
		return STEP_FOREIGN;
	frame->code.is_hidden = true;
	return STEP_TAKEN;
}

static void find_core(struct ruby *ruby)
{
	struct function_info core = binary_function_at(ruby->instance.module->binary,
						       ruby->names.handler - ruby->instance.bias);

	ruby->runners.core = (struct range){ core.start, core.size_bytes };
}

static void add_frames(struct ruby *ruby, const struct taken_stack *stack,
		       struct interpreted_stack *out)
{
	const struct instance *instance = &ruby->instance;
	const struct call_chain *chain = out->chain;
	CLEANUP(script_stack_release)
	struct script_stack script = { .is_cut = stack->sent->flags & FRAMES_ARE_CUT };
	struct cursor sent = stack->frames;

	if (stack->sent->flags & FRAMES_IN_COLLECTION)
		vec_push(&script.frames, { .id = runtime_label(instance->context, "[GC]") });
	for (const struct wire_ruby_frame *frame; (frame = cursor_bytes(&sent, sizeof(*frame)));)
		vec_push(&script.frames,
			 { ruby_frame(&ruby->names, instance, frame), frame->flags & RUBY_IS_ENTRY,
			   frame->flags & RUBY_IS_IN_C ? frame->instruction : 0 });
	out->is_sleep |= script.frames.count && script.frames.items[0].id == ruby->names.sleep;
	if (!ruby->runners.core.start && ruby->names.handler)
		find_core(ruby);
	ruby_find_runs(&ruby->runners, instance->module, chain, &script);
	out->is_fiber |= chain->ends_in_null && chain->count &&
			 chain->frames[chain->count - 1].module == instance->module;
	interpreted_place(out, &script, stack->space);
}

static void on_stack(void *state, const struct taken_stack *stack, struct interpreted_stack *out)
{
	struct ruby *ruby = instances_find(state, stack->space);
	uint64_t thread_pointer = stack->event->stack.thread_pointer;

	if (!ruby || !ruby->instance.is_readable)
		return;
	if (!ruby->is_attached && thread_pointer && ruby->searches < MAX_SEARCHES &&
	    chain_has_module(out->chain, ruby->instance.module))
		attach_to_threads(ruby, thread_pointer);
	if (stack->sent)
		add_frames(ruby, stack, out);
	else
		interpreted_mark_gap(out, &ruby->instance,
				     ruby->runners.count ? ruby->runners.callers[0]
							 : build_of(&ruby->instance)->main);
}

const struct runtime ruby_runtime = {
	.files = { "libruby", "ruby" },
	.symbols = { "ruby_api_version" },
	.detect = ruby_detect,
	.open = open_state,
	.close = instances_close,
	.attach = instances_attach,
	.frames_type = WIRE_RUBY,
	.unwind_step = leave_compiled,
	.on_stack = on_stack,
	.poll = instances_poll,
};
