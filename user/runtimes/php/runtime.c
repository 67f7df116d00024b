/* PHP. BPF walks its frames and copies their names, and they are placed here. */
#include "runtimes/php/build.h"
#include "runtimes/php/frames.h"
#include "unwind/step.h"

struct php {
	struct instance instance;
	struct php_names names;
};

static const struct php_build *build_of(const struct instance *instance)
{
	return (const struct php_build *)instance->extension;
}

static void start(struct instance *instance)
{
	struct wire_php layout = build_of(instance)->layout;
	bool is_known = layout.current_frame;

	layout.current_frame += instance->bias;
	instance->is_readable = is_known && instance_tell_bpf(instance, php, layout);
	if (!instance->is_readable)
		instance_refuse(instance,
				is_known
					? "BPF"
					: "PHP 8.2 to 8.5, not thread-safe (ZTS) or a debug build");
}

static void release(struct instance *instance)
{
	php_names_release(&((struct php *)instance)->names);
}

static void *open_state(const struct runtime_context *context)
{
	static const struct instance_type type = { PHP_LANGUAGE, sizeof(struct php), start,
						   .release = release };

	return instances_new(context, &type);
}

/* The code of opcache's JIT compiler is jumped to, and so runs in the interpreter's own frame. */
static enum unwind_step leave_compiled(void *state, const struct taken_stack *stack,
				       struct generated_frame *frame)
{
	const struct instance *instance =
		frame->code.rules ? NULL : instances_find(state, stack->space);

	if (!instance || !instance->is_readable)
		return STEP_FOREIGN;

	struct range interpreter = build_of(instance)->interpreter;
	const struct rule *rule = function_body_rule(instance->module, interpreter);
	struct registers regs = frame->regs;
	struct code call;

	if (!rule || !rule_apply(rule, &regs, frame->stack) ||
	    !frame_locate_call(frame, regs.values[REG_PC], &call) ||
	    call.module != instance->module ||
	    !frame_locate_call(frame, instance->bias + interpreter.start + 1, &frame->code))
		return STEP_FOREIGN;
	frame->regs = regs;
	return STEP_TAKEN;
}

static void on_stack(void *state, const struct taken_stack *stack, struct interpreted_stack *out)
{
	struct php *php = instances_find(state, stack->space);

	if (!php || !php->instance.is_readable)
		return;

	const struct instance *instance = &php->instance;
	CLEANUP(script_stack_release) struct script_stack script = {}, outer = {};
	struct cursor sent = stack->frames;

	if (!stack->sent) {
		interpreted_mark_gap(out, instance, build_of(instance)->interpreter);
		return;
	}

	bool is_fiber = php_read_frames(&php->names, instance, &sent, &script);

	script.is_cut = !is_fiber && stack->sent->flags & FRAMES_ARE_CUT;
	script_stack_find_runs(&script, out->chain, instance->module,
			       build_of(instance)->interpreter);
	/* A fiber's native stack begins in a few instructions that have no rule. */
	out->is_fiber |= is_fiber && out->chain->count &&
			 out->chain->frames[out->chain->count - 1].module == instance->module;
	interpreted_place(out, &script, stack->space);

	/* Those who resumed the fiber are on other native stacks. */
	while (php_read_frames(&php->names, instance, &sent, &outer))
		continue;
	vec_each (frame, &outer.frames)
		interpreted_add(out, frame->id, out->chain->count);
	out->is_cut |= stack->sent->flags & FRAMES_ARE_CUT;
}

const struct runtime php_runtime = {
	.files = { "libphp", "php" },
	.symbols = { "execute_ex" },
	.detect = php_detect,
	.open = open_state,
	.close = instances_close,
	.attach = instances_attach,
	.frames_type = WIRE_PHP,
	.unwind_step = leave_compiled,
	.on_stack = on_stack,
	.poll = instances_poll,
};
