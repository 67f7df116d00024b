#include "profile/counts.h"

#include "base/text.h"
#include "profile/selection.h"
#include "profile/translate.h"

/* Counts are of all threads and of half seconds, and of functions, not of lines or stacks. */
static bool can_count(const struct profile_options *options)
{
	return selects_all_threads(options) && selects_all_time(options) && !options->focus &&
	       !options->ignore && !options->by_line && options->grouping == BY_FUNCTION &&
	       views[options->view].unit == IN_NANOSECONDS && options->view != VIEW_IO;
}

static void add_counted(struct builder *builder, const struct record_counted *record)
{
	struct counted *counted =
		intern_row(&builder->counted_keys, &builder->counted,
			   (uintptr_t)builder_text(builder, path_name(record->path)),
			   (uintptr_t)builder_text(builder, record->symbol));
	size_t source = builder->profile->sources.count + 1;

	counted->kind = MAX(counted->kind, (enum count_kind)MIN(record->kind, COUNT_TOO_HOT));
	counted->sources += counted->last_source != source;
	counted->last_source = source;
}

void counts_add(struct counts *counts, struct builder *builder, const struct record *record)
{
	if (record->type == RECORD_COUNTED) {
		builder->profile->has_counts = true;
		if (can_count(builder->options))
			add_counted(builder, &record->counted);
	} else if (record->type == RECORD_CALLS && can_count(builder->options)) {
		struct record_calls *pair = intern_row(&counts->pair_keys, &counts->pairs,
						       record->calls.callee, record->calls.caller);

		*pair = (struct record_calls){ record->calls.callee, record->calls.caller,
					       pair->count + record->calls.count };
	}
}

static bool is_hidden(const struct builder *builder, uint32_t function)
{
	return builder->options->only_mine && builder->profile->functions.items[function].is_system;
}

void counts_translate(const struct counts *counts, struct builder *builder,
		      const struct catalog *catalog)
{
	CLEANUP(translation_cleanup)
	struct translation *translation =
		counts->pairs.count ? translation_new(builder, catalog) : NULL;
	struct error excess;

	vec_each (pair, &counts->pairs) {
		if (builder_check(builder, &excess))
			return;

		uint32_t frame = catalog_index(catalog, RECORD_FRAME, pair->caller);
		uint32_t callee = translation_function(
			translation, catalog_index(catalog, RECORD_FRAME, pair->callee), 0);
		uint32_t caller = translation_function(translation, frame,
						       translation_depth(translation, frame) - 1);
		struct function *function = &builder->profile->functions.items[callee];

		if (is_hidden(builder, callee))
			continue;
		function->calls += pair->count;
		function->self_calls += caller == callee ? pair->count : 0;
		vec_push(&builder->profile->calls,
			 { frame && !is_hidden(builder, caller) ? caller : NO_CALLER, callee,
			   pair->count });
	}
}

void counts_release(struct counts *counts)
{
	intern_free(&counts->pair_keys);
	vec_free(&counts->pairs);
}

void counts_conclude(struct builder *builder)
{
	struct profile *profile = builder->profile;

	profile->counts_apply = builder->counted.count && !builder->options->only_mine;
	vec_each (function, &profile->functions) {
		const uint64_t key[] = { (uintptr_t)function->module, (uintptr_t)function->symbol };
		uint32_t id = intern_find(&builder->counted_keys, key, sizeof(key));
		const struct counted *counted = id ? &builder->counted.items[id - 1] : NULL;
		bool is_whole = counted && counted->sources == profile->sources.count &&
				!profile->damage.count;

		if (counted && counted->kind == COUNT_TOO_HOT)
			function->counting = CALLS_TOO_HOT;
		else if (counted || function->calls)
			function->counting = is_whole && counted->kind == COUNT_EXACT
						     ? CALLS_EXACT
						     : CALLS_AT_LEAST;
	}
}
