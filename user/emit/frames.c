#include "emit/frames.h"

#include "base/clock.h"
#include "base/intern.h"
#include "emit/source_lines.h"

#define END_WAIT_NS  (30 * NS_PER_S)
#define MAX_WARNINGS 5
#define INLINED_KEY  (1U << 31) /* beyond any line */

struct module_ids {
	uint32_t id;
	struct map frames;    /* an address to its frame's ID */
	struct map functions; /* a function's start to its ID */
	struct map folded;    /* the starts of those that stand for several */
	struct line_table *lines;
};

struct frames {
	struct emitter *emitter;
	function_observer *observe;
	void *context;
	struct source_lines *lines;
	struct intern names, named_keys;
	VEC(uint32_t) named; /* functions' IDs, in step with named_keys */
	struct map within;   /* such a function and an offset or a line to a frame's ID */
	uint32_t last_module, last_function, last_frame;
	unsigned flawed_modules;
	size_t freed_count;
};

struct frames *frames_new(struct emitter *emitter, function_observer *observe, void *context)
{
	const struct frames frames = { emitter, observe, context,
				       .lines = source_lines_new(emitter) };

	return alloc_copy(&frames, sizeof(frames));
}

static void on_load(void *context, struct module *module, const char *flaw)
{
	struct frames *frames = context;

	frames->flawed_modules += flaw != NULL;
	if (flaw && frames->flawed_modules <= MAX_WARNINGS)
		emit_warning(frames->emitter, "no names for the code in %s: %s", module->path,
			     flaw);
	else if (flaw && frames->flawed_modules == MAX_WARNINGS + 1)
		emit_warning(frames->emitter,
			     "more files could not be read; their code is shown as [FILE]");
	module->ids = alloc_zeroed(1, sizeof(*module->ids));
	module->ids->id = ++frames->last_module;
	emit(frames->emitter,
	     &(struct record){
		     RECORD_MODULE,
		     .module = { module->ids->id, module->kind, module->path,
				 module->binary ? binary_build_id(module->binary) : "" } });
}

static void on_unload(void *context, struct module *module)
{
	struct frames *frames = context;
	AUTO_FREE struct module_ids *ids = module->ids;

	frames->freed_count += ids->frames.count;
	map_free(&ids->frames);
	map_free(&ids->functions);
	map_free(&ids->folded);
	source_lines_close(frames->lines, ids->lines);
}

size_t frames_freed_count(const struct frames *frames)
{
	return frames->freed_count;
}

struct module_observer frames_module_observer(struct frames *frames)
{
	return (struct module_observer){ on_load, on_unload, frames };
}

static uint32_t put_function(struct frames *frames, const struct module *module,
			     struct function_info info)
{
	uint32_t id = ++frames->last_function;

	emit(frames->emitter,
	     &(struct record){ RECORD_FUNCTION,
			       .function = { id, module->ids->id, info.name, info.file, info.start,
					     info.size_bytes } });
	return id;
}

static uint32_t put_frame(struct frames *frames, uint32_t frame, uint32_t function, uint64_t offset)
{
	frame = frame ?: ++frames->last_frame;
	emit(frames->emitter,
	     &(struct record){ RECORD_FRAME, .frame = { frame, function, .offset = offset } });
	return frame;
}

static void meet_function(struct frames *frames, struct module *module, struct function_info info)
{
	AUTO_FREE char *folded = binary_folded_name(module->binary, info.start);

	frames->observe(frames->context, module, info.name);
	info.name = folded ?: info.name;
	map_set(&module->ids->functions, info.start, put_function(frames, module, info));
	map_set(&module->ids->folded, info.start, folded != NULL);
}

uint32_t frames_user(struct frames *frames, struct module *module, uint64_t address)
{
	if (!module->binary)
		return frames_at_offset(frames, frames_function(frames, module, "", 0), 0);

	struct module_ids *ids = module->ids;
	uint32_t frame = map_get(&ids->frames, address);

	if (frame)
		return frame;

	struct function_info info = binary_function_at(module->binary, address);

	if (!map_get(&ids->functions, info.start))
		meet_function(frames, module, info);
	frame = put_frame(frames, 0, map_get(&ids->functions, info.start), address - info.start);
	map_set(&ids->frames, address, frame);
	ids->lines =
		ids->lines ?: source_lines_open(frames->lines, binary_take_dwarf(module->binary));
	/* DWARF would give the lines and inlined calls of just one of the folded functions. */
	if (ids->lines && !map_get(&ids->folded, info.start))
		source_lines_ask(frames->lines, ids->lines, frame, address);
	return frame;
}

uint32_t frames_function(struct frames *frames, const struct module *module, const char *name,
			 unsigned line)
{
	uint32_t *id = intern_row(&frames->named_keys, &frames->named,
				  (uintptr_t)intern_text(&frames->names, name),
				  pair_key(module->ids->id, line));

	*id = *id ?: put_function(frames, module, (struct function_info){ name, "", line, 0 });
	return *id;
}

uint32_t frames_at_offset(struct frames *frames, uint32_t function, uint64_t offset)
{
	uint64_t key = pair_key(function, (uint32_t)offset);

	if (!map_get(&frames->within, key))
		map_set(&frames->within, key, put_frame(frames, 0, function, offset));
	return map_get(&frames->within, key);
}

static uint32_t frame_at_line(struct frames *frames, uint32_t function, const char *file,
			      unsigned line, bool is_inlined)
{
	uint64_t key = pair_key(function, line % INLINED_KEY | is_inlined * INLINED_KEY);
	uint32_t frame = map_get(&frames->within, key);

	if (frame)
		return frame;
	frame = ++frames->last_frame;
	map_set(&frames->within, key, frame);
	emit(frames->emitter,
	     &(struct record){ RECORD_FRAME, .frame = { frame, function, line, is_inlined } });
	emit(frames->emitter,
	     &(struct record){ RECORD_PLACE, .place = { frame, 0, "", file, line } });
	return frame;
}

uint32_t frames_at_line(struct frames *frames, uint32_t function, const char *file, unsigned line)
{
	return frame_at_line(frames, function, file, line, false);
}

uint32_t frames_inlined(struct frames *frames, uint32_t function, const char *file, unsigned line)
{
	return frame_at_line(frames, function, file, line, true);
}

uint32_t frames_define(struct frames *frames, uint32_t frame, uint32_t function)
{
	return put_frame(frames, frame, function, 0);
}

void frames_poll(struct frames *frames, bool is_end)
{
	if (!source_lines_emit(frames->lines, is_end ? END_WAIT_NS : 0) && is_end)
		emit_warning(
			frames->emitter,
			"some source lines and inlined calls took too long to read; 'ebprof report --symbols DIR' adds them");
}

void frames_forget(struct frames *frames)
{
	intern_free(&frames->names);
	intern_free(&frames->named_keys);
	vec_free(&frames->named);
	map_free(&frames->within);
}

void frames_free(struct frames *frames)
{
	if (!frames)
		return;
	source_lines_free(frames->lines);
	frames_forget(frames);
	free(frames);
}
