#include "profile/grouping.h"

#include "base/text.h"
#include "profile/names.h"
#include "profile/packages.h"

/* Such as [GC]. */
static bool is_label(const struct function *function)
{
	return *function->name == '[' && function->kind == FUNCTION_USER && !function->is_unnamed;
}

/* The kernel, the C library and an interpreter work for the package that called them. */
static bool works_for_caller(const struct function *function)
{
	const struct origin *origin = &function->origin;

	if (origin->kind == MODULE_INTERPRETED)
		return text_equal(origin->path, "<built-in>") ||
		       text_starts(origin->path, "<internal:");
	return !is_label(function) &&
	       module_is_runtime(&(struct catalog_module){ origin->kind, origin->path, "" });
}

static uint32_t add_group(struct groups *groups, struct function member)
{
	struct builder *builder = groups->builder;
	bool is_module = builder->options->grouping == BY_MODULE;

	groups->packages = groups->packages ?: packages_new();

	const char *none = builder_text(builder, "");
	const char *name = is_module ? member.module
			   : is_label(&member)
				   ? member.title
				   : builder_text(builder, package_of(groups->packages, &member));
	struct function group = { name,
				  name,
				  name,
				  .module = none,
				  .file = none,
				  .source = none,
				  .is_system = member.is_system,
				  .origin = { none, .build_id = none } };

	if (is_module) {
		group.module = name;
		group.file = member.origin.kind == MODULE_INTERPRETED ? member.origin.path : none;
	}
	return builder_function(builder, group);
}

uint32_t groups_of(struct groups *groups, uint32_t index)
{
	if (groups->builder->options->grouping == BY_FUNCTION)
		return index;
	vec_extend(&groups->by_function, index + 1U);

	uint32_t *known = &groups->by_function.items[index];

	*known = *known ?: add_group(groups, groups->builder->profile->functions.items[index]) + 1;
	return *known - 1;
}

uint32_t groups_shown(struct groups *groups, uint32_t index)
{
	const struct profile_options *options = groups->builder->options;
	const struct function *function = &groups->builder->profile->functions.items[index];

	return (options->only_mine && function->is_system) ||
			       (options->grouping == BY_PACKAGE && works_for_caller(function))
		       ? FUNCTION_HIDDEN
		       : groups_of(groups, index);
}

void groups_release(struct groups *groups)
{
	packages_free(groups->packages);
	vec_free(&groups->by_function);
}
