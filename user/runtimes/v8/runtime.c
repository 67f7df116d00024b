/* V8, which runs Node's JavaScript. It is read from outside, by the constants that it exports. */
#include <fnmatch.h>

#include "base/pool.h"
#include "base/text.h"
#include "runtimes/instances.h"
#include "runtimes/v8/step.h"

/* The interpreter, and what only passes a call on. The functions on either side say more. */
#define GLUE                                                                                             \
	"Builtins_@(*Handler|*Trampoline*|*CEntry*|Interpreter*|Baseline*|JSEntry|JSRunMicrotasksEntry|" \
	"JSConstructEntry|*ConstructStub*|Call?(Function)_*|Construct?(Function|_*))"

struct v8 {
	struct instance instance;
	struct v8_walker walker;
	/* A thread pointer to the serial number of the last thread that had it. */
	struct pool threads;
	struct map places; /* an address in the binary to its enum v8_place */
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
		(struct v8_functions){ { instance->tgid, .build = build },
				       .context = instance->context };
	((struct v8 *)instance)->threads.item_size = sizeof(uint64_t);
	instance->is_readable = build->is_known;
	if (build->is_known)
		instance_tell_bpf(instance, v8, layout_of(build));
	else
		instance_refuse(
			instance,
			"Node 18, 20, 22 or 24 to 26, or else a perf map, which Node writes with --perf-basic-prof");
}

static void release(struct instance *instance)
{
	v8_walker_release(&((struct v8 *)instance)->walker);
	pool_free(&((struct v8 *)instance)->threads);
	map_free(&((struct v8 *)instance)->places);
}

static void *open_state(const struct runtime_context *context)
{
	static const struct instance_type type = { V8_LANGUAGE, sizeof(struct v8), start, release,
						   .reads_late = true };

	return instances_new(context, &type);
}

/* A child is gone in a moment, by its exec. Until then it has the stack of the thread that forked
 * it. */
static struct v8_walker *walker_for(struct instances *instances, struct v8 *v8,
				    const struct wire_stack_event *event)
{
	struct v8 *parent = instances_find_parent(instances, &v8->instance);
	uint64_t pointer = event->stack.thread_pointer, thread = event->serial ?: event->thread.tid;
	const uint64_t *forker = parent && pointer ? pool_find(&parent->threads, pointer) : NULL;

	if (forker) {
		parent->walker.functions.thread = *forker;
		return &parent->walker;
	}
	*(uint64_t *)pool_get(&v8->threads, pointer) = v8->walker.functions.thread = thread;
	return &v8->walker;
}

static enum v8_place place_of(struct v8 *v8, uint64_t address)
{
	enum v8_place place = map_get(&v8->places, address);

	if (place)
		return place;

	const char *symbol = binary_function_at(v8->instance.module->binary, address).name;

	if (!*symbol || !fnmatch(GLUE, symbol, FNM_EXTMATCH))
		place = V8_IN_GLUE;
	else
		place = text_starts(symbol, "Builtins_") ? V8_IN_BUILTIN : V8_ELSEWHERE;
	map_set(&v8->places, address, place);
	return place;
}

static enum unwind_step unwind_step(void *state, const struct taken_stack *stack,
				    struct generated_frame *frame)
{
	struct v8 *v8 = instances_find(state, stack->space);
	const struct module *module = frame->code.module;

	if (!v8 || !v8->instance.is_readable ||
	    (frame->code.rules && module != v8->instance.module))
		return STEP_FOREIGN;

	enum v8_place place =
		frame->code.rules ? place_of(v8, frame->code.address) : V8_IN_GENERATED_CODE;

	return place == V8_ELSEWHERE
		       ? STEP_FOREIGN
		       : v8_step(walker_for(state, v8, stack->event), stack, place, frame);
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
