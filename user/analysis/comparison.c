#include "analysis/comparison.h"

#include <errno.h>
#include <math.h>

#include "analysis/facts.h"
#include "base/statistics.h"
#include "base/text.h"
#include "profile/load.h"

/* Two runs of one program have more of their CPU time in common, given that many samples. */
#define MIN_COMMON_SHARE 0.1
#define MIN_SAMPLES      50

static const struct summary *summary_of(const struct comparison *comparison, enum side side)
{
	return comparison->sides[side].summary;
}

/* Why the two counts of work cannot be used, or NULL. A user who insists is doubted less. */
static const char *work_doubt(struct comparison *comparison, bool insists)
{
	const struct metadata *before = &summary_of(comparison, BEFORE)->metadata,
			      *after = &summary_of(comparison, AFTER)->metadata;

	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct summary *summary = summary_of(comparison, side);
		const char *doubt = metadata_work_doubt(&summary->metadata);

		if (doubt && !(insists && summary->metadata.work.units))
			return intern_printf(&comparison->texts, "in %s, %s", summary->path, doubt);
	}
	return text_equal(metadata_fact(before, "work"), metadata_fact(after, "work"))
		       ? NULL
		       : "the two were recorded with different --work";
}

/* Two consumers' work is counted as a diagnosis counts it. Returns whether they are such. */
static bool count_as_consumers(struct comparison *comparison)
{
	struct summary *both[SIDES] = { (struct summary *)summary_of(comparison, BEFORE),
					(struct summary *)summary_of(comparison, AFTER) };
	struct work_plan plan =
		work_plan(&(struct summary_list){ both, .count = SIDES }, &comparison->texts);

	if (plan.measure <= WORK_AS_RECORDED || !(work_rate(&plan, both[BEFORE]) > 0) ||
	    !(work_rate(&plan, both[AFTER]) > 0))
		return false;
	comparison->unit = plan.unit;
	for (enum side side = BEFORE; side < SIDES; side++) {
		work_recount(&plan, both[side]);
		comparison->rate[side] = work_rate(&plan, both[side]);
		comparison->sides[side].measures =
			metrics_measure(both[side], &plan, comparison->rate[side]);
	}
	return true;
}

static int choose_basis(struct comparison *comparison, enum basis *basis, struct error *err)
{
	if ((*basis == BASIS_BEST || *basis == BASIS_WORK) && count_as_consumers(comparison)) {
		*basis = BASIS_WORK;
		return 0;
	}

	const char *doubt = work_doubt(comparison, *basis == BASIS_WORK);
	bool are_whole = summary_of(comparison, BEFORE)->ran_to_end &&
			 summary_of(comparison, AFTER)->ran_to_end;

	if (*basis == BASIS_WORK && doubt)
		return fail(
			err, ENODATA,
			"cannot compare for each unit of work: %s. Use --per second or --per run",
			doubt);
	if (*basis == BASIS_BEST && doubt)
		vec_push(
			&comparison->notes,
			intern_printf(
				&comparison->texts,
				"Work was not measured: %s. To count it, record with --work calls:FUNCTION or --work file:PATH.",
				doubt));
	if (*basis == BASIS_BEST)
		*basis = !doubt ? BASIS_WORK : are_whole ? BASIS_RUN : BASIS_SECOND;
	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct summary *summary = summary_of(comparison, side);

		comparison->rate[side] = *basis == BASIS_WORK
						 ? metadata_work_rate(&summary->metadata)
					 : *basis == BASIS_RUN ? 1 / summary->duration_s
							       : 1;
		comparison->unit = *basis == BASIS_WORK  ? metadata_unit(&summary->metadata).name
				   : *basis == BASIS_RUN ? "run"
							 : "second";
		comparison->sides[side].measures = metrics_measure(
			summary,
			&(struct work_plan){ *basis == BASIS_WORK ? WORK_AS_RECORDED
								  : WORK_UNMEASURED,
					     .feed = NO_SERVICE, .sink = NO_SERVICE },
			comparison->rate[side]);
	}
	return 0;
}

static double cost_of(const struct comparison *comparison, enum side side, double time_s)
{
	return time_s / summary_of(comparison, side)->duration_s / comparison->rate[side];
}

static void compare_states(struct comparison *comparison, bool per_unit)
{
	for (enum state state = STATE_CPU; state < STATE_COUNT; state++) {
		struct difference change = { .name = state_names[state] };

		for (enum side side = BEFORE; side < SIDES; side++) {
			const struct summary *summary = summary_of(comparison, side);

			change.cost[side] = cost_of(comparison, side, summary->state_s[state]);
			change.margin = hypot(change.margin,
					      Z_95 * summary_error(summary, 1U << state, per_unit) /
						      comparison->rate[side]);
		}
		vec_push(&comparison->states, change);
	}
}

static double cpu_error(const struct comparison *comparison, enum side side)
{
	const struct measures *measures = &comparison->sides[side].measures;

	return measures->values[METRIC_CPU]
		       ? measures->errors[METRIC_CPU] / measures->values[METRIC_CPU]
		       : 0;
}

static int by_falling_change(const void *left, const void *right)
{
	const struct difference *a = left, *b = right;

	return COMPARE(fabs(difference_size(b)), fabs(difference_size(a)))
		       ?: strcmp(a->name, b->name);
}

/* A part's share of the samples is binomial, and one that had none might have had one. */
static double part_error(const struct comparison *comparison, enum side side, double cost)
{
	double whole = comparison->sides[side].measures.values[METRIC_CPU];
	double samples = fmax(summary_of(comparison, side)->samples, 1),
	       share = whole ? fmin(cost / whole, 1) : 0;

	return hypot(whole * sqrt(fmax(share * (1 - share), 1 / samples) / samples),
		     cost * cpu_error(comparison, side));
}

static struct differences compare_parts(const struct comparison *comparison, bool are_functions)
{
	CLEANUP(intern_free) struct intern keys = {};
	struct differences changes = {};

	for (enum side side = BEFORE; side < SIDES; side++) {
		const struct summary *summary = summary_of(comparison, side);

		vec_each (part, are_functions ? &summary->functions : &summary->modules) {
			struct difference *change = intern_row(
				&keys, &changes, (uintptr_t)part->name, (uintptr_t)part->family);

			change->name = part->name ?: part->module;
			change->module = are_functions ? part->module : NULL;
			change->cost[side] = cost_of(comparison, side, part->cpu_s);
		}
	}
	vec_each (change, &changes)
		change->margin = Z_95 * hypot(part_error(comparison, BEFORE, change->cost[BEFORE]),
					      part_error(comparison, AFTER, change->cost[AFTER]));
	vec_sort(&changes, by_falling_change);
	return changes;
}

static void add_fact(struct comparison *comparison, const char *name, const char *before,
		     const char *after)
{
	if (!facts_differ(name, before, after))
		return;

	struct fact_pair brief = facts_abridged(&comparison->texts, before, after);

	vec_push(&comparison->facts, { name, { before, after }, { brief.first, brief.second } });
}

static void compare_facts(struct comparison *comparison)
{
	const struct summary *before = summary_of(comparison, BEFORE),
			     *after = summary_of(comparison, AFTER);

	vec_each (fact, &before->metadata.facts)
		add_fact(comparison, fact->name, fact->value,
			 metadata_fact(&after->metadata, fact->name));
	vec_each (old, &before->modules)
		vec_each (new, &after->modules)
			if (old->family == new->family &&
			    !text_equal(old->build,
					metadata_fact(&before->metadata, "kernel.release")))
				add_fact(comparison,
					 intern_printf(&comparison->texts, "build.%s", new->module),
					 old->build, new->build);
}

/* The greater of the two sides' shares of CPU time in functions that the other side has too. */
static double common_share(const struct comparison *comparison)
{
	double most = 0;

	for (enum side side = BEFORE; side < SIDES; side++) {
		double common = 0, whole = 0;

		vec_each (function, &comparison->functions) {
			whole += function->cost[side];
			common += function->cost[!side] > 0 ? function->cost[side] : 0;
		}
		most = fmax(most, common / whole);
	}
	return most;
}

/* A name is not enough: any two programs may be a.out. */
static void check_same_program(struct comparison *comparison)
{
	const struct summary *before = summary_of(comparison, BEFORE),
			     *after = summary_of(comparison, AFTER);
	double share = common_share(comparison);

	if (*before->program && *after->program && before->program != after->program)
		vec_push(
			&comparison->notes,
			intern_printf(
				&comparison->texts,
				"These may be different programs: %s is of '%s' and %s of '%s'. Check that they are the recordings you meant.",
				before->path, before->program, after->path, after->program));
	else if (share < MIN_COMMON_SHARE && fmin(before->samples, after->samples) >= MIN_SAMPLES)
		vec_push(
			&comparison->notes,
			intern_printf(
				&comparison->texts,
				"These may be different programs, or do different work: only %.0f%% of the CPU time is in functions that both ran. Check that they are the recordings you meant.",
				100 * share));
}

static int compare_summaries(struct comparison *comparison, enum basis basis, struct error *err)
{
	if (choose_basis(comparison, &basis, err))
		return error_result(err);
	compare_states(comparison, basis == BASIS_WORK);
	comparison->modules = compare_parts(comparison, false);
	comparison->functions = compare_parts(comparison, true);
	compare_facts(comparison);
	check_same_program(comparison);

	const struct difference *cpu = &comparison->states.items[STATE_CPU];
	double reach =
		exp(Z_95 * hypot(cpu_error(comparison, BEFORE), cpu_error(comparison, AFTER)));

	comparison->cpu_ratio = cpu->cost[BEFORE] ? cpu->cost[AFTER] / cpu->cost[BEFORE] : NAN;
	comparison->cpu_low = comparison->cpu_ratio / reach;
	comparison->cpu_high = comparison->cpu_ratio * reach;
	return 0;
}

/* Returns a loader that has the side's stacks, if they are wanted. */
static struct loader *read_side(struct comparison *comparison, enum side side, const char *path,
				bool with_stacks, struct error *err)
{
	const struct load_request request = {
		.options.as_summary = true,
		.views[VIEW_CPU] = with_stacks ? VIEW_STACKS : VIEW_UNWANTED,
		.summary_texts = &comparison->texts,
		.summary_detail.max_functions = SIZE_MAX,
	};
	CLEANUP(loader_cleanup) struct loader *loader = loader_read(&path, 1, &request, err);
	const struct summary *summary = loader ? loader_take_summary(loader, err) : NULL;

	if (!summary)
		return NULL;
	comparison->sides[side].summary = summary;
	if (summary->damage)
		vec_push(&comparison->notes, summary->damage);
	return TAKE(loader);
}

/* Frees the loader before the flame grows. */
static int add_stacks(struct comparison *comparison, enum side side, struct loader *loader,
		      struct error *err)
{
	CLEANUP(profile_cleanup)
	struct profile *profile = loader_take_profile(loader, VIEW_CPU, err);

	loader_free(loader);
	if (!profile)
		return error_result(err);
	flame_add(&comparison->flame, profile, side,
		  comparison->states.items[STATE_CPU].cost[side] /
			  (double)MAX(profile_total(profile), 1),
		  false);
	return 0;
}

struct comparison *comparison_new(const char *const paths[SIDES], enum basis basis,
				  bool with_stacks, struct error *err)
{
	CLEANUP(comparison_cleanup)
	struct comparison *comparison = alloc_zeroed(1, sizeof(*comparison));
	CLEANUP(loader_cleanup)
	struct loader *before = read_side(comparison, BEFORE, paths[BEFORE], with_stacks, err);
	CLEANUP(loader_cleanup)
	struct loader *after =
		before ? read_side(comparison, AFTER, paths[AFTER], with_stacks, err) : NULL;

	if (!after || compare_summaries(comparison, basis, err))
		return NULL;
	if (with_stacks) {
		if (add_stacks(comparison, BEFORE, TAKE(before), err) ||
		    add_stacks(comparison, AFTER, TAKE(after), err))
			return NULL;
		flame_finish(&comparison->flame);
	}
	return TAKE(comparison);
}

void comparison_free(struct comparison *comparison)
{
	if (!comparison)
		return;
	for (enum side side = BEFORE; side < SIDES; side++)
		summary_free((struct summary *)summary_of(comparison, side));
	vec_free(&comparison->states);
	vec_free(&comparison->modules);
	vec_free(&comparison->functions);
	vec_free(&comparison->facts);
	vec_free(&comparison->notes);
	flame_release(&comparison->flame);
	intern_free(&comparison->texts);
	free(comparison);
}
