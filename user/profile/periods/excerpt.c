#include "profile/periods/excerpt.h"

#include "recording/codec.h"

/* Stands for what the source failed to define, so that it still shows as damage. */
#define NEVER_DEFINED UINT32_MAX

/* The definitions of one type. Their numbers count from 1. */
struct copies {
	struct intern contents;
	struct map by_index; /* in the catalog */
	struct map by_id;    /* in the source */
};

struct source_id {
	enum record_type type;
	uint64_t id;
};

struct excerpt {
	record_output *output;
	void *context;
	uint64_t first_id;
	bool is_live;
	const struct catalog *catalog;
	struct copies copies[RECORD_TYPE_LIMIT];
	struct map stacks; /* a parent's number and a frame's to the longer stack's */
	uint32_t stack_count;
	VEC(struct source_id) met;
	struct encoder key;
	VEC(uint64_t) list;
};

struct excerpt *excerpt_new(record_output *output, void *context, uint64_t first_id, bool is_live)
{
	return alloc_copy(&(struct excerpt){ output, context, first_id, .is_live = is_live },
			  sizeof(struct excerpt));
}

void excerpt_read_from(struct excerpt *excerpt, const struct catalog *catalog)
{
	excerpt->catalog = catalog;
	vec_free(&excerpt->met);
	for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
		map_free(&excerpt->copies[type].by_index);
		map_free(&excerpt->copies[type].by_id);
	}
}

static uint64_t id_of(const struct excerpt *excerpt, uint32_t number)
{
	return number ? excerpt->first_id + number : 0;
}

static void output(const struct excerpt *excerpt, struct record record)
{
	excerpt->output(excerpt->context, &record);
}

/*
 * Writes a definition, whose first field is its ID, unless an equal one with the same `distinction`
 * has been. Returns its number.
 */
static uint32_t define(struct excerpt *excerpt, struct record record, uint64_t distinction,
		       bool *is_new)
{
	bool ignored;

	is_new = is_new ?: &ignored;
	record.time_ns = distinction;
	excerpt->key.bytes.count = excerpt->key.time_ns = 0;
	record_encode(&excerpt->key, &record);

	uint32_t number = intern_add(&excerpt->copies[record.type].contents,
				     excerpt->key.bytes.items, excerpt->key.bytes.count, is_new);

	record.time_ns = 0;
	*(uint64_t *)field_in(&record, record_layout(record.type)->fields) = id_of(excerpt, number);
	if (*is_new)
		output(excerpt, record);
	return number;
}

static uint32_t copy(struct excerpt *excerpt, enum record_type type, uint32_t index);

static uint64_t copied_id(struct excerpt *excerpt, enum record_type type, uint32_t index)
{
	return id_of(excerpt, copy(excerpt, type, index));
}

static uint32_t copy_module(struct excerpt *excerpt, const struct catalog_module *module)
{
	return define(excerpt,
		      (struct record){ RECORD_MODULE, .module = { 0, module->kind, module->path,
								  module->build_id } },
		      0, NULL);
}

static uint32_t copy_function(struct excerpt *excerpt, const struct catalog_function *function)
{
	return define(excerpt,
		      (struct record){
			      RECORD_FUNCTION,
			      .function = { 0, copied_id(excerpt, RECORD_MODULE, function->module),
					    function->name, function->file, function->start,
					    function->size_bytes } },
		      0, NULL);
}

static struct record frame_record(struct excerpt *excerpt, uint64_t id,
				  const struct catalog_frame *frame)
{
	return (struct record){ RECORD_FRAME,
				.frame = { id, copied_id(excerpt, RECORD_FUNCTION, frame->function),
					   frame->offset, frame->is_inlined } };
}

/* An interpreter's functions may share their name and line, and differ in the files of their
 * frames. */
static uint32_t copy_frame(struct excerpt *excerpt, uint32_t index)
{
	const struct catalog_frame *frame = &excerpt->catalog->frames.items[index];
	const struct catalog_location *locations = excerpt->catalog->locations.items;
	const char *file = frame->location_count ? locations[frame->first_location].file : "";
	bool is_new;
	uint32_t number =
		define(excerpt, frame_record(excerpt, 0, frame),
		       excerpt->is_live ? index : hash_bytes(file, strlen(file)), &is_new);

	for (uint32_t depth = 0; is_new && depth < frame->location_count; depth++) {
		const struct catalog_location *at = &locations[frame->first_location + depth];

		output(excerpt,
		       (struct record){ RECORD_PLACE, .place = { id_of(excerpt, number), depth,
								 at->name, at->file, at->line } });
	}
	return number;
}

static uint32_t copy_stack(struct excerpt *excerpt, uint32_t index)
{
	const struct catalog_stack *stacks = excerpt->catalog->stacks.items;
	struct map *by_index = &excerpt->copies[RECORD_STACK].by_index;
	VEC(uint32_t) path = {};
	VEC(uint64_t) frames = {};
	uint32_t at = index;

	for (; at && !map_get(by_index, at); at = stacks[at].parent)
		vec_push(&path, at);

	uint32_t number = at ? map_get(by_index, at) : stacks[index].is_orphan ? NEVER_DEFINED : 0;
	struct record_stack added = { id_of(excerpt, excerpt->stack_count + 1), .parent = 0 };

	while (path.count) {
		at = path.items[--path.count];

		uint32_t frame = copy(excerpt, RECORD_FRAME, stacks[at].frame);
		uint64_t key = pair_key(number, frame);

		if (!map_get(&excerpt->stacks, key)) {
			added.parent = frames.count ? added.parent : id_of(excerpt, number);
			vec_push(&frames, id_of(excerpt, frame));
			map_set(&excerpt->stacks, key, ++excerpt->stack_count);
		}
		number = map_get(&excerpt->stacks, key);
		map_set(by_index, at, number);
	}
	added.frames = (struct number_list){ frames.items, frames.count };
	if (frames.count)
		output(excerpt, (struct record){ RECORD_STACK, .stack = added });
	vec_free(&path);
	vec_free(&frames);
	return number;
}

static uint32_t copy_thread(struct excerpt *excerpt, const struct catalog_thread *thread)
{
	const struct record_thread record = { 0,
					      thread->tgid,
					      thread->tid,
					      thread->birth_ns,
					      thread->process_name,
					      thread->short_name,
					      thread->name == thread->short_name ? ""
										 : thread->name,
					      thread->workload };
	const char *title = excerpt->catalog->processes.items[thread->process].title;
	struct map *titled = &excerpt->copies[RECORD_TITLE].by_index;
	uint32_t number =
		define(excerpt, (struct record){ RECORD_THREAD, .thread = record }, 0, NULL);

	if (*title && !map_get(titled, thread->process))
		output(excerpt,
		       (struct record){ RECORD_TITLE, .title = { id_of(excerpt, number), title } });
	map_set(titled, thread->process, number);
	return number;
}

/* A damaged file may make a disk a member of itself. */
static uint32_t copy_disk(struct excerpt *excerpt, uint32_t index)
{
	const struct catalog_disk *disk = &excerpt->catalog->disks.items[index];
	VEC(uint64_t) members = {};

	map_set(&excerpt->copies[RECORD_DISK].by_index, index, NEVER_DEFINED);
	vec_each (member, &disk->members)
		vec_push(&members,
			 copied_id(excerpt, RECORD_DISK,
				   catalog_index(excerpt->catalog, RECORD_DISK, *member)));

	uint32_t number = define(
		excerpt,
		(struct record){ RECORD_DISK,
				 .disk = { 0, disk->name, { members.items, members.count } } },
		0, NULL);

	vec_free(&members);
	return number;
}

static uint32_t copy_peer(struct excerpt *excerpt, const struct catalog_peer *peer)
{
	return define(excerpt,
		      (struct record){ RECORD_PEER, .peer = { 0, peer->name, peer->process_name,
							      peer->protocol, peer->is_inbound } },
		      0, NULL);
}

static uint32_t copy_series(struct excerpt *excerpt, const struct catalog_series *series)
{
	return define(excerpt,
		      (struct record){ RECORD_SERIES, .series = { 0, series->name, series->unit } },
		      0, NULL);
}

static uint32_t copy_new(struct excerpt *excerpt, enum record_type type, uint32_t index)
{
	const struct catalog *catalog = excerpt->catalog;

	switch (type) {
	case RECORD_MODULE:
		return copy_module(excerpt, &catalog->modules.items[index]);
	case RECORD_FUNCTION:
		return copy_function(excerpt, &catalog->functions.items[index]);
	case RECORD_FRAME:
		return copy_frame(excerpt, index);
	case RECORD_STACK:
		return copy_stack(excerpt, index);
	case RECORD_THREAD:
		return copy_thread(excerpt, &catalog->threads.items[index]);
	case RECORD_DISK:
		return copy_disk(excerpt, index);
	case RECORD_PEER:
		return copy_peer(excerpt, &catalog->peers.items[index]);
	default:
		return copy_series(excerpt, &catalog->series.items[index]);
	}
}

static uint32_t copy(struct excerpt *excerpt, enum record_type type, uint32_t index)
{
	struct map *by_index = &excerpt->copies[type].by_index;

	if (index && !map_get(by_index, index))
		map_set(by_index, index, copy_new(excerpt, type, index));
	return map_get(by_index, index);
}

/* A live source may define a peer after its first use, so its peers keep their IDs. */
static bool keeps_id(const struct excerpt *excerpt, enum record_type type)
{
	return excerpt->is_live && type == RECORD_PEER;
}

static void output_peer(const struct excerpt *excerpt, uint64_t id)
{
	const struct catalog_peer *peer = catalog_peer(excerpt->catalog, id);

	if (peer != excerpt->catalog->peers.items)
		output(excerpt, (struct record){ RECORD_PEER,
						 .peer = { id, peer->name, peer->process_name,
							   peer->protocol, peer->is_inbound } });
}

uint64_t excerpt_id(struct excerpt *excerpt, enum record_type type, uint64_t id)
{
	struct map *by_id = &excerpt->copies[type].by_id;

	if (id && !map_get(by_id, id)) {
		if (keeps_id(excerpt, type))
			output_peer(excerpt, id);
		map_set(by_id, id, keeps_id(excerpt, type) ? (uint32_t)id : copy(excerpt, type, catalog_index(excerpt->catalog, type, id)) ?: NEVER_DEFINED);
		vec_push(&excerpt->met, { type, id });
	}
	return id_of(excerpt, map_get(by_id, id));
}

void excerpt_put(struct excerpt *excerpt, const struct record *event)
{
	struct record record = *event;

	for (const struct field *field = record_layout(event->type)->fields; field->kind; field++) {
		uint64_t *id = (uint64_t *)field_in(&record, field);
		struct number_list *ids = (struct number_list *)id;

		if (field->refers_to && field->kind == FIELD_NUMBER)
			*id = excerpt_id(excerpt, field->refers_to, *id);
		if (!field->refers_to || field->kind != FIELD_LIST)
			continue;
		excerpt->list.count = 0;
		vec_each (each, ids)
			vec_push(&excerpt->list, excerpt_id(excerpt, field->refers_to, *each));
		ids->items = excerpt->list.items;
	}
	output(excerpt, record);
}

static uint64_t id_if_copied(const struct excerpt *excerpt, enum record_type type, uint32_t index)
{
	return id_of(excerpt, map_get(&excerpt->copies[type].by_index, index));
}

void excerpt_amend(struct excerpt *excerpt, const struct record *definition)
{
	const struct catalog *catalog = excerpt->catalog;
	struct record record = *definition;
	uint64_t *id = (uint64_t *)field_in(&record, record_layout(record.type)->fields);
	uint32_t frame = catalog_index(catalog, RECORD_FRAME, *id);

	if (record.type == RECORD_PEER && map_get(&excerpt->copies[RECORD_PEER].by_id, *id))
		output_peer(excerpt, *id);
	if (record.type == RECORD_FRAME && id_if_copied(excerpt, RECORD_FRAME, frame))
		output(excerpt, frame_record(excerpt, id_if_copied(excerpt, RECORD_FRAME, frame),
					     &catalog->frames.items[frame]));
	*id = record.type == RECORD_PLACE ? id_if_copied(excerpt, RECORD_FRAME, frame)
	      : record.type == RECORD_TITLE
		      ? id_if_copied(excerpt, RECORD_TITLE, catalog_thread(catalog, *id)->process)
		      : 0;
	if (*id)
		output(excerpt, record);
}

void excerpt_each_id(const struct excerpt *excerpt,
		     void (*visit)(void *context, enum record_type type, uint64_t id),
		     void *context)
{
	vec_each (met, &excerpt->met)
		visit(context, met->type, met->id);
}

size_t excerpt_size(const struct excerpt *excerpt)
{
	size_t count = excerpt->stack_count;

	for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		count += excerpt->copies[type].contents.members.count;
	return count;
}

void excerpt_free(struct excerpt *excerpt)
{
	if (!excerpt)
		return;
	excerpt_read_from(excerpt, NULL);
	for (size_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		intern_free(&excerpt->copies[type].contents);
	map_free(&excerpt->stacks);
	vec_free(&excerpt->key.bytes);
	vec_free(&excerpt->key.fields);
	vec_free(&excerpt->list);
	free(excerpt);
}
