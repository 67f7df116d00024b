#include "profile/memory_use.h"

#include "base/text.h"
#include "profile/names.h"
#include "profile/packages.h"
#include "profile/selection.h"
#include "profile/translate.h"

#define MAX_ALLOCATORS 16

static struct stack_memory *stack_row(struct memory_use *use, const struct catalog *catalog,
				      uint64_t id)
{
	uint32_t stack = catalog_index(catalog, RECORD_STACK, id);

	if (!map_get(&use->by_stack, stack)) {
		vec_push(&use->stacks, { .stack = stack });
		map_set(&use->by_stack, stack, (uint32_t)use->stacks.count);
	}
	return &use->stacks.items[map_get(&use->by_stack, stack) - 1];
}

static void add_estimate(struct heap_estimate *sum, const struct heap_estimate *part)
{
	sum->bytes += part->bytes;
	sum->count += part->count;
	sum->variance += part->variance;
	sum->least_bytes += part->least_bytes;
	sum->most_bytes += part->most_bytes;
	sum->seen_bytes += part->seen_bytes;
	sum->samples += part->samples;
	for (size_t i = 0; i < BURST_GROUPS; i++)
		sum->group_bytes[i] += part->group_bytes[i];
}

static void add_allocation(struct stack_memory *row, struct heap_account *heap,
			   const struct record *record)
{
	const struct record_allocation *sample = &record->allocation;
	enum heap_figure figure = record->type == RECORD_ALLOCATION ? HEAP_ALLOCATED
				  : sample->is_unsure               ? HEAP_UNSURE
								    : HEAP_LEAKED;
	double bytes = (double)sample->weight_bytes, size = (double)MAX(sample->size_bytes, 1);
	struct heap_estimate estimate = { bytes,
					  bytes / size,
					  bytes * MAX(bytes - size, 0),
					  (double)sample->least_bytes,
					  (double)sample->most_bytes,
					  size,
					  .samples = 1 };

	if (sample->burst)
		estimate.group_bytes[(sample->burst - 1) % BURST_GROUPS] = bytes;
	add_estimate(&row->of[figure], &estimate);
	add_estimate(&heap->of[figure], &estimate);
	if (figure == HEAP_ALLOCATED && sample->kind < HEAP_KIND_COUNT)
		heap->kind_bytes[sample->kind] += bytes;
}

static void add_process(struct builder *builder, const struct record_heap *process)
{
	struct heap_account *heap = &builder->profile->accounts.heap;
	AUTO_FREE char *names = alloc_text(process->allocators);

	heap->processes++;
	heap->sampled_ns += process->sampled_ns;
	heap->unsampled_ns += process->unsampled_ns;
	heap->overhead_ns += process->overhead_ns;
	heap->gaps += process->gaps;
	for (uint64_t i = 0; i < BURST_GROUPS; i++) {
		uint64_t bursts = process->gaps / BURST_GROUPS + (i < process->gaps % BURST_GROUPS);

		heap->group_bursts[i] += (double)bursts;
	}
	for (char *rest = names, *name; (name = strsep(&rest, ","));)
		if (*name && heap->allocators.count < MAX_ALLOCATORS)
			text_list_add_once(&heap->allocators, builder_text(builder, name));
}

static bool selects(const struct builder *builder, const struct catalog *catalog, uint64_t thread,
		    uint64_t time_ns)
{
	return selects_time(builder->options, time_ns) &&
	       selects_thread(builder->options, catalog_thread(catalog, thread));
}

void memory_use_add(struct memory_use *use, struct builder *builder, const struct catalog *catalog,
		    const struct record *record)
{
	const struct record_growth *growth = &record->growth;

	if (record->type == RECORD_HEAP)
		add_process(builder, &record->heap);
	else if (record->type == RECORD_GROWTH && growth->kind < MEMORY_KIND_COUNT &&
		 selects(builder, catalog, growth->thread, record->time_ns))
		stack_row(use, catalog, growth->stack)->grown_bytes[growth->kind] += growth->bytes;
	else if ((record->type == RECORD_ALLOCATION || record->type == RECORD_LEAK) &&
		 selects(builder, catalog, record->allocation.thread, record->time_ns))
		add_allocation(stack_row(use, catalog, record->allocation.stack),
			       &builder->profile->accounts.heap, record);
}

struct naming {
	struct memory_use *use;
	struct builder *builder;
	struct roles *roles;
	struct translation *translation;
	struct packages *packages; /* NULL unless growth goes by those */
};

static const struct function *function_at(struct naming *naming, struct site site)
{
	uint32_t index = translation_function(naming->translation, site.frame, site.level);

	return &naming->builder->profile->functions.items[index];
}

static struct library_growth *library_named(struct naming *naming, const char *text)
{
	const char *name = builder_text(naming->builder, text);
	struct library_growth *library =
		intern_row(&naming->use->libraries, &naming->builder->profile->accounts.libraries,
			   (uintptr_t)name);

	library->module = name;
	return library;
}

static const char *responsible_module(const struct catalog *catalog, uint32_t stack)
{
	const struct catalog_module *innermost = NULL;

	for (; stack; stack = catalog->stacks.items[stack].parent) {
		const struct catalog_module *module =
			catalog_frame_module(catalog, catalog->stacks.items[stack].frame);

		if (!module_is_runtime(module))
			return path_name(module->path);
		innermost = innermost ?: module;
	}
	return path_name(innermost ? innermost->path : catalog_frame_module(catalog, 0)->path);
}

/*
 * The language's own library, and so its loader, works for the package that called it. Every
 * package on the stack gets the bytes in its total.
 */
static const char *responsible_package(struct naming *naming, uint32_t stack, uint64_t bytes)
{
	const struct catalog *catalog = naming->roles->catalog;
	struct text_list packages = {};
	const char *innermost = "[runtime]";

	for (; stack; stack = catalog->stacks.items[stack].parent) {
		struct site site = { .frame = catalog->stacks.items[stack].frame };

		if (!module_is_dependency(catalog_frame_module(catalog, site.frame)))
			continue;
		text_list_add_once(&packages,
				   package_of(naming->packages, function_at(naming, site)));
	}
	if (!packages.count)
		vec_push(&packages, innermost);
	vec_each (package, &packages)
		library_named(naming, *package)->total_bytes += bytes;
	innermost = packages.items[0];
	vec_free(&packages);
	return innermost;
}

static void add_growth(struct naming *naming, const struct stack_memory *row)
{
	struct accounts *accounts = &naming->builder->profile->accounts;
	struct library_growth *library = library_named(
		naming, naming->packages
				? responsible_package(naming, row->stack, SUM(row->grown_bytes))
				: responsible_module(naming->roles->catalog, row->stack));

	add_counts(library->bytes, row->grown_bytes, sizeof(library->bytes));
	add_counts(accounts->grown_bytes, row->grown_bytes, sizeof(accounts->grown_bytes));
}

static void add_site(struct naming *naming, const struct stack_memory *row)
{
	uint32_t stack = roles_above_allocator(naming->roles, row->stack);
	bool no_inline = naming->builder->options->no_inline;
	struct site site = roles_allocation_site(naming->roles, stack, no_inline);
	struct site own = roles_own_site(naming->roles, stack, no_inline);
	const char *function = site.frame ? function_at(naming, site)->title : NULL;
	const char *caller =
		own.frame && own.frame != site.frame ? function_at(naming, own)->title : NULL;
	struct heap_site *sum =
		intern_row(&naming->use->sites, &naming->builder->profile->accounts.heap.sites,
			   (uintptr_t)function, (uintptr_t)caller);

	sum->function = function;
	sum->caller = caller;
	for (size_t figure = 0; figure < HEAP_FIGURES; figure++)
		add_estimate(&sum->of[figure], &row->of[figure]);
}

void memory_use_end(struct memory_use *use, struct builder *builder, struct roles *roles)
{
	bool by_package = builder->options->grouping == BY_PACKAGE;
	bool needs_names = by_package ||
			   builder->profile->accounts.heap.of[HEAP_ALLOCATED].samples ||
			   builder->profile->accounts.heap.processes;
	CLEANUP(translation_cleanup)
	struct translation *translation =
		needs_names ? translation_new(builder, roles->catalog) : NULL;
	CLEANUP(packages_cleanup) struct packages *packages = by_package ? packages_new() : NULL;
	struct naming naming = { use, builder, roles, translation, packages };

	builder->profile->accounts.libraries_are_packages = by_package;
	vec_each (row, &use->stacks) {
		if (SUM(row->grown_bytes))
			add_growth(&naming, row);
		if (translation && (row->of[HEAP_ALLOCATED].samples ||
				    row->of[HEAP_LEAKED].samples || row->of[HEAP_UNSURE].samples))
			add_site(&naming, row);
	}
	map_free(&use->by_stack);
	vec_free(&use->stacks);
}

void memory_use_release(struct memory_use *use)
{
	intern_free(&use->libraries);
	intern_free(&use->sites);
	map_free(&use->by_stack);
	vec_free(&use->stacks);
}
