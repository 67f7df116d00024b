#include "stacks/stacks.h"

#include "base/text.h"
#include "emit/stack_table.h"
#include "process/moved_code.h"
#include "stacks/probed_returns.h"
#include "stacks/tail_calls.h"
#include "unwind/skid.h"

/* How many labels of activities a stack may get. */
#define MAX_LABELS 8

struct stacks {
	struct emitter *emitter;
	struct spaces *spaces;
	struct modules *modules;
	struct frames *frames;
	struct kernel_frames *kernel;
	struct runtimes *runtimes;
	int runtimes_fd;
	struct stack_table table;
	struct tail_calls tail_calls;
	const char *probe_label; /* NULL if there are no probes */
	struct probed_returns returns;
	pid_t loading_tgid; /* whose mapping is being opened */

	/* Of the stack that is being resolved. */
	struct call_chain chain;
	const char *labels[MAX_LABELS];
	size_t label_count;
	bool is_sleep, is_of_outsider;
	struct interpreted_stack interpreted;
	uint64_t frame_ids[RECORD_MAX_LIST];
};

_Static_assert(UNWIND_MAX_CALLS + MAX_LABELS + WIRE_MAX_KERNEL_FRAMES + 1 <= RECORD_MAX_LIST,
	       "the deepest stack fits in a recording");

struct process_view {
	struct stacks *stacks;
	struct space *space;
	pid_t tid;
	uint64_t time_ns;
	struct mapping *recent; /* a caller is mostly where its callee is */
};

static void on_function(void *context, const struct module *module, const char *symbol)
{
	const struct stacks *stacks = context;

	if (!stacks->is_of_outsider)
		runtimes_on_function(stacks->runtimes, module, symbol);
}

static void inspect(void *context, struct binary *binary, Elf *elf)
{
	const struct stacks *stacks = context;

	runtimes_inspector.look(NULL, binary, elf);
	runtimes_announce(stacks->runtimes, binary, stacks->loading_tgid);
}

static void open_modules(struct stacks *stacks)
{
	stacks->modules = modules_new(frames_module_observer(stacks->frames),
				      (struct binary_inspector){ inspect, stacks });
	stacks->runtimes = runtimes_open((struct runtime_context){
		stacks->emitter, stacks->frames, stacks->modules, stacks->runtimes_fd });
	stacks->emitter->namer = (struct thread_namer){ runtimes_thread_name, stacks->runtimes };
}

struct stacks *stacks_new(struct emitter *emitter, bool any_process, int runtimes_fd,
			  struct kernel_code kernel)
{
	struct stacks *stacks = alloc_zeroed(1, sizeof(*stacks));

	stacks->emitter = stacks->table.emitter = emitter;
	stacks->spaces = spaces_new(any_process);
	stacks->frames = stacks->tail_calls.frames = frames_new(emitter, on_function, stacks);
	stacks->runtimes_fd = runtimes_fd;
	open_modules(stacks);
	stacks->kernel = kernel_frames_new(emitter, stacks->frames, stacks->modules, kernel);
	return stacks;
}

struct spaces *stacks_spaces(const struct stacks *stacks)
{
	return stacks->spaces;
}

struct runtimes *stacks_runtimes(const struct stacks *stacks)
{
	return stacks->runtimes;
}

static struct process_view view_of(struct stacks *stacks, const struct wire_thread *thread,
				   uint64_t time_ns)
{
	pid_t tid = (pid_t)thread->tid;

	return (struct process_view){ stacks, spaces_get(stacks->spaces, (pid_t)thread->tgid, tid),
				      tid, .time_ns = time_ns };
}

static struct module *module_of(const struct process_view *view, struct mapping *mapping)
{
	struct stacks *stacks = view->stacks;

	if (mapping->module)
		return mapping->module;
	stacks->loading_tgid = view->space->tgid;
	mapping->module = moved_code_trace(stacks->modules, view->space, view->tid, mapping);
	if (mapping->module && stacks->probe_label)
		emit_warning(
			stacks->emitter,
			"the target runs a copy of the code of %s, and calls within that copy are not counted",
			mapping->code.path);
	if (!mapping->module)
		mapping->module =
			modules_find(stacks->modules, view->space, view->tid, &mapping->code);
	module_hold(mapping->module);
	runtimes_attach(stacks->runtimes, view->space, mapping);
	return mapping->module;
}

void stacks_preload(struct stacks *stacks, const struct wire_thread *thread)
{
	struct process_view view = view_of(stacks, thread, UINT64_MAX);

	vec_each (mapping, &view.space->mappings)
		module_of(&view, mapping);
}

static void find_runtimes(const struct process_view *view)
{
	vec_each (mapping, &view->space->mappings)
		if (runtimes_await(mapping->code.path))
			module_of(view, mapping);
}

void stacks_expect(struct stacks *stacks, const struct wire_thread *thread)
{
	bool is_known = spaces_life_of(stacks->spaces, (pid_t)thread->tgid);
	struct process_view view = view_of(stacks, thread, UINT64_MAX);

	if (!is_known)
		find_runtimes(&view);
}

static void drop_modules(void *unused, struct space *space)
{
	(void)unused;
	vec_each (mapping, &space->mappings)
		module_drop(TAKE(mapping->module));
}

static void find_runtimes_again(void *stacks, struct space *space)
{
	if (!space->gone_ns && !space->stale)
		find_runtimes(&(struct process_view){ stacks, space, space->tgid,
						      .time_ns = UINT64_MAX });
}

void stacks_renew(struct stacks *stacks)
{
	runtimes_close(stacks->runtimes);
	spaces_each(stacks->spaces, drop_modules, NULL);
	modules_free(stacks->modules);
	frames_forget(stacks->frames);
	tail_calls_release(&stacks->tail_calls);
	stack_table_release(&stacks->table);
	open_modules(stacks);
	kernel_frames_forget(stacks->kernel, stacks->modules);
	spaces_each(stacks->spaces, find_runtimes_again, stacks);
}

void stacks_apply(struct stacks *stacks, const struct change *change)
{
	spaces_apply(stacks->spaces, change);
	if (change->type == CHANGE_KERNEL)
		kernel_frames_learn(stacks->kernel, &change->code);
}

void stacks_on_event(struct stacks *stacks, const struct wire_header *event, size_t size)
{
	if (event->type == WIRE_PROBED_RETURNS)
		probed_returns_keep(&stacks->returns, (const void *)event);
	else
		runtimes_on_event(stacks->runtimes, event, size);
}

uint64_t stacks_poll(struct stacks *stacks, bool is_end)
{
	uint64_t next_ns = runtimes_poll(stacks->runtimes, stacks->spaces, is_end);

	frames_poll(stacks->frames, is_end);
	modules_sweep(stacks->modules);
	stack_table_sweep(&stacks->table, frames_freed_count(stacks->frames));
	return next_ns;
}

static bool locate(void *context, uint64_t address, struct code *code)
{
	struct process_view *view = context;
	struct mapping *mapping = view->recent;

	if (!mapping || address < mapping->code.start || address >= mapping->code.end)
		mapping = view->recent = space_find(view->space, address, view->time_ns);

	if (!mapping)
		return false;

	struct module *module = module_of(view, mapping);
	/* The vDSO is no file, and the kernel reports its address as its offset. */
	uint64_t offset =
		address - mapping->code.start + (mapping->code.inode ? mapping->code.offset : 0);

	*code = (struct code){ .module = module, .is_from_file = mapping->code.inode };
	if (!module->binary)
		code->address = address;
	else if (binary_address_of(module->binary, offset, &code->address))
		code->rules = module->rules;
	return true;
}

static enum unwind_step step_generated(void *context, struct generated_frame *frame)
{
	const struct process_view *view = context;

	return runtimes_unwind_step(view->stacks->runtimes, frame);
}

/* With no base to go by, the dynamic loader's first frame is known only by where it is. */
static bool ends_at_entry(const struct call_chain *chain)
{
	if (chain->end != UNWIND_NO_RULE)
		return false;

	const struct code *last = &chain->frames[chain->count - 1];

	return last->rules &&
	       binary_starts_at(((const struct module *)last->module)->binary, last->address);
}

static bool share_function(const struct code *a, const struct code *b)
{
	const struct binary *binary = ((const struct module *)a->module)->binary;

	return a->module == b->module && binary_function_at(binary, a->address).start ==
						 binary_function_at(binary, b->address).start;
}

/* Generated code is named as it is unwound, so there the stack stays as it was taken. */
static bool undo_skid(struct process_view *view, const struct wire_stack_event *event)
{
	struct code precise;

	return event->header.type != WIRE_EVENT_SAMPLE || !event->detail ||
	       event->detail == event->stack.registers[REG_PC] ||
	       !locate(view, event->detail, &precise) || !precise.rules ||
	       skid_undo(&view->stacks->chain, precise, share_function);
}

static enum stack_cut unwind_user(struct stacks *stacks, const struct wire_stack_event *event,
				  const struct stack_copy *copy)
{
	static const enum stack_cut cuts[] = {
		[UNWIND_ROOT] = CUT_NONE,
		[UNWIND_FRAME_LIMIT] = CUT_FRAME_LIMIT,
		[UNWIND_BYTE_LIMIT] = CUT_BYTE_LIMIT,
		[UNWIND_NO_RULE] = CUT_NO_RULE,
		[UNWIND_NO_MAPPING] = CUT_NO_MAPPING,
		[UNWIND_UNREADABLE] = CUT_UNREADABLE,
		[UNWIND_LOST] = CUT_NO_RULE,
		[UNWIND_ON_HEAP] = CUT_ON_HEAP,
	};
	const struct wire_stack *wire = &event->stack;
	struct process_view view = view_of(stacks, &event->thread, event->header.time_ns);
	struct registers regs = { .known = ALL_REGS };

	view.space->is_outsider = stacks->is_of_outsider;
	runtimes_begin_stack(stacks->runtimes, view.space, event);
	memcpy(regs.values, wire->registers, sizeof(regs.values));
	/* The call, and not what follows it, made the allocation. */
	regs.values[REG_PC] -= event->header.type == WIRE_ALLOCATION && event->detail;
	if (wire->flags & STACK_32_BIT) {
		stacks->chain.count = locate(&view, regs.values[REG_PC], stacks->chain.frames);
		return CUT_NOT_64_BIT;
	}
	unwind(&regs, copy, &(struct code_map){ locate, step_generated, &view, share_function },
	       &stacks->chain);
	if (!undo_skid(&view, event))
		return CUT_SKID;
	if (event->header.type == WIRE_WAKER_STACK)
		tail_calls_restore(&stacks->tail_calls, &stacks->chain, view.space, view.tid);
	return !copy->base && ends_at_entry(&stacks->chain) ? CUT_NONE : cuts[stacks->chain.end];
}

static uint32_t frame_of(struct stacks *stacks, const struct space *space, const struct code *code)
{
	struct module *module = code->module;

	if (code->frame)
		return code->frame;
	return module->binary ? frames_user(stacks->frames, module, code->address)
			      : runtimes_symbolize(stacks->runtimes, space, module, code->address);
}

/* Notes what a runtime says that the code is for. Returns the frame of a new label, or 0. */
static uint32_t note_activity(struct stacks *stacks, const struct code *code)
{
	const struct module *module = code->module;
	const struct activity *activity =
		module->binary ? binary_activity_at(module->binary, code->address) : NULL;

	stacks->is_sleep |= activity && activity->is_sleep;
	if (!activity || !activity->label || stacks->label_count == MAX_LABELS)
		return 0;
	for (size_t i = 0; i < stacks->label_count; i++)
		if (stacks->labels[i] == activity->label)
			return 0;
	stacks->labels[stacks->label_count++] = activity->label;
	return frames_at_offset(stacks->frames,
				frames_function(stacks->frames, module, activity->label, 0), 0);
}

static size_t symbolize_user(struct stacks *stacks, const struct wire_stack_event *event,
			     enum stack_cut *cut)
{
	const struct space *space = view_of(stacks, &event->thread, event->header.time_ns).space;
	struct interpreted_stack *interpreted = &stacks->interpreted;

	runtimes_on_stack(stacks->runtimes, &stacks->chain, interpreted);

	size_t left = *cut == CUT_SKID ? 0 : interpreted->count, count = 0;

	for (size_t i = stacks->chain.count;; i--) {
		while (left && interpreted->frames[left - 1].host >= i)
			stacks->frame_ids[count++] = interpreted->frames[--left].id;
		if (!i)
			break;

		const struct code *code = &stacks->chain.frames[i - 1];
		uint32_t label = note_activity(stacks, code);

		if (label)
			stacks->frame_ids[count++] = label;
		if (!code->is_hidden)
			stacks->frame_ids[count++] = frame_of(stacks, space, code);
	}
	stacks->is_sleep |= interpreted->is_sleep;
	if (interpreted->is_fiber && *cut != CUT_SKID)
		*cut = CUT_NONE;
	if (interpreted->is_cut)
		*cut = *cut ?: CUT_FRAME_LIMIT;
	return count;
}

struct stack_ref stacks_label(struct stacks *stacks, bool is_kernel, const char *name)
{
	struct module *module =
		is_kernel ? modules_named(stacks->modules, MODULE_KERNEL, "[kernel]")
			  : modules_named(stacks->modules, MODULE_UNKNOWN, "[ebprof]");
	uint64_t frame = frames_at_offset(stacks->frames,
					  frames_function(stacks->frames, module, name, 0), 0);

	return (struct stack_ref){ stack_table_intern(&stacks->table, &frame, 1), .cut = CUT_NONE };
}

void stacks_expect_probes(struct stacks *stacks, const char *label)
{
	stacks->probe_label = label;
}

uint32_t stacks_frame_at(struct stacks *stacks, const struct wire_first_call *event,
			 uint64_t address)
{
	struct process_view view = view_of(stacks, &event->thread, event->header.time_ns);
	struct code code;

	if (!locate(&view, address, &code))
		return 0;
	return frame_of(stacks, view.space, &code);
}

/* A probe's own work allocates nothing in the target but the page that it runs in. */
static bool is_probes_own(struct stacks *stacks, const struct wire_stack_event *event,
			  bool is_in_probe)
{
	if (event->header.type == WIRE_ALLOCATION)
		return false;
	is_in_probe &= event->header.type != WIRE_GROWTH;
	if (is_in_probe || !(event->stack.flags & STACK_HAS_USER))
		return is_in_probe;

	struct process_view view = view_of(stacks, &event->thread, event->header.time_ns);
	const struct mapping *mapping =
		space_find(view.space, event->stack.registers[REG_PC], view.time_ns);

	return mapping && text_starts(mapping->code.path, "[uprobes");
}

struct stack_ref stacks_resolve(struct stacks *stacks, const struct wire_stack_event *event,
				struct cursor payload)
{
	const struct wire_stack *wire = &event->stack;
	struct stack_copy copy = {
		.base = wire->base,
		.capped = wire->flags & STACK_CAPPED,
		.has_holes = wire->flags & STACK_HAS_HOLES,
	};
	enum stack_cut cut = CUT_NONE;
	uint64_t kernel_ids[WIRE_MAX_KERNEL_FRAMES + 1];
	bool is_in_probe = wire->flags & STACK_IN_PROBE;
	size_t count = 0;

	for (size_t i = 0; i < STACK_PARTS; i++)
		copy.parts[i] = (struct stack_part){ wire->part_address[i],
						     cursor_bytes(&payload, wire->part_bytes[i]),
						     wire->part_bytes[i] };

	size_t kernel_count = MIN(wire->kernel_frames, WIRE_MAX_KERNEL_FRAMES);
	const uint8_t *kernel = cursor_bytes(&payload, kernel_count * sizeof(uint64_t));

	if (payload.failed)
		return (struct stack_ref){ .cut = CUT_UNREADABLE };
	kernel_count = kernel_frames_of(
		stacks->kernel, kernel, kernel_count,
		event->header.type == WIRE_EVENT_SAMPLE ? WIRE_SAMPLE : event->header.type,
		kernel_ids, &is_in_probe);
	if (stacks->probe_label && is_probes_own(stacks, event, is_in_probe))
		return stacks_label(stacks, false, stacks->probe_label);
	probed_returns_take(&stacks->returns, event, &copy);
	stacks->label_count = 0;
	stacks->is_sleep = false;
	stacks->is_of_outsider = wire->flags & STACK_OF_OUTSIDER;
	if (wire->flags & STACK_HAS_USER) {
		cut = unwind_user(stacks, event, &copy);
		count = symbolize_user(stacks, event, &cut);
	}
	memcpy(stacks->frame_ids + count, kernel_ids, kernel_count * sizeof(*kernel_ids));
	return (struct stack_ref){ stack_table_intern(&stacks->table, stacks->frame_ids,
						      count + kernel_count),
				   cut, stacks->is_sleep };
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	stacks->emitter->namer = (struct thread_namer){};
	runtimes_close(stacks->runtimes);
	kernel_frames_free(stacks->kernel);
	spaces_free(stacks->spaces);
	modules_free(stacks->modules);
	frames_free(stacks->frames);
	tail_calls_release(&stacks->tail_calls);
	vec_free(&stacks->returns);
	stack_table_release(&stacks->table);
	free(stacks);
}
