#include "runtimes/runtimes.h"

#include "base/clock.h"
#include "base/text.h"
#include "symbols/lookup.h"

/* Frames whose stack has not come by then have lost it. */
#define ORPHAN_NS NS_PER_S

extern const struct runtime python_runtime, go_runtime, hotspot_runtime, pcre_runtime, v8_runtime,
	ruby_runtime, php_runtime, perf_map_runtime, unsupported_runtime;

/* Those that are surest of what generated code is theirs go first. Any program may write a perf
 * map. */
static const struct runtime *const table[] = {
	&python_runtime, &go_runtime,  &hotspot_runtime,  &pcre_runtime,        &v8_runtime,
	&ruby_runtime,   &php_runtime, &perf_map_runtime, &unsupported_runtime,
};

struct sent_frames {
	struct wire_frames *event;
	size_t size;
};

struct runtimes {
	struct runtime_context context;
	void *states[ARRAY_SIZE(table)];
	VEC(struct sent_frames) waiting;            /* for their stacks: about one for each CPU */
	struct sent_frames sent[ARRAY_SIZE(table)]; /* for the current stack */
	struct taken_stack stacks[ARRAY_SIZE(table)];
};

#define each_with(hook, index)                                                                     \
	for (size_t index = 0; (index) < ARRAY_SIZE(table); (index)++)                             \
		if (table[index]->hook)

static void detect(void *context, struct binary *binary, Elf *elf)
{
	const char *names[ARRAY_SIZE(table) * RUNTIME_NAMES];
	struct range found[ARRAY_SIZE(names)] = {};

	(void)context;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		names[i] = table[i / RUNTIME_NAMES]->symbols[i % RUNTIME_NAMES];
	elf_find_symbols(elf, names, found, ARRAY_SIZE(names));
	each_with (detect, i) {
		const char *section = table[i]->section;
		bool may_be_there = section && section_named(elf, section, &(GElf_Shdr){});

		for (size_t each = 0; each < RUNTIME_NAMES; each++)
			may_be_there |= found[i * RUNTIME_NAMES + each].start != 0;

		struct extension *extension = may_be_there ? table[i]->detect(elf) : NULL;

		if (extension)
			binary_extend(binary, extension);
	}
}

const struct binary_inspector runtimes_inspector = { .look = detect };

struct runtimes *runtimes_open(struct runtime_context context)
{
	struct runtimes *runtimes = alloc_zeroed(1, sizeof(*runtimes));

	runtimes->context = context;
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		runtimes->states[i] =
			table[i]->open ? table[i]->open(&runtimes->context) : &runtimes->context;
	return runtimes;
}

bool runtimes_await(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(table) * RUNTIME_NAMES; i++) {
		const char *start = table[i / RUNTIME_NAMES]->files[i % RUNTIME_NAMES];

		if (start && text_starts(path_name(path), start))
			return true;
	}
	return false;
}

void runtimes_announce(struct runtimes *runtimes, const struct binary *binary, pid_t tgid)
{
	each_with (announce, i)
		table[i]->announce(&runtimes->context, binary, tgid);
}

void runtimes_attach(struct runtimes *runtimes, const struct space *space,
		     const struct mapping *mapping)
{
	each_with (attach, i)
		table[i]->attach(runtimes->states[i], space, mapping);
}

void runtimes_on_function(struct runtimes *runtimes, const struct module *module,
			  const char *symbol)
{
	each_with (on_function, i)
		table[i]->on_function(runtimes->states[i], module, symbol);
}

void runtimes_on_event(struct runtimes *runtimes, const struct wire_header *event, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (table[i]->events >> event->type & 1)
			table[i]->on_event(runtimes->states[i], event, size);
		if (table[i]->frames_type == event->type && size >= sizeof(struct wire_frames))
			vec_push(&runtimes->waiting, { alloc_copy(event, size), size });
	}
}

static void hand_over(struct runtimes *runtimes, struct sent_frames sent)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		if (table[i]->frames_type != sent.event->header.type)
			continue;
		free(runtimes->sent[i].event);
		runtimes->sent[i] = sent;
		runtimes->stacks[i].sent = sent.event;
		runtimes->stacks[i].frames =
			cursor_over(sent.event + 1,
				    MIN(sent.event->size_bytes, sent.size - sizeof(*sent.event)));
	}
}

void runtimes_begin_stack(struct runtimes *runtimes, const struct space *space,
			  const struct wire_stack_event *event)
{
	size_t kept = 0;

	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		runtimes->stacks[i] = (struct taken_stack){ space, .event = event };
	vec_each (sent, &runtimes->waiting) {
		uint64_t time_ns = sent->event->header.time_ns;

		if (sent->event->serial == event->serial && time_ns == event->header.time_ns)
			hand_over(runtimes, *sent);
		else if (time_ns + ORPHAN_NS < event->header.time_ns)
			free(sent->event);
		else
			runtimes->waiting.items[kept++] = *sent;
	}
	runtimes->waiting.count = kept;
}

enum unwind_step runtimes_unwind_step(struct runtimes *runtimes, struct generated_frame *frame)
{
	enum unwind_step step = STEP_FOREIGN;

	each_with (unwind_step, i)
		step = step
			       ?: table[i]->unwind_step(runtimes->states[i], &runtimes->stacks[i],
							frame);
	return step;
}

void runtimes_on_stack(struct runtimes *runtimes, const struct call_chain *chain,
		       struct interpreted_stack *out)
{
	out->chain = chain;
	out->count = 0;
	out->is_cut = out->is_sleep = out->is_fiber = false;
	each_with (on_stack, i)
		table[i]->on_stack(runtimes->states[i], &runtimes->stacks[i], out);
}

uint32_t runtimes_symbolize(struct runtimes *runtimes, const struct space *space,
			    struct module *module, uint64_t address)
{
	uint32_t frame = 0;

	each_with (symbolize, i)
		frame = frame ?: table[i]->symbolize(runtimes->states[i], space, module, address);
	return frame ?: frames_user(runtimes->context.frames, module, 0);
}

const char *runtimes_thread_name(void *context, const struct wire_thread *thread)
{
	const struct runtimes *runtimes = context;
	const char *name = NULL;

	each_with (thread_name, i)
		name = name ?: table[i]->thread_name(runtimes->states[i], thread);
	return name;
}

pid_t runtimes_lock_owner(struct runtimes *runtimes, const struct wire_thread *thread)
{
	pid_t owner = 0;

	each_with (lock_owner, i)
		owner = owner ?: table[i]->lock_owner(runtimes->states[i], thread);
	return owner;
}

void runtimes_read_meters(struct runtimes *runtimes, uint64_t span_ns,
			  const struct meter_sink *sink)
{
	each_with (read_meters, i)
		table[i]->read_meters(runtimes->states[i], span_ns, sink);
}

void runtimes_read_facts(struct runtimes *runtimes, pid_t tgid, const struct fact_sink *sink)
{
	each_with (read_facts, i)
		table[i]->read_facts(runtimes->states[i], tgid, sink);
}

uint64_t runtimes_poll(struct runtimes *runtimes, struct spaces *spaces, bool is_end)
{
	uint64_t next_ns = UINT64_MAX;

	each_with (poll, i) {
		uint64_t due_ns = table[i]->poll(runtimes->states[i], spaces, is_end);

		next_ns = MIN(next_ns, due_ns);
	}
	return next_ns;
}

void runtimes_close(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	each_with (close, i)
		table[i]->close(runtimes->states[i]);
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		free(runtimes->sent[i].event);
	vec_each (sent, &runtimes->waiting)
		free(sent->event);
	vec_free(&runtimes->waiting);
	free(runtimes);
}
