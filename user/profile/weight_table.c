#include "profile/weight_table.h"

struct group *weight_table_group(struct weight_table *table, struct group labels)
{
	struct group *group = intern_row(&table->group_keys, &table->groups,
					 (uintptr_t)labels.process, (uintptr_t)labels.prefix,
					 (uintptr_t)labels.suffix, labels.peer, labels.is_inexact);

	labels.fit = group->fit;
	*group = labels;
	return group;
}

void weight_table_add(struct weight_table *table, struct group *group, struct weighed key,
		      enum stack_cut cut, struct sampled weight, const struct moment *moment)
{
	struct profile *profile = table->builder->profile;

	if (!weight.certain && !weight.estimated)
		return;
	key.group = (uint32_t)(group - table->groups.items);
	key.is_truncated = cut != CUT_NONE;

	uint32_t id = intern_add(&table->stack_keys, &key, sizeof(key), NULL);

	vec_extend(&table->weights, id);
	sampled_add(&table->weights.items[id - 1], weight);
	sampled_add(&group->fit.sum, weight);
	/* Until the stacks are placed, a moment's node is the index of its stack. */
	if (moment && table->builder->options->keeps_moments) {
		vec_push(&profile->moments, *moment);
		vec_last(&profile->moments)->weight = weight.certain + weight.estimated;
		vec_last(&profile->moments)->node = id - 1;
		table->moment_count++;
	}
	profile->samples_kept++;
	profile->samples_truncated += cut != CUT_NONE;
	profile->cuts[cut]++;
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

/* Returns false if it is left out. */
static void name_global_lock(struct tally *tally, enum wait_kind kind)
{
	if (kind_is_global_lock(kind))
		tally->detail = kind == KIND_GIL ? "[GIL]" : "[GVL]";
}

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

/* `placed` gives each stack's tally, plus one. */
static void place_moments(const struct weight_table *table, const struct tally *tallies,
			  const uint32_t *placed)
{
	typeof(table->builder->profile->moments) *moments = &table->builder->profile->moments;
	size_t kept = moments->count - table->moment_count;

	for (size_t i = kept; tallies && i < moments->count; i++) {
		struct moment moment = moments->items[i];
		struct sampled weight = table->weights.items[moment.node];

		if (!placed[moment.node])
			continue;

		const struct tally *tally = &tallies[placed[moment.node] - 1];

		moment.node = tally->node;
		moment.weight = scaled(moment.weight,
				       (double)tally->weight /
					       (double)MAX(weight.certain + weight.estimated, 1));
		moments->items[kept++] = moment;
	}
	moments->count = kept;
}

void weight_table_place(struct weight_table *table, bool has_totals)
{
	AUTO_FREE uint32_t *placed = alloc_zeroed(table->weights.count, sizeof(*placed));
	VEC(struct tally) tallies = {};

	for (uint32_t i = 0; i < table->weights.count; i++) {
		const struct weighed *key = intern_get(&table->stack_keys, i + 1);
		const struct group *group = &table->groups.items[key->group];
		struct sampled weight = table->weights.items[i];
		struct tally tally = group_tally(table, group);

		tally.stack = (struct tally_stack){ key->process, key->stack, key->is_truncated };
		tally.detail = key->detail;
		tally.weight = has_totals && !group->is_inexact ? fitted(&group->fit, weight)
								: weight.certain + weight.estimated;
		if (!tally.weight || !describe_wait(table, &tally, key))
			continue;
		vec_push(&tallies, tally);
		placed[i] = (uint32_t)tallies.count;
	}
	vec_each (group, &table->groups) {
		struct tally tally = group_tally(table, group);

		tally.weight = has_totals && !group->is_inexact ? fit_unsampled(&group->fit) : 0;
		if (tally.weight)
			vec_push(&tallies, tally);
	}
	call_tree_add(table->builder, &table->waiting->roles, tallies.items, tallies.count);
	place_moments(table, tallies.items, placed);
	vec_free(&tallies);
}

void weight_table_release(struct weight_table *table)
{
	intern_free(&table->group_keys);
	intern_free(&table->stack_keys);
	vec_free(&table->groups);
	vec_free(&table->weights);
}
