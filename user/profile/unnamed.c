#include "profile/unnamed.h"

/* Of the profile: what unnamed functions must have in all, and then what a module must have. */
#define NOTABLE_SHARE 0.1
#define MODULE_SHARE  0.04
#define MAX_MODULES   3

struct call {
	uint32_t callee, caller;
	uint64_t weight;
};

static bool is_named(const struct function *function)
{
	return function->kind == FUNCTION_USER && !function->is_unnamed;
}

/* A function is weighed by its own time if it has any, since that is what tables show. */
static void find_callers(struct profile *profile)
{
	struct function *functions = profile->functions.items;
	/* Each node's nearest named function, which may be its own, plus one. */
	AUTO_FREE uint32_t *named = alloc_zeroed(profile->nodes.count, sizeof(*named));
	AUTO_FREE uint64_t *wholes = alloc_zeroed(profile->functions.count, sizeof(*wholes));
	CLEANUP(intern_free) struct intern keys = {};
	VEC(struct call) calls = {};

	for (uint32_t i = 1; i < profile->nodes.count; i++) {
		const struct node *node = &profile->nodes.items[i];
		const struct function *function = &functions[node->function];
		uint64_t weight = function->self ? node->self : node->total;

		named[i] = is_named(function) ? node->function + 1 : named[node->parent];
		wholes[node->function] += weight;
		if (!function->is_unnamed || !named[i] || !weight)
			continue;

		struct call *call = intern_row(&keys, &calls, node->function, named[i]);

		*call = (struct call){ node->function, named[i] - 1, call->weight + weight };
	}
	vec_each (call, &calls) {
		struct function *callee = &functions[call->callee];
		double share = (double)call->weight / (double)wholes[call->callee];

		if (share <= callee->named_caller_share)
			continue;
		callee->named_caller = functions[call->caller].title;
		callee->named_caller_share = share;
	}
	vec_free(&calls);
}

static int by_falling_weight(const void *a, const void *b)
{
	return COMPARE(((const struct unnamed_module *)b)->weight,
		       ((const struct unnamed_module *)a)->weight);
}

static void find_modules(struct profile *profile)
{
	CLEANUP(intern_free) struct intern keys = {};
	AUTO_FREE uint64_t *selves = profile_ranked_selves(profile);
	double whole = (double)profile_total(profile), all = 0;
	size_t count = 0;

	for (size_t i = 0; i < profile->functions.count; i++) {
		const struct function *function = &profile->functions.items[i];
		uint64_t self = selves[i];

		if (!self || !function->is_unnamed)
			continue;

		const struct origin *origin = &function->origin;
		struct unnamed_module *module =
			intern_row(&keys, &profile->unnamed, (uintptr_t)origin->path,
				   (uintptr_t)origin->build_id);

		*module = (struct unnamed_module){ origin->path, origin->build_id,
						   .weight = module->weight + self };
		all += (double)self;
	}
	vec_sort(&profile->unnamed, by_falling_weight);
	vec_each (module, &profile->unnamed)
		count += all >= NOTABLE_SHARE * whole &&
			 (double)module->weight >= MODULE_SHARE * whole;
	profile->unnamed.count = MIN(count, MAX_MODULES);
}

void unnamed_find(struct profile *profile)
{
	bool has_any = false;

	vec_each (function, &profile->functions)
		has_any |= function->is_unnamed && function->total;
	if (!has_any)
		return;
	find_callers(profile);
	find_modules(profile);
}
