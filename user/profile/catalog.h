/*
 * The definitions of one recording. The file's IDs can be anything, so each kind is renumbered
 * from 1, and index 0 stands for whatever a damaged file fails to define.
 */
#pragma once

#include "base/intern.h"
#include "recording/records.h"

struct catalog_module {
	enum module_kind kind;
	const char *path, *build_id;
};

struct catalog_function {
	uint32_t module;
	const char *name, *file;
	uint64_t start, size_bytes;
};

struct catalog_frame {
	uint32_t function;
	bool is_inlined;
	uint64_t offset;
	uint32_t first_location, location_count;
};

/* A line of source, in a frame's own function or in one that is inlined there. */
struct catalog_location {
	const char *name, *file;
	unsigned line;
};

/* Stack 0 is the empty one. */
struct catalog_stack {
	uint32_t parent, frame;
	uint16_t depth;
	bool is_orphan; /* its outer frames were not defined */
};

struct catalog_thread {
	uint64_t tgid, tid, birth_ns;
	const char *process_name, *name;
	const char *short_name; /* the kernel's, where its runtime has another */
	uint32_t process;
	struct workload workload;
	const char *placed_name; /* those four names and its process's, with spaces between */
};

/* A process under one name. After an exec it is another. */
struct catalog_process {
	uint64_t birth_ns; /* 0 until its first thread is defined */
	const char *title; /* the last that it had, or "" */
	struct workload workload;
};

struct catalog_disk {
	const char *name;
	VEC(uint64_t) members; /* IDs */
};

struct catalog_peer {
	const char *name, *process_name;
	enum protocol protocol;
	bool is_inbound;
};

struct catalog_series {
	const char *name, *unit;
};

struct catalog {
	VEC(struct catalog_module) modules;
	VEC(struct catalog_function) functions;
	VEC(struct catalog_frame) frames;
	VEC(struct catalog_location) locations;
	VEC(struct catalog_stack) stacks;
	VEC(struct catalog_thread) threads;
	VEC(struct catalog_process) processes;
	VEC(struct catalog_disk) disks;
	VEC(struct catalog_peer) peers;
	VEC(struct catalog_series) series;

	struct id_index {
		/* A recorder counts its IDs from 1, so up to this one each is its own index. */
		uint32_t dense;
		struct map others; /* those after a gap, and those defined again */
	} indexes[RECORD_TYPE_LIMIT];
	struct intern process_keys;
	VEC(uint32_t) newest_processes; /* in step with those: the last with an ID and a name */
	struct intern texts;
};

struct catalog *catalog_new(void);

/* Records that define nothing are ignored. */
void catalog_add(struct catalog *catalog, const struct record *record);

/*
 * These two take the frame's index, and copy the texts. A frame's locations come together, in
 * order.
 */
void catalog_add_location(struct catalog *catalog, uint32_t index,
			  const struct record_place *location);
void catalog_move_frame(struct catalog *catalog, uint32_t index, struct catalog_function function);

/* The index of what a record of that type defined under that ID, or 0. */
uint32_t catalog_index(const struct catalog *catalog, enum record_type type, uint64_t id);

/* Makes an ID stand for what is at that index. */
void catalog_alias(struct catalog *catalog, enum record_type type, uint64_t id, uint32_t index);

void catalog_free(struct catalog *catalog);
DEFINE_CLEANUP(catalog)

static inline const struct catalog_thread *catalog_thread(const struct catalog *catalog,
							  uint64_t id)
{
	return &catalog->threads.items[catalog_index(catalog, RECORD_THREAD, id)];
}

static inline const struct catalog_disk *catalog_disk(const struct catalog *catalog, uint64_t id)
{
	return &catalog->disks.items[catalog_index(catalog, RECORD_DISK, id)];
}

static inline const struct catalog_peer *catalog_peer(const struct catalog *catalog, uint64_t id)
{
	return &catalog->peers.items[catalog_index(catalog, RECORD_PEER, id)];
}

static inline const struct catalog_module *catalog_frame_module(const struct catalog *catalog,
								uint32_t frame)
{
	return &catalog->modules.items
			[catalog->functions.items[catalog->frames.items[frame].function].module];
}

/* The index of its innermost function. */
static inline uint32_t catalog_stack_function(const struct catalog *catalog, uint32_t stack)
{
	return catalog->frames.items[catalog->stacks.items[stack].frame].function;
}
