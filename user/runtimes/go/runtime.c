/* Go. Its table serves as symbols and rules, and BPF says where a thread has left its goroutine. */
#include "runtimes/go/program.h"
#include "runtimes/go/switches.h"
#include "runtimes/interpreted.h"
#include "runtimes/memory.h"
#include "runtimes/script.h"

/* Where the current g is if Go's own linker made the program. */
#define USUAL_SLOT   (TLS_IS_ABOVE_POINTER ? 16 : -8)
#define MAX_SEARCHES 64

struct go {
	struct instance instance;
	unsigned searches_left;
};

static const struct go_program *program_of(const struct instance *instance)
{
	return (const struct go_program *)instance->extension;
}

static void tell_bpf(const struct instance *instance, int32_t slot)
{
	struct wire_go layout = { slot, program_of(instance)->has_cgo };

	instance_tell_bpf(instance, go, layout);
}

static void start(struct instance *instance)
{
	((struct go *)instance)->searches_left = MAX_SEARCHES;
	tell_bpf(instance, USUAL_SLOT);
}

static void *open_state(const struct runtime_context *context)
{
	static const struct instance_type type = { GO_LANGUAGE, sizeof(struct go), .start = start };

	return instances_new(context, &type);
}

static enum unwind_step unwind_step(void *state, const struct taken_stack *stack,
				    struct generated_frame *frame)
{
	struct module *module = frame->code.module;
	const struct go_program *program =
		frame->code.rules ? (const void *)binary_extension(module->binary, GO_LANGUAGE)
				  : NULL;
	const struct instance *instance = program ? instances_find(state, stack->space) : NULL;
	struct cursor sent = stack->frames;
	const struct wire_goroutine *goroutine = cursor_bytes(&sent, sizeof(*goroutine));

	if (!instance)
		return STEP_FOREIGN;

	enum unwind_step step =
		go_leave_switch(&program->table, goroutine ?: &(struct wire_goroutine){}, frame);

	if (step == STEP_ROOT) {
		frame->frames[frame->count++] =
			frames_user(instance->context->frames, module, frame->code.address);
		frame->frames[frame->count++] = runtime_label(instance->context, "[scheduler]");
	}
	return step;
}

static bool is_g(pid_t pid, uint64_t g, const void *context)
{
	uint64_t m = memory_word(pid, g + G_M), g0 = memory_word(pid, m + M_G0);

	(void)context;
	return m && memory_word(pid, g0 + G_M) == m &&
	       memory_word(pid, g + G_STACK_LOW) < memory_word(pid, g + G_STACK_HIGH);
}

/* A C linker puts the slot anywhere among the thread-local data, so it is found in a thread of
 * Go's. */
static void on_stack(void *state, const struct taken_stack *stack, struct interpreted_stack *out)
{
	struct go *go = instances_find(state, stack->space);
	uint64_t thread_pointer = stack->event->stack.thread_pointer;

	if (!go || !go->searches_left || !thread_pointer ||
	    !chain_has_module(out->chain, go->instance.module))
		return;

	int32_t slot =
		memory_find_thread_local(go->instance.tgid, thread_pointer,
					 program_of(&go->instance)->thread_local_bytes, is_g, NULL);

	go->searches_left = slot ? 0 : go->searches_left - 1;
	if (slot)
		tell_bpf(&go->instance, slot);
}

const struct runtime go_runtime = {
	.section = ".go.buildinfo",
	.detect = go_detect,
	.open = open_state,
	.close = instances_close,
	.attach = instances_attach,
	.frames_type = WIRE_GOROUTINE,
	.unwind_step = unwind_step,
	.on_stack = on_stack,
	.poll = instances_poll,
};
