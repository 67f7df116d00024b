#include "process/spaces.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"

struct spaces {
	bool any_process;
	uint64_t last_life;
	uint64_t loss_end_ns; /* reports from before this may be missing */
	VEC(struct space *) all;
	struct map by_tgid; /* to an index in all, plus one */
};

struct spaces *spaces_new(bool any_process)
{
	struct spaces *spaces = alloc_zeroed(1, sizeof(*spaces));

	spaces->any_process = any_process;
	return spaces;
}

static void release(const struct mapping *mapping)
{
	free((void *)mapping->code.path);
	module_drop(mapping->module);
}

static void clear(struct space *space)
{
	vec_each (mapping, &space->mappings)
		release(mapping);
	vec_free(&space->mappings);
}

/* The part of a mapping from start to end, with a path and a hold of its own. */
static struct mapping part_of(struct mapping mapping, uint64_t start, uint64_t end)
{
	mapping.code.offset += start - mapping.code.start;
	mapping.code.start = start;
	mapping.code.end = end;
	mapping.code.path = alloc_text(mapping.code.path);
	module_hold(mapping.module);
	return mapping;
}

/* The mappings that a range overlaps are those from `first` up to `past`. */
struct overlap {
	size_t first, past;
};

static struct overlap overlap_of(const struct space *space, const struct mapped_code *code)
{
	const struct mapping *items = space->mappings.items;
	size_t first = vec_rank_of(items, space->mappings.count, sizeof(*items), code->start);

	return (struct overlap){
		first - (first && items[first - 1].code.end > code->start),
		vec_rank_of(items, space->mappings.count, sizeof(*items), code->end - 1),
	};
}

/* Whether the two hold the same part of the same file, where they overlap. */
static bool is_same_code(const struct mapped_code *a, const struct mapped_code *b)
{
	return a->inode == b->inode && a->device == b->device &&
	       (!a->inode || a->start - a->offset == b->start - b->offset);
}

/* The kernel does not report unmapping, so a new mapping displaces whatever it overlaps. */
static void add_mapping(struct space *space, struct mapping mapping)
{
	const struct mapped_code *code = &mapping.code;
	struct mapping *old = space->mappings.items, parts[3];
	struct overlap overlap = overlap_of(space, code);
	size_t count = space->mappings.count, first = overlap.first, past = overlap.past, added = 0;

	if (code->end <= code->start)
		return;
	for (size_t i = first; i < past; i++) {
		mapping.is_reused |= old[i].is_reused || !is_same_code(&old[i].code, code);
		mapping.may_be_moved |= old[i].may_be_moved || old[i].code.inode;
	}
	if (first < past && old[first].code.start < code->start)
		parts[added++] = part_of(old[first], old[first].code.start, code->start);
	parts[added++] = part_of(mapping, code->start, code->end);
	if (first < past && old[past - 1].code.end > code->end)
		parts[added++] = part_of(old[past - 1], code->end, old[past - 1].code.end);
	for (size_t i = first; i < past; i++)
		release(&old[i]);

	struct mapping *items = vec_reserve(&space->mappings, count + added);

	memmove(items + first + added, items + past, (count - past) * sizeof(*items));
	memcpy(items + first, parts, added * sizeof(*items));
	space->mappings.count = count - (past - first) + added;
}

static struct space *find(const struct spaces *spaces, pid_t tgid)
{
	uint32_t number = map_get(&spaces->by_tgid, (uint64_t)tgid);

	return number ? spaces->all.items[number - 1] : NULL;
}

uint64_t spaces_life_of(const struct spaces *spaces, pid_t tgid)
{
	const struct space *space = find(spaces, tgid);

	return space ? space->life : 0;
}

/* An empty space for the process, in place of any that it had. */
static struct space *renew(struct spaces *spaces, pid_t tgid)
{
	struct space *space = find(spaces, tgid);

	if (!space) {
		space = alloc_zeroed(1, sizeof(*space));
		vec_push(&spaces->all, space);
		map_set(&spaces->by_tgid, (uint64_t)tgid, (uint32_t)spaces->all.count);
	}
	clear(space);
	*space = (struct space){ .tgid = tgid,
				 .parent_tgid = space->parent_tgid,
				 .life = ++spaces->last_life };
	return space;
}

struct rereading {
	struct space *space;
	struct space before;
	uint64_t known_from_ns;
	size_t since_file, since_code; /* how many mappings have been listed since the last such */
};

/* Code is taken to have stayed put through a loss if it was there before and after, and alone. */
static void add_listed_code(const struct rereading *reading, const struct mapped_code *code)
{
	const struct mapping *old = space_find(&reading->before, code->start, UINT64_MAX);
	bool is_reused = old && (old->is_reused || !is_same_code(&old->code, code));
	bool has_stayed = old && !is_reused && old->code.end >= code->end;

	add_mapping(reading->space,
		    (struct mapping){
			    *code, NULL, has_stayed ? old->known_from_ns : reading->known_from_ns,
			    is_reused, .may_be_moved = reading->since_file < MOVED_CODE_REACH });
}

static void add_listed(void *context, const struct mapped_code *code)
{
	struct rereading *reading = context;

	if (code->inode && reading->since_code < MOVED_CODE_REACH && reading->space->mappings.count)
		vec_last(&reading->space->mappings)->may_be_moved = true;
	if (!code->is_data)
		add_listed_code(reading, code);
	reading->since_file = code->inode ? 0 : reading->since_file + 1;
	reading->since_code = code->is_data ? reading->since_code + 1 : 0;
}

struct space *spaces_get(struct spaces *spaces, pid_t tgid, pid_t tid)
{
	struct space *space = find(spaces, tgid);
	struct rereading reading = { .known_from_ns = spaces->loss_end_ns };

	if (space && !space->stale)
		return space;
	if (space) {
		reading.before = *space;
		memset(&space->mappings, 0, sizeof(space->mappings));
	}
	reading.space = space = renew(spaces, tgid);
	space->read_ns = monotonic_ns();
	if (reading.before.mappings.count)
		reading.known_from_ns = space->read_ns;
	if (!process_each_mapping("", tid, add_listed, &reading) && tid != tgid)
		process_each_mapping("", tgid, add_listed, &reading);
	clear(&reading.before);
	return space;
}

/* What /proc showed later stands, but the report proves that it was not there all along. */
static void doubt(struct space *space, const struct mapped_code *reported)
{
	struct overlap overlap = overlap_of(space, reported);

	for (size_t i = overlap.first; i < overlap.past; i++) {
		struct mapping *mapping = &space->mappings.items[i];

		if (is_same_code(&mapping->code, reported))
			continue;
		mapping->is_reused = true;
		mapping->known_from_ns = space->read_ns;
	}
}

static void apply_fork(struct spaces *spaces, pid_t parent_tgid, pid_t tgid, bool is_during_loss)
{
	struct space *parent = spaces->any_process ? spaces_get(spaces, parent_tgid, parent_tgid)
						   : find(spaces, parent_tgid);

	if (!parent && !find(spaces, tgid))
		return;

	struct space *child = renew(spaces, tgid);

	child->parent_tgid = parent_tgid;
	child->stale = is_during_loss || !parent || parent->stale || !parent->mappings.count;
	if (parent)
		vec_each (mapping, &parent->mappings)
			vec_push(&child->mappings,
				 part_of(*mapping, mapping->code.start, mapping->code.end));
}

void spaces_apply(struct spaces *spaces, const struct change *change)
{
	struct space *space = find(spaces, change->tgid);
	bool is_during_loss = change->time_ns < spaces->loss_end_ns;

	if (change->type == CHANGE_LOST) {
		spaces->loss_end_ns = MAX(spaces->loss_end_ns, change->end_ns);
		vec_each (each, &spaces->all)
			(*each)->stale = true;
	} else if (change->type == CHANGE_FORK) {
		apply_fork(spaces, change->parent_tgid, change->tgid, is_during_loss);
	} else if (change->type == CHANGE_EXEC && (space || spaces->any_process)) {
		renew(spaces, change->tgid)->stale = is_during_loss;
	} else if (change->type == CHANGE_MAP && space && is_during_loss && !space->stale) {
		doubt(space, &change->code);
	} else if (change->type == CHANGE_MAP && space) {
		add_mapping(space, (struct mapping){ .code = change->code });
	} else if (change->type == CHANGE_EXIT && space) {
		/* If other threads live on, the modules are found again. */
		vec_each (mapping, &space->mappings)
			module_drop(TAKE(mapping->module));
	}
}

void spaces_sweep(struct spaces *spaces, uint64_t handled_ns)
{
	size_t kept = 0;

	map_free(&spaces->by_tgid);
	vec_each (each, &spaces->all) {
		struct space *space = *each;

		/* Signal 0 is never delivered: it only asks whether the process exists. */
		if (!space->gone_ns && (!space->tgid || (kill(space->tgid, 0) && errno == ESRCH)))
			space->gone_ns = monotonic_ns();
		if (space->gone_ns && space->gone_ns < handled_ns) {
			clear(space);
			free(space);
			continue;
		}
		spaces->all.items[kept++] = space;
		map_set(&spaces->by_tgid, (uint64_t)space->tgid, (uint32_t)kept);
	}
	spaces->all.count = kept;
}

void spaces_each(struct spaces *spaces, void (*visit)(void *context, struct space *space),
		 void *context)
{
	for (size_t i = 0; i < spaces->all.count; i++)
		visit(context, spaces->all.items[i]);
}

void spaces_free(struct spaces *spaces)
{
	if (!spaces)
		return;
	vec_each (space, &spaces->all) {
		clear(*space);
		free(*space);
	}
	vec_free(&spaces->all);
	map_free(&spaces->by_tgid);
	free(spaces);
}

struct mapping *space_find(const struct space *space, uint64_t address, uint64_t time_ns)
{
	struct mapping *mapping = vec_floor(&space->mappings, address);

	return mapping && address < mapping->code.end && time_ns >= mapping->known_from_ns ? mapping
											   : NULL;
}

bool mapping_bias(const struct mapping *mapping, uint64_t *bias)
{
	const struct binary *binary = mapping->module ? mapping->module->binary : NULL;
	uint64_t address;

	/* The code may begin inside the mapping's first page, but it fills the second. */
	if (!binary || !binary_address_of(binary, mapping->code.offset + page_bytes(), &address))
		return false;
	*bias = mapping->code.start + page_bytes() - address;
	return true;
}
