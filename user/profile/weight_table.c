#include "profile/weight_table.h"

#include "profile/focus.h"

struct group *weight_table_group(struct weight_table *table, struct group labels)
{
	struct group *group = intern_row(&table->group_keys, &table->groups,
					 (uintptr_t)labels.process, (uintptr_t)labels.prefix,
					 (uintptr_t)labels.suffix, labels.peer, labels.is_inexact);

	labels.fit = group->fit;
	*group = labels;
	return group;
}

static uint32_t index_of(const struct weight_table *table, const struct group *group)
{
	return (uint32_t)(group - table->groups.items);
}

/* Until the stacks are placed, a moment has the indexes of its stack and of its group here. */
static void keep_moment(struct weight_table *table, const struct group *group, uint32_t stack,
			struct moment moment)
{
	if (!table->builder->options->keeps_moments)
		return;
	moment.node = stack;
	moment.group = index_of(table, group);
	vec_push(&table->builder->profile->moments, moment);
	table->moment_count++;
}

void weight_table_add(struct weight_table *table, struct group *group, struct weighed key,
		      struct moment moment)
{
	struct sampled weight = { moment.certain, moment.estimated };

	if (!weight.certain && !weight.estimated)
		return;
	key.group = index_of(table, group);

	uint32_t id = intern_add(&table->stack_keys, &key, sizeof(key), NULL);

	vec_extend(&table->weights, id);
	sampled_add(&table->weights.items[id - 1].sum, weight);
	table->weights.items[id - 1].count++;
	sampled_add(&group->fit.sum, weight);
	keep_moment(table, group, id - 1, moment);
}

void weight_table_add_total(struct weight_table *table, struct group *group, struct moment moment)
{
	struct profile *profile = table->builder->profile;
	uint64_t key = pair_key(index_of(table, group), moment.thread);
	uint32_t known = moment.end_ns ? 0 : map_get(&table->timeless, key);

	group->fit.exact += moment.certain;
	if (known) {
		profile->moments.items[known - 1].certain += moment.certain;
		return;
	}
	moment.is_total = true;
	keep_moment(table, group, 0, moment);
	if (!moment.end_ns)
		map_set(&table->timeless, key, (uint32_t)profile->moments.count);
}

static struct tally group_tally(struct weight_table *table, const struct group *group)
{
	const struct catalog_peer *peer = catalog_peer(table->catalog, group->peer);

	return (struct tally){
		.stack.process = group->peer ? peer->process_name : group->process,
		.prefix = group->prefix,
		.suffix = group->peer
				  ? intern_printf(&table->catalog->texts, "[peer %s]", peer->name)
				  : group->suffix,
		.suffix_is_minor = group->suffix_is_minor,
	};
}

static void describe_waker(struct weight_table *table, struct tally *tally,
			   const struct weighed *key, enum state state)
{
	const char *interrupt = roles_interrupt(&table->waiting->roles, key->waker_stack,
						key->ending == ENDING_BY_INTERRUPT, state);

	tally->ending = key->ending == ENDING_NEVER ? "[not woken]" : "[woken by]";
	if (interrupt)
		tally->waker.process = interrupt;
	else if (key->ending != ENDING_NEVER)
		tally->waker = (struct tally_stack){ key->waker_process, key->waker_stack,
						     key->waker_is_truncated };
}

static void name_global_lock(struct tally *tally, enum wait_kind kind)
{
	if (kind_is_global_lock(kind))
		tally->detail = kind == KIND_GIL ? "[GIL]" : "[GVL]";
}

/* Returns false if it is left out. */
static bool describe_wait(struct weight_table *table, struct tally *tally,
			  const struct weighed *key)
{
	const struct waiting *waiting = table->waiting;

	if (key->holding) {
		const struct holding *holding = &waiting->holdings.items[key->holding - 1];

		name_global_lock(tally, waiting->locks.items[holding->lock].kind);
		return holding->is_of_lock;
	}
	if (!key->wait)
		return true;

	const struct wait_entry *entry = &waiting->entries.items[key->wait - 1];

	tally->is_idle = entry->kind == KIND_IDLE;
	name_global_lock(tally, entry->kind);
	if (key->ending)
		describe_waker(table, tally, key, entry->state);
	return !(tally->is_idle && table->builder->options->no_idle);
}

/* What became of a stack, or of the part of a group that no stack explains. */
struct outcome {
	uint32_t tally; /* plus one; 0 if it is left out */
	bool is_idle;
};

struct placement {
	struct weight_table *table;
	bool has_totals;
	struct focus focus;
	VEC(struct tally) tallies;
};

static bool is_fitted(const struct placement *placement, const struct group *group)
{
	return placement->has_totals && !group->is_inexact;
}

/* One with no weight may have some in a part of the profile, which moments let a page choose. */
static uint32_t offer(struct placement *placement, const struct tally *tally)
{
	struct builder *builder = placement->table->builder;

	if (!tally->weight && !builder->options->keeps_moments)
		return 0;
	if (!focus_keeps(&placement->focus, tally)) {
		builder->profile->unfocused += tally->weight;
		return 0;
	}
	vec_push(&placement->tallies, *tally);
	return (uint32_t)placement->tallies.count;
}

static struct outcome offer_stack(struct placement *placement, const struct weighed *key,
				  struct stack_weight weight)
{
	struct weight_table *table = placement->table;
	struct profile *profile = table->builder->profile;
	const struct group *group = &table->groups.items[key->group];
	struct tally tally = group_tally(table, group);

	tally.stack = (struct tally_stack){ key->process, key->stack, key->cut != CUT_NONE };
	if (views[table->builder->options->view].trace == TRACE_HEAP)
		tally.stack.frames = roles_above_allocator(&table->waiting->roles, key->stack);
	tally.detail = key->detail;
	tally.weight = is_fitted(placement, group) ? fitted(&group->fit, weight.sum)
						   : weight.sum.certain + weight.sum.estimated;

	uint32_t number = describe_wait(table, &tally, key) ? offer(placement, &tally) : 0;
	uint64_t count = number && tally.weight ? weight.count : 0;

	profile->samples_kept += count;
	profile->samples_truncated += key->cut != CUT_NONE ? count : 0;
	profile->cuts[key->cut] += count;
	return (struct outcome){ number, tally.is_idle };
}

static struct outcome offer_unsampled(struct placement *placement, const struct group *group)
{
	struct tally tally = group_tally(placement->table, group);

	tally.weight = fit_unsampled(&group->fit);
	return (struct outcome){ .tally = is_fitted(placement, group) ? offer(placement, &tally)
								      : 0 };
}

/* The outcomes of the groups follow those of the stacks. */
static void place_moments(const struct placement *placement, const struct outcome *outcomes)
{
	const struct weight_table *table = placement->table;
	struct builder *builder = table->builder;
	typeof(builder->profile->moments) *moments = &builder->profile->moments;

	for (size_t i = moments->count - table->moment_count; i < moments->count; i++) {
		struct moment *moment = &moments->items[i];
		struct outcome outcome =
			outcomes[moment->is_total ? table->weights.count + moment->group
						  : moment->node];

		moment->node = outcome.tally ? placement->tallies.items[outcome.tally - 1].node : 0;
		moment->is_idle = outcome.is_idle;
		moment->group = is_fitted(placement, &table->groups.items[moment->group])
					? builder->group_count + moment->group + 1
					: 0;
	}
	builder->group_count += (uint32_t)table->groups.count;
}

void weight_table_place(struct weight_table *table, bool has_totals)
{
	size_t stacks = table->weights.count;
	AUTO_FREE struct outcome *outcomes =
		alloc_zeroed(stacks + table->groups.count, sizeof(*outcomes));
	struct placement placement = {
		table, has_totals, .focus = { table->builder->options, .catalog = table->catalog }
	};

	for (uint32_t i = 0; i < stacks; i++)
		outcomes[i] = offer_stack(&placement, intern_get(&table->stack_keys, i + 1),
					  table->weights.items[i]);
	for (size_t i = 0; i < table->groups.count; i++)
		outcomes[stacks + i] = offer_unsampled(&placement, &table->groups.items[i]);
	focus_release(&placement.focus);
	call_tree_add(table->builder, &table->waiting->roles, placement.tallies.items,
		      placement.tallies.count);
	place_moments(&placement, outcomes);
	vec_free(&placement.tallies);
}

void weight_table_release(struct weight_table *table)
{
	intern_free(&table->group_keys);
	intern_free(&table->stack_keys);
	vec_free(&table->groups);
	vec_free(&table->weights);
	map_free(&table->timeless);
}
