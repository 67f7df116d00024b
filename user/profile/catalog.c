#include "profile/catalog.h"

#define MAX_LOCATIONS 32 /* of one frame */
/* Members are found by a search through the disks. A recorder follows 256 disks at most. */
#define MAX_DISKS   4096
#define MAX_MEMBERS 256

struct catalog *catalog_new(void)
{
	struct catalog *catalog = alloc_zeroed(1, sizeof(*catalog));

	vec_push(&catalog->modules, { MODULE_UNKNOWN, "[unknown]", "" });
	vec_push(&catalog->functions, { .name = "", .file = "" });
	vec_push(&catalog->frames, {});
	vec_push(&catalog->stacks, {});
	vec_push(&catalog->threads, { .process_name = "[unknown]",
				      .name = "[unknown]",
				      .short_name = "[unknown]",
				      .workload = NO_WORKLOAD,
				      .placed_name = "    [unknown]" });
	vec_push(&catalog->processes, { .title = "", NO_WORKLOAD });
	vec_push(&catalog->series, { "[unknown]", "" });
	vec_push(&catalog->disks, { .name = "[unknown]" });
	vec_push(&catalog->peers, { .name = "unknown", .process_name = "[unknown]" });
	return catalog;
}

uint32_t catalog_index(const struct catalog *catalog, enum record_type type, uint64_t id)
{
	const struct id_index *ids = &catalog->indexes[type];

	if (!id)
		return 0;
	return map_get(&ids->others, id) ?: id <= ids->dense ? (uint32_t)id : 0;
}

static void set_index(struct id_index *ids, uint64_t id, uint32_t index)
{
	if (id == index && index == ids->dense + 1)
		ids->dense++;
	else
		map_set(&ids->others, id, index);
}

void catalog_alias(struct catalog *catalog, enum record_type type, uint64_t id, uint32_t index)
{
	map_set(&catalog->indexes[type].others, id, index);
}

/* Appends an item to one of the catalog's vectors, under the ID that the file gave it. */
#define define(catalog, vec, type, id, ...)                                                        \
	({                                                                                         \
		vec_push(&(catalog)->vec, __VA_ARGS__);                                            \
		set_index(&(catalog)->indexes[type], id, (uint32_t)(catalog)->vec.count - 1);      \
	})

static void add_stacks(struct catalog *catalog, const struct record_stack *record)
{
	uint32_t parent = catalog_index(catalog, RECORD_STACK, record->parent);
	struct catalog_stack stack = catalog->stacks.items[parent];

	stack.is_orphan |= record->parent && !parent;
	for (size_t i = 0; i < record->frames.count && stack.depth < RECORD_MAX_LIST; i++) {
		stack.parent = parent;
		stack.frame = catalog_index(catalog, RECORD_FRAME, record->frames.items[i]);
		stack.depth++;
		parent = (uint32_t)catalog->stacks.count;
		define(catalog, stacks, RECORD_STACK, record->id + i, stack);
	}
}

static void add_module(struct catalog *catalog, const struct record_module *module)
{
	define(catalog, modules, RECORD_MODULE, module->id,
	       { module->kind < MODULE_KIND_LIMIT ? (enum module_kind)module->kind : MODULE_UNKNOWN,
		 intern_text(&catalog->texts, module->path),
		 intern_text(&catalog->texts, module->build_id) });
}

static void add_function(struct catalog *catalog, const struct record_function *function)
{
	define(catalog, functions, RECORD_FUNCTION, function->id,
	       { catalog_index(catalog, RECORD_MODULE, function->module),
		 intern_text(&catalog->texts, function->name),
		 intern_text(&catalog->texts, function->file), function->start,
		 function->size_bytes });
}

/* A frame of generated code is defined again once its name is known. */
static void add_frame(struct catalog *catalog, const struct record_frame *record)
{
	struct catalog_frame frame = { catalog_index(catalog, RECORD_FUNCTION, record->function),
				       record->is_inlined, .offset = record->offset };
	uint32_t known = catalog_index(catalog, RECORD_FRAME, record->id);

	if (known)
		catalog->frames.items[known] = frame;
	else
		define(catalog, frames, RECORD_FRAME, record->id, frame);
}

void catalog_add_location(struct catalog *catalog, uint32_t index,
			  const struct record_place *location)
{
	struct catalog_frame *frame = &catalog->frames.items[index];

	if (!frame->location_count)
		frame->first_location = (uint32_t)catalog->locations.count;
	if (!index || location->depth != frame->location_count ||
	    location->depth >= MAX_LOCATIONS ||
	    frame->first_location + frame->location_count != catalog->locations.count)
		return;
	frame->location_count++;
	vec_push(&catalog->locations,
		 { intern_text(&catalog->texts, location->name),
		   intern_text(&catalog->texts, location->file), (unsigned)location->line });
}

void catalog_move_frame(struct catalog *catalog, uint32_t index, struct catalog_function function)
{
	struct catalog_frame *frame = &catalog->frames.items[index];

	function.name = intern_text(&catalog->texts, function.name);
	function.file = intern_text(&catalog->texts, function.file);
	frame->offset += catalog->functions.items[frame->function].start - function.start;
	frame->function = (uint32_t)catalog->functions.count;
	vec_push(&catalog->functions, function);
}

static uint32_t process_of(struct catalog *catalog, const struct record_thread *thread,
			   const char *name)
{
	uint32_t *newest = intern_row(&catalog->process_keys, &catalog->newest_processes,
				      thread->tgid, (uintptr_t)name);
	uint64_t known_ns = catalog->processes.items[*newest].birth_ns;
	uint64_t birth_ns = thread->tid == thread->tgid ? thread->birth_ns : known_ns;

	if (!*newest || (known_ns && known_ns != birth_ns)) {
		*newest = (uint32_t)catalog->processes.count;
		vec_push(&catalog->processes, { .title = "", NO_WORKLOAD });
	}
	catalog->processes.items[*newest].birth_ns = birth_ns;
	return *newest;
}

static void add_thread(struct catalog *catalog, const struct record_thread *thread)
{
	const char *process_name = intern_text(&catalog->texts, thread->process_name);
	uint32_t process = process_of(catalog, thread, process_name);
	const char **names = catalog->processes.items[process].workload.names;

	/* A thread that was met as it exited has none of its own. */
	for (size_t label = 0; label < WORKLOAD_LABELS; label++)
		if (thread->workload.names[label] && *thread->workload.names[label])
			names[label] = intern_text(&catalog->texts, thread->workload.names[label]);
	define(catalog, threads, RECORD_THREAD, thread->id,
	       { thread->tgid, thread->tid, thread->birth_ns, process_name,
		 intern_text(&catalog->texts, thread->full_name && *thread->full_name
						      ? thread->full_name
						      : thread->name),
		 intern_text(&catalog->texts, thread->name), process,
		 catalog->processes.items[process].workload,
		 intern_printf(&catalog->texts, "%s %s %s %s %s", names[0], names[1], names[2],
			       names[3], process_name) });
}

static void add_title(struct catalog *catalog, const struct record_title *title)
{
	uint32_t process = catalog_thread(catalog, title->thread)->process;

	if (process)
		catalog->processes.items[process].title = intern_text(&catalog->texts, title->text);
}

static void add_disk(struct catalog *catalog, const struct record_disk *record)
{
	if (catalog->disks.count > MAX_DISKS)
		return;

	struct catalog_disk disk = { .name = intern_text(&catalog->texts, record->name) };

	for (size_t i = 0; i < MIN(record->members.count, MAX_MEMBERS); i++)
		vec_push(&disk.members, record->members.items[i]);
	define(catalog, disks, RECORD_DISK, record->id, disk);
}

static void add_peer(struct catalog *catalog, const struct record_peer *peer)
{
	define(catalog, peers, RECORD_PEER, peer->id,
	       { intern_text(&catalog->texts, peer->name),
		 intern_text(&catalog->texts,
			     *peer->process_name ? peer->process_name : "[unknown]"),
		 peer->protocol < PROTOCOL_COUNT ? (enum protocol)peer->protocol : PROTOCOL_UNKNOWN,
		 peer->is_inbound });
}

void catalog_add(struct catalog *catalog, const struct record *record)
{
	if (record->type == RECORD_MODULE)
		add_module(catalog, &record->module);
	else if (record->type == RECORD_FUNCTION)
		add_function(catalog, &record->function);
	else if (record->type == RECORD_FRAME)
		add_frame(catalog, &record->frame);
	else if (record->type == RECORD_PLACE)
		catalog_add_location(catalog,
				     catalog_index(catalog, RECORD_FRAME, record->place.frame),
				     &record->place);
	else if (record->type == RECORD_STACK)
		add_stacks(catalog, &record->stack);
	else if (record->type == RECORD_THREAD)
		add_thread(catalog, &record->thread);
	else if (record->type == RECORD_TITLE)
		add_title(catalog, &record->title);
	else if (record->type == RECORD_DISK)
		add_disk(catalog, &record->disk);
	else if (record->type == RECORD_PEER)
		add_peer(catalog, &record->peer);
	else if (record->type == RECORD_SERIES)
		define(catalog, series, RECORD_SERIES, record->series.id,
		       { intern_text(&catalog->texts, record->series.name),
			 intern_text(&catalog->texts, record->series.unit) });
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	vec_free(&catalog->modules);
	vec_free(&catalog->functions);
	vec_free(&catalog->frames);
	vec_free(&catalog->locations);
	vec_free(&catalog->stacks);
	vec_free(&catalog->threads);
	vec_free(&catalog->processes);
	vec_free(&catalog->newest_processes);
	intern_free(&catalog->process_keys);
	vec_each (disk, &catalog->disks)
		vec_free(&disk->members);
	vec_free(&catalog->disks);
	vec_free(&catalog->peers);
	vec_free(&catalog->series);
	for (size_t i = 0; i < ARRAY_SIZE(catalog->indexes); i++)
		map_free(&catalog->indexes[i].others);
	intern_free(&catalog->texts);
	free(catalog);
}
