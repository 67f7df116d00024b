#include "profile/profile.h"

#include "base/clock.h"
#include "base/demangle.h"
#include "base/text.h"

#define COLUMN_LIMIT 100000

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_free(&profile->functions);
	vec_free(&profile->nodes);
	map_free(&profile->ranked);
	vec_free(&profile->wakeups);
	vec_free(&profile->calls);
	vec_free(&profile->moments);
	vec_free(&profile->moment_threads);
	vec_free(&profile->unnamed);
	vec_free(&profile->filters);
	vec_each (source, &profile->sources)
		metadata_release(&source->metadata);
	vec_free(&profile->sources);
	vec_free(&profile->notes);
	vec_free(&profile->damage);
	accounts_release(&profile->accounts);
	intern_free(&profile->texts);
	free(profile);
}

bool profile_walk(const struct profile *profile, struct tree_walk *walk)
{
	const struct node *node = &profile->nodes.items[walk->node];
	uint32_t next = walk->leaving ? node->next_sibling : node->first_child;

	if (next)
		*walk = (struct tree_walk){ next, false };
	else
		*walk = (struct tree_walk){ walk->leaving ? node->parent : walk->node, true };
	return walk->node;
}

uint64_t *profile_ranked_selves(const struct profile *profile)
{
	uint64_t *selves = alloc_zeroed(profile->functions.count, sizeof(*selves));

	for (uint32_t node = 1; node < profile->nodes.count; node++)
		if (profile->nodes.items[node].self)
			selves[node_ranked(profile, node)] += profile->nodes.items[node].self;
	return selves;
}

static int compare_self(const void *left, const void *right)
{
	const struct function *a = *(const struct function *const *)left;
	const struct function *b = *(const struct function *const *)right;

	return COMPARE(b->self, a->self) ?: COMPARE(b->calls, a->calls) ?: COMPARE(b->total, a->total) ?: strcmp(a->name, b->name) ?: COMPARE(a, b);
}

const struct function **profile_by_self(const struct profile *profile, size_t *count)
{
	VEC(const struct function *) order = {};

	vec_each (function, &profile->functions)
		if ((function->total || function->calls) && function->kind != FUNCTION_PROCESS)
			vec_push(&order, function);
	vec_sort(&order, compare_self);
	*count = order.count;
	return order.items;
}

bool function_is_named(const struct function *function, const char *name)
{
	size_t length = strlen(name);
	bool is_named = text_equal(function->symbol, name) || text_equal(function->name, name);

	if (function->kind == FUNCTION_KERNEL && text_ends(name, "_[k]"))
		length -= strlen("_[k]");
	for (const char *rest = function->name; rest && !is_named;) {
		AUTO_FREE char *one = folded_next(&rest);

		is_named = strncmp(one, name, length) == 0 && strchr("( ", one[length]);
	}
	return is_named;
}

bool function_is_among(const struct function *function, const struct text_list *names)
{
	vec_each (name, names)
		if (function_is_named(function, *name))
			return true;
	return false;
}

struct column_unit profile_column_unit(const struct profile *profile)
{
	static const char *const names[] = { "events", "kevents", "Mevents", "Gevents" };
	struct column_unit unit = { names[0], 1 };

	if (profile_unit(profile) == IN_NANOSECONDS)
		return (struct column_unit){ "seconds", NS_PER_S };
	if (profile_unit(profile) == IN_BYTES)
		return (struct column_unit){ "MiB", 1 << 20 };
	for (size_t i = 1;
	     i < ARRAY_SIZE(names) && profile_total(profile) / unit.weight >= COLUMN_LIMIT; i++)
		unit = (struct column_unit){ names[i], unit.weight * 1000 };
	return unit;
}
