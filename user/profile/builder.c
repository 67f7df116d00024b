#include "profile/builder.h"

#include "base/text.h"

void builder_init(struct builder *builder, const struct profile_options *options)
{
	*builder = (struct builder){ .profile = alloc_zeroed(1, sizeof(struct profile)),
				     .options = options };
	vec_push(&builder->profile->nodes, {});
}

void builder_limit(struct builder *builder, const struct limits *limits)
{
	builder->limits = limits;
	builder->new_nodes = builder->new_name_bytes = 0;
}

int builder_check(const struct builder *builder, struct error *err)
{
	return limits_check(builder->limits, LIMIT_TREE_NODES, builder->new_nodes, err)
		       ?: limits_check(builder->limits, LIMIT_NAME_BYTES, builder->new_name_bytes,
				       err);
}

const char *builder_text(struct builder *builder, const char *text)
{
	struct intern *texts = &builder->profile->texts;
	size_t known = texts->members.count;
	const char *copy = intern_printable(texts, text);

	builder->new_name_bytes += texts->members.count > known ? strlen(copy) : 0;
	return copy;
}

/* Functions are the same if their name, module and file are: so builds and machines add up. */
uint32_t builder_function(struct builder *builder, struct function function)
{
	struct function *row = intern_row(
		&builder->function_keys, &builder->profile->functions, (uintptr_t)function.name,
		(uintptr_t)function.module, (uintptr_t)function.file,
		pair_key(function.kind, function.code.level), function.code.address,
		function.code.address ? (uintptr_t)function.origin.build_id : 0);

	if (!row->name)
		*row = function;
	else if (!row->origin.size_bytes && row->origin.build_id == function.origin.build_id)
		row->origin = function.origin;
	return (uint32_t)(row - builder->profile->functions.items);
}

static void total_nodes(struct profile *profile)
{
	for (size_t i = profile->nodes.count - 1; i; i--) {
		struct node *node = &profile->nodes.items[i],
			    *parent = &profile->nodes.items[node->parent];

		node->total += node->self;

		parent->total += node->total;
	}
}

/* Only a function's outermost call on a stack adds to its total. */
static void total_functions(struct profile *profile)
{
	AUTO_FREE uint32_t *open_calls =
		alloc_zeroed(profile->functions.count, sizeof(*open_calls));

	for (struct tree_walk walk = {}; profile_walk(profile, &walk);) {
		const struct node *node = &profile->nodes.items[walk.node];
		struct function *function = &profile->functions.items[node->function];

		if (walk.leaving) {
			open_calls[node->function]--;
			continue;
		}
		function->self += node->self;
		if (!open_calls[node->function]++)
			function->total += node->total;
	}
}

static int compare_wakeups(const void *left, const void *right)
{
	const struct wakeup *a = left, *b = right;

	return COMPARE(a->is_idle, b->is_idle) ?: COMPARE(b->weight, a->weight);
}

struct profile *builder_finish(struct builder *builder)
{
	total_nodes(builder->profile);
	total_functions(builder->profile);
	vec_sort(&builder->profile->wakeups, compare_wakeups);
	return TAKE(builder->profile);
}

void builder_release(struct builder *builder)
{
	profile_free(builder->profile);
	intern_free(&builder->function_keys);
	map_free(&builder->children);
	intern_free(&builder->identities);
	intern_free(&builder->wakeup_keys);
	intern_free(&builder->counted_keys);
	vec_free(&builder->counted);
}
