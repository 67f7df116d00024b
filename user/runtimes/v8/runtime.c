/* V8, which runs Node's JavaScript. It is read from outside, by the constants that it exports. */
#include "base/clock.h"
#include "base/text.h"
#include "runtimes/instances.h"
#include "runtimes/v8/step.h"

/* Code and names are read only after their sample, and must be read before they are moved or freed.
 */
#define POLL_NS (20 * NS_PER_MS)

struct v8 {
	struct instance instance;
	struct v8_walker walker;
};

static struct wire_v8 layout_of(const struct v8_build *build)
{
	const uint16_t *of = build->of;

	return (struct wire_v8){ (uint8_t)of[V8_FUNCTION_SHARED], (uint8_t)of[V8_SHARED_SCRIPT],
				 (uint8_t)(of[V8_SHARED_FLAGS] + sizeof(uint32_t)),
				 of[V8_TYPE_SHARED], of[V8_TYPE_SCRIPT] };
}

static void announce(const struct runtime_context *context, const struct binary *binary, pid_t tgid)
{
	const struct v8_build *build = (const void *)binary_extension(binary, V8_LANGUAGE);

	if (build && build->is_known)
		bpf_runtime_set(context, tgid, v8, layout_of(build));
}

static void start(struct instance *instance)
{
	const struct v8_build *build = (const struct v8_build *)instance->extension;

	((struct v8 *)instance)->walker.functions =
		(struct v8_functions){ { instance->tgid, build }, .context = instance->context };
	instance->is_readable = build->is_known;
	if (build->is_known)
		instance_tell_bpf(instance, v8, layout_of(build));
	else
		instance_refuse(
			instance, V8_LANGUAGE,
			"Node 18 to 26, or else a perf map, which Node writes with --perf-basic-prof");
}

static void release(struct instance *instance)
{
	v8_walker_release(&((struct v8 *)instance)->walker);
}

static void *open_state(const struct runtime_context *context)
{
	static const struct instance_type type = { V8_LANGUAGE, sizeof(struct v8), start, release,
						   POLL_NS };

	return instances_new(context, &type);
}

static enum unwind_step unwind_step(void *state, const struct taken_stack *stack,
				    struct generated_frame *frame)
{
	struct v8 *v8 = instances_find(state, stack->space);
	const struct module *module = frame->code.module;

	if (!v8 || !v8->instance.is_readable ||
	    (frame->code.rules && module != v8->instance.module))
		return STEP_FOREIGN;

	const char *symbol = frame->code.rules
				     ? binary_function_at(module->binary, frame->code.address).name
				     : NULL;

	if (symbol && *symbol && !text_starts(symbol, "Builtins_"))
		return STEP_FOREIGN;
	return v8_step(&v8->walker, stack, symbol, frame);
}

const struct runtime v8_runtime = {
	.files = { "libnode.so", "node" },
	.symbols = { "v8dbg_off_fp_function" },
	.detect = v8_detect,
	.open = open_state,
	.close = instances_close,
	.announce = announce,
	.attach = instances_attach,
	.frames_type = WIRE_V8,
	.unwind_step = unwind_step,
	.poll = instances_poll,
};
