#include "profile/call_tree.h"

#include "profile/grouping.h"
#include "profile/translate.h"

/* On one stack. The tree is drawn by recursion, so its depth must be bounded. */
#define MAX_INLINED_CALLS 4096

/* Most nodes have few children, so only those after a node's newest few are put in a map. */
#define SCANNED_CHILDREN 4
/*
 * Where a stack was put is remembered for one stack in so many. A stack's callers mostly have the
 * indexes just before its own, so the others are soon found again.
 */
#define CACHE_STRIDE 8

/* Where a stack is in the tree, under one root. */
struct position {
	uint32_t root, node;
	uint32_t outer_node; /* that of its last frame's own function, before any inlined */
	uint32_t inlined_calls;
};

struct placing {
	const struct catalog *catalog;
	struct roles *roles;
	struct translation *translation;
	struct position *cache;
	struct groups groups;
};

static uint32_t add_label(struct builder *builder, enum function_kind kind, const char *label)
{
	const char *name = builder_text(builder, *label ? label : "[unnamed]"),
		   *none = builder_text(builder, "");

	return builder_function(builder,
				(struct function){ .source = none,
						   .name = name,
						   .title = name,
						   .symbol = name,
						   .origin = { .path = none, .build_id = none },
						   .module = none,
						   .file = none,
						   .kind = kind });
}

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t function)
{
	typeof(builder->profile->nodes) *nodes = &builder->profile->nodes;
	uint32_t child = nodes->items[parent].first_child, last = 0, scanned = 0;

	for (; child && scanned < SCANNED_CHILDREN; scanned++) {
		if (nodes->items[child].function == function)
			return child;
		last = child;
		child = nodes->items[child].next_sibling;
	}
	child = child ? map_get(&builder->children, pair_key(parent, function)) : 0;
	if (child)
		return child;
	if (scanned == SCANNED_CHILDREN)
		map_set(&builder->children, pair_key(parent, nodes->items[last].function), last);
	child = (uint32_t)nodes->count;
	builder->new_nodes++;
	vec_push(nodes, { .parent = parent,
			  .function = function,
			  .next_sibling = nodes->items[parent].first_child });
	nodes->items[parent].first_child = child;
	return child;
}

/* Returns the position of a stack, given that of its parent. */
static struct position place_frame(struct builder *builder, struct placing *placing,
				   const struct catalog_stack *stack, struct position at)
{
	const struct catalog *catalog = placing->catalog;
	bool continues =
		stack->parent && translation_continues(placing->translation, stack->frame,
						       catalog->stacks.items[stack->parent].frame);
	uint32_t inlined = MIN(translation_depth(placing->translation, stack->frame) - 1,
			       MAX_INLINED_CALLS - at.inlined_calls);

	if (builder->options->no_inline && catalog->frames.items[stack->frame].is_inlined)
		return at;
	/* Python's frames stand for all that the interpreter has inlined to run them. */
	if (stack->parent &&
	    catalog_frame_module(catalog, stack->frame)->kind == MODULE_INTERPRETED)
		at.node = at.outer_node;
	at.inlined_calls += inlined;
	for (uint32_t level = 0; level <= inlined; level++) {
		uint32_t function =
			groups_shown(&placing->groups, translation_function(placing->translation,
									    stack->frame, level));
		bool is_repeat =
			((continues && !level) || builder->options->grouping != BY_FUNCTION) &&
			function == builder->profile->nodes.items[at.node].function;

		if (!is_repeat && function != FUNCTION_HIDDEN)
			at.node = child_of(builder, at.node, function);
		if (!level)
			at.outer_node = at.node;
	}
	return at;
}

/* The depth of the recursion is that of the stack, which the catalog limits. */
static struct position place_stack(struct builder *builder, struct placing *placing, uint32_t root,
				   uint32_t index)
{
	const struct catalog_stack *stack = &placing->catalog->stacks.items[index];
	struct position *cached =
		index % CACHE_STRIDE ? NULL : &placing->cache[index / CACHE_STRIDE];

	if (!index)
		return (struct position){ .root = root, .node = root };
	if (cached && cached->root == root)
		return *cached;

	struct position at = place_frame(builder, placing, stack,
					 place_stack(builder, placing, root, stack->parent));

	if (cached)
		*cached = at;
	return at;
}

static uint32_t under_marker(struct builder *builder, uint32_t node, const char *marker)
{
	return child_of(builder, node, add_label(builder, FUNCTION_MARKER, marker));
}

/* Returns the function of the stack's site plus one, or 0 if it has none. */
static uint32_t site_of(struct builder *builder, struct placing *placing, uint32_t stack)
{
	struct site site =
		(views[builder->options->view].trace == TRACE_HEAP
			 ? roles_allocation_site
			 : roles_site)(placing->roles, stack, builder->options->no_inline);

	return site.frame ? translation_function(placing->translation, site.frame, site.level) + 1
			  : 0;
}

static const char *title_of(const struct builder *builder, uint32_t site)
{
	return site ? builder->profile->functions.items[site - 1].title : NULL;
}

static uint32_t place_waiter(struct builder *builder, struct placing *placing,
			     const struct tally *tally)
{
	const struct profile_options *options = builder->options;
	const struct tally_stack *stack = &tally->stack;
	uint32_t root = child_of(builder, 0, add_label(builder, FUNCTION_PROCESS, stack->process));
	/* --only-mine is asked for to see the user's own functions with the time as theirs. */
	bool has_labels = options->all_labels || tally->ending ||
			  !(tally->suffix_is_minor || options->only_mine);

	if (stack->is_truncated)
		root = under_marker(builder, root, TRUNCATED_LABEL);
	if (tally->prefix)
		root = under_marker(builder, root, tally->prefix);

	uint32_t node = place_stack(builder, placing, root, stack->frames).node;

	if (node == root && !stack->is_truncated)
		node = under_marker(builder, root, stack->frames ? "[system]" : UNSAMPLED_LABEL);
	if (tally->is_idle && options->marks_idle)
		node = under_marker(builder, node, IDLE_LABEL);
	if (tally->detail && has_labels)
		node = under_marker(builder, node, tally->detail);
	return tally->suffix && has_labels ? under_marker(builder, node, tally->suffix) : node;
}

static uint32_t place_waker(struct builder *builder, struct placing *placing,
			    const struct tally *tally, uint32_t node)
{
	node = under_marker(builder, node, tally->ending);
	if (tally->waker.process)
		node = under_marker(builder, node, tally->waker.process);
	if (tally->waker.is_truncated)
		node = under_marker(builder, node, TRUNCATED_LABEL);
	return place_stack(builder, placing, node, tally->waker.frames).node;
}

static void add_wakeup(struct builder *builder, const struct tally *tally, uint32_t site,
		       uint32_t waker_site)
{
	struct wakeup key = { title_of(builder, site),
			      builder_text(builder, tally->waker.process ?: tally->ending),
			      title_of(builder, waker_site), tally->is_idle, tally->weight };
	struct wakeup *wakeup = intern_row(&builder->wakeup_keys, &builder->profile->wakeups,
					   (uintptr_t)key.function, (uintptr_t)key.waker,
					   (uintptr_t)key.waker_function, key.is_idle);

	key.weight += wakeup->weight;
	*wakeup = key;
}

static uint32_t place_tally(struct builder *builder, struct placing *placing,
			    const struct tally *tally)
{
	uint32_t node = place_waiter(builder, placing, tally);
	uint32_t ranked = views[builder->options->view].ranks_callers
				  ? site_of(builder, placing, tally->stack.frames)
				  : 0;

	if (tally->ending) {
		uint32_t waker_site = site_of(builder, placing, tally->waker.frames);

		add_wakeup(builder, tally, ranked, waker_site);
		node = place_waker(builder, placing, tally, node);
		ranked = waker_site;
	}
	if (ranked)
		ranked = groups_of(&placing->groups, ranked - 1) + 1;
	if (tally->is_idle && builder->options->marks_idle)
		ranked = add_label(builder, FUNCTION_MARKER, IDLE_LABEL) + 1;
	map_set(&builder->profile->ranked, node, ranked);
	return node;
}

void call_tree_add(struct builder *builder, struct roles *roles, struct tally *tallies,
		   size_t count)
{
	const struct catalog *catalog = roles->catalog;
	CLEANUP(translation_cleanup)
	struct translation *translation = translation_new(builder, catalog);
	struct placing placing = { catalog, roles, translation,
				   alloc_zeroed(catalog->stacks.count / CACHE_STRIDE + 1,
						sizeof(*placing.cache)),
				   .groups.builder = builder };
	struct error excess;

	for (size_t i = 0; i < count && !builder_check(builder, &excess); i++) {
		tallies[i].node = place_tally(builder, &placing, &tallies[i]);
		builder->profile->nodes.items[tallies[i].node].self += tallies[i].weight;
	}
	free(placing.cache);
	groups_release(&placing.groups);
}
