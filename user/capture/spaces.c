#include "capture/spaces.h"

#include <errno.h>
#include <signal.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"

struct spaces {
	bool any_process;
	uint64_t last_life;
	VEC(struct space *) all;
	struct map by_tgid; /* to an index in all, plus one */
};

struct spaces *spaces_new(bool any_process)
{
	struct spaces *spaces = alloc_zeroed(1, sizeof(*spaces));

	spaces->any_process = any_process;
	return spaces;
}

static void clear(struct space *space)
{
	vec_each (mapping, &space->mappings)
		free((void *)mapping->code.path);
	vec_free(&space->mappings);
}

/* The part of a mapping from start to end, with a path of its own. */
static struct mapping part_of(struct mapping mapping, uint64_t start, uint64_t end)
{
	mapping.code.offset += start - mapping.code.start;
	mapping.code.start = start;
	mapping.code.end = end;
	mapping.code.path = alloc_text(mapping.code.path);
	return mapping;
}

/* The kernel does not report unmapping, so a new mapping displaces whatever it overlaps. */
static void add_code(void *context, const struct mapped_code *code)
{
	struct space *space = context;
	struct mapping *old = space->mappings.items, parts[3];
	size_t count = space->mappings.count, added = 0;
	size_t first = vec_rank_of(old, count, sizeof(*old), code->start);
	size_t past = vec_rank_of(old, count, sizeof(*old), code->end - 1);

	if (code->end <= code->start)
		return;
	if (first && old[first - 1].code.end > code->start)
		first--;
	if (first < past && old[first].code.start < code->start)
		parts[added++] = part_of(old[first], old[first].code.start, code->start);
	parts[added++] = part_of((struct mapping){ *code, NULL }, code->start, code->end);
	if (first < past && old[past - 1].code.end > code->end)
		parts[added++] = part_of(old[past - 1], code->end, old[past - 1].code.end);
	for (size_t i = first; i < past; i++)
		free((void *)old[i].code.path);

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

struct space *spaces_get(struct spaces *spaces, pid_t tgid, pid_t tid)
{
	struct space *space = find(spaces, tgid);

	if (space && !space->stale)
		return space;
	/* A stale space is emptied: a guess at what was mapped could give wrong names. */
	space = renew(spaces, tgid);
	if (!process_each_code("", tid, add_code, space) && tid != tgid)
		process_each_code("", tgid, add_code, space);
	return space;
}

static void apply_fork(struct spaces *spaces, pid_t parent_tgid, pid_t tgid)
{
	struct space *parent = spaces->any_process ? spaces_get(spaces, parent_tgid, parent_tgid)
						   : find(spaces, parent_tgid);

	if (!parent && !find(spaces, tgid))
		return;

	struct space *child = renew(spaces, tgid);

	child->parent_tgid = parent_tgid;
	child->stale = !parent || parent->stale || !parent->mappings.count;
	if (parent)
		vec_each (mapping, &parent->mappings)
			vec_push(&child->mappings,
				 part_of(*mapping, mapping->code.start, mapping->code.end));
}

void spaces_apply(struct spaces *spaces, const struct change *change)
{
	struct space *space = find(spaces, change->tgid);

	if (change->type == CHANGE_LOST) {
		vec_each (each, &spaces->all)
			(*each)->stale = true;
	} else if (change->type == CHANGE_FORK) {
		apply_fork(spaces, change->parent_tgid, change->tgid);
	} else if (change->type == CHANGE_EXEC && (space || spaces->any_process)) {
		renew(spaces, change->tgid);
	} else if (change->type == CHANGE_MAP && space) {
		add_code(space, &change->code);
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

struct mapping *space_find(const struct space *space, uint64_t address)
{
	struct mapping *mapping = vec_floor(&space->mappings, address);

	return mapping && address < mapping->code.end ? mapping : NULL;
}
