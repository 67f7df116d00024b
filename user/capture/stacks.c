#include "capture/stacks.h"

#include "capture/frames.h"
#include "unwind/unwind.h"

/* Past this many, the known stacks are forgotten and defined anew, so that memory stays bounded. */
#define MAX_REMEMBERED_STACKS (3U << 18)

struct stacks {
	struct writer *writer;
	struct spaces *spaces;
	struct modules *modules;
	struct frames *frames;
	struct map known; /* a stack's ID and one more frame to the ID of the longer stack */
	uint32_t last_id;
	struct call_chain chain;
	uint64_t frame_ids[UNWIND_MAX_FRAMES + WIRE_MAX_KERNEL_FRAMES];
};

struct process_view {
	struct modules *modules;
	struct space *space;
	pid_t tid;
};

struct stacks *stacks_new(struct writer *writer, struct spaces *spaces)
{
	struct stacks *stacks = alloc_zeroed(1, sizeof(*stacks));

	stacks->writer = writer;
	stacks->spaces = spaces;
	stacks->modules = modules_new(writer);
	stacks->frames = frames_new(writer, stacks->modules);
	return stacks;
}

static struct process_view view_of(struct stacks *stacks, const struct wire_thread *thread)
{
	pid_t tid = (pid_t)thread->tid;

	return (struct process_view){ stacks->modules,
				      spaces_get(stacks->spaces, (pid_t)thread->tgid, tid), tid };
}

static struct module *module_of(const struct process_view *view, struct mapping *mapping)
{
	if (!mapping->module)
		mapping->module =
			modules_find(view->modules, view->space, view->tid, &mapping->code);
	return mapping->module;
}

void stacks_preload(struct stacks *stacks, const struct wire_thread *thread)
{
	struct process_view view = view_of(stacks, thread);

	vec_each (mapping, &view.space->mappings)
		module_of(&view, mapping);
}

static bool locate(void *context, uint64_t address, struct code *code)
{
	struct process_view *view = context;
	struct mapping *mapping = space_find(view->space, address);

	if (!mapping)
		return false;

	struct module *module = module_of(view, mapping);
	/* The vDSO is no file, and the kernel reports its address as its offset. */
	uint64_t offset =
		address - mapping->code.start + (mapping->code.inode ? mapping->code.offset : 0);

	*code = (struct code){ .module = module };
	if (module->binary && binary_address_of(module->binary, offset, &code->address))
		code->rules = module->rules;
	return true;
}

static enum stack_cut unwind_user(struct stacks *stacks, const struct wire_thread *thread,
				  const struct wire_stack *wire, const struct stack_copy *copy)
{
	static const enum stack_cut cuts[] = {
		[UNWIND_ROOT] = CUT_NONE,
		[UNWIND_FRAME_LIMIT] = CUT_FRAME_LIMIT,
		[UNWIND_BYTE_LIMIT] = CUT_BYTE_LIMIT,
		[UNWIND_NO_RULE] = CUT_NO_RULE,
		[UNWIND_NO_MAPPING] = CUT_NO_MAPPING,
		[UNWIND_UNREADABLE] = CUT_UNREADABLE,
	};
	struct process_view view = view_of(stacks, thread);
	struct registers regs = { .known = ALL_REGS };

	memcpy(regs.values, wire->registers, sizeof(regs.values));
	if (wire->flags & STACK_32_BIT) {
		stacks->chain.count =
			locate(&view, regs.values[REG_RETURN_ADDRESS], stacks->chain.frames);
		return CUT_NOT_64_BIT;
	}
	unwind(&regs, copy, &(struct code_map){ locate, &view }, &stacks->chain);
	return cuts[stacks->chain.end];
}

/* Stacks share their outer frames, so only the part that is new is written. */
static uint32_t define(struct stacks *stacks, const uint64_t *frames, size_t count)
{
	uint32_t id = 0, longer;

	if (stacks->known.count + count > MAX_REMEMBERED_STACKS)
		map_free(&stacks->known);
	for (; count && (longer = map_get(&stacks->known, pair_key(id, (uint32_t)*frames)));
	     frames++, count--)
		id = longer;
	if (count)
		writer_put(stacks->writer,
			   &(struct record){
				   RECORD_STACK,
				   .stack = { stacks->last_id + 1, id, { frames, count } } });
	for (; count; frames++, count--) {
		map_set(&stacks->known, pair_key(id, (uint32_t)*frames), ++stacks->last_id);
		id = stacks->last_id;
	}
	return id;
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
	size_t count = 0;

	for (size_t i = 0; i < STACK_PARTS; i++)
		copy.parts[i] = (struct stack_part){ wire->part_address[i],
						     cursor_bytes(&payload, wire->part_bytes[i]),
						     wire->part_bytes[i] };

	size_t kernel_count = MIN(wire->kernel_frames, WIRE_MAX_KERNEL_FRAMES);
	const uint8_t *kernel = cursor_bytes(&payload, kernel_count * sizeof(uint64_t));

	if (payload.failed)
		return (struct stack_ref){ 0, CUT_UNREADABLE };
	if (wire->flags & STACK_HAS_USER) {
		cut = unwind_user(stacks, &event->thread, wire, &copy);
		for (size_t i = stacks->chain.count; i--;)
			stacks->frame_ids[count++] =
				frames_user(stacks->frames, stacks->chain.frames[i].module,
					    stacks->chain.frames[i].address);
	}

	size_t own = event->header.type == WIRE_SAMPLE
			     ? 0
			     : frames_in_hook(stacks->frames, kernel, kernel_count);

	count += frames_kernel(stacks->frames, kernel + own * sizeof(uint64_t), kernel_count - own,
			       stacks->frame_ids + count);
	return (struct stack_ref){ define(stacks, stacks->frame_ids, count), cut };
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	frames_free(stacks->frames);
	modules_free(stacks->modules);
	map_free(&stacks->known);
	free(stacks);
}
