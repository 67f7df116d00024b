#include "profile/view_builder.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/accounting.h"
#include "profile/counts.h"
#include "profile/memory_use.h"
#include "profile/selection.h"
#include "profile/unnamed.h"
#include "profile/waits/causes.h"
#include "profile/weights.h"

struct view_builder {
	struct profile_options options;
	bool only_stacks;
	struct builder builder;
	struct accounting accounting;
	struct memory_use memory;

	/* Of the recording that is being added. */
	const struct catalog *catalog;
	struct waiting *waiting;
	struct weights *weights;
	struct counts counts;
	struct metadata metadata;
};

struct view_builder *view_builder_new(const struct profile_options *options, enum view_id id,
				      bool only_stacks)
{
	struct view_builder *view = alloc_zeroed(1, sizeof(*view));

	view->options = *options;
	view->options.view = id;
	view->only_stacks = only_stacks;
	builder_init(&view->builder, &view->options);
	view->accounting.builder = &view->builder;
	return view;
}

void view_builder_begin(struct view_builder *view, struct catalog *catalog, struct waiting *waiting,
			const struct limits *limits)
{
	builder_limit(&view->builder, limits);
	view->catalog = catalog;
	view->waiting = waiting;
	view->weights = weights_new(&view->builder, catalog, waiting);
}

void view_builder_add(struct view_builder *view, const struct record *record)
{
	weights_add(view->weights, record);
	counts_add(&view->counts, &view->builder, record);
	if (view->only_stacks)
		return;
	metadata_add(&view->metadata, record);
	accounting_add(&view->accounting, view->catalog, record);
	memory_use_add(&view->memory, &view->builder, view->catalog, record);
}

static void add_warnings(struct builder *builder, const struct warnings *warnings)
{
	struct profile *profile = builder->profile;
	struct record_progress losses = warnings_losses(warnings);

	vec_each (note, &warnings->notes)
		if (profile->notes.count < MAX_PROFILE_NOTES)
			text_list_add_once(&profile->notes, builder_text(builder, *note));
	profile->accounts.steal = steal_sum(profile->accounts.steal, &warnings->steal);
	profile->samples_lost += losses.samples_lost;
	profile->mappings_lost += losses.mappings_lost;
	profile->threads_lost += losses.threads_lost;
	profile->traces_lost += losses.traces_lost;
}

static void add_source(struct view_builder *view, const struct overview *overview)
{
	struct builder *builder = &view->builder;
	struct profile *profile = builder->profile;
	struct source source = {
		.path = builder_text(builder, overview->path),
		.node = builder_text(builder, overview->node),
		.target = builder_text(builder, overview->target),
		.rate_hz = overview->rate_hz,
		.unix_time_ns = overview->unix_time_ns,
		.is_part = overview->is_part,
		.duration_ns = selected_ns(&view->options, 0, overview->end_ns),
		.metadata = view->metadata,
	};

	view->metadata = (struct metadata){};
	profile->accounts.traces =
		overview->traces & (profile->sources.count ? profile->accounts.traces : TRACE_ALL);
	profile->accounts.refused |= overview->refused;
	profile->left_out += overview->left_out;
	profile->duration_ns += source.duration_ns;
	vec_push(&profile->sources, source);
	if (overview->damage)
		text_list_add_once(&profile->damage, builder_text(builder, overview->damage));
}

static void forget_recording(struct view_builder *view)
{
	weights_free(TAKE(view->weights));
	counts_release(&view->counts);
	view->counts = (struct counts){};
}

static int add_event(struct builder *builder, const struct overview *overview, struct error *err)
{
	struct profile *profile = builder->profile;

	if (profile->event && !text_equal(profile->event, overview->event))
		return fail(
			err, EINVAL,
			"%s has samples of %s, which cannot be added to those of %s; report it alone, or use --view cpu",
			overview->path, overview->event, profile->event);
	profile->is_precise = overview->is_precise && (profile->is_precise || !profile->event);
	profile->event = builder_text(builder, overview->event);
	return 0;
}

int view_builder_end(struct view_builder *view, const struct overview *overview, struct error *err)
{
	if (view->options.view == VIEW_EVENT && add_event(&view->builder, overview, err))
		return error_result(err);
	if (!view->only_stacks) {
		causes_add(&view->accounting, view->waiting);
		memory_use_end(&view->memory, &view->builder, &view->waiting->roles);
		accounting_end(&view->accounting, view->catalog, overview->traces & TRACE_WAITS);
	}
	add_source(view, overview);
	add_warnings(&view->builder, &overview->warnings);
	weights_finish(view->weights);
	counts_translate(&view->counts, &view->builder, view->catalog);
	forget_recording(view);
	return builder_check(&view->builder, err);
}

static uint64_t sample_weight(const struct profile *profile)
{
	uint64_t rate_hz = 1;

	if (profile->view == VIEW_MEMORY)
		return PAGE_BYTES;
	if (profile_unit(profile) == IN_BYTES)
		return MAX(profile_column_unit(profile).weight / 1024, 1);
	if (profile->view == VIEW_EVENT)
		return MAX(profile_column_unit(profile).weight / 1000, 1);
	if (profile->view != VIEW_CPU)
		return profile_total(profile) < 10 * NS_PER_S ? NS_PER_US : NS_PER_MS;
	vec_each (source, &profile->sources)
		rate_hz = MAX(rate_hz, source->rate_hz);
	return MAX(NS_PER_S / rate_hz, 1);
}

struct profile *view_builder_finish(struct view_builder *view)
{
	const struct profile_options *options = &view->options;

	counts_conclude(&view->builder);

	struct profile *profile = builder_finish(&view->builder);

	profile->view = options->view;
	profile->is_filtered = !selects_all_threads(options) || !selects_all_time(options);
	profile->is_focused = options->focus || options->ignore;
	selection_describe(profile, options);
	unnamed_find(profile);
	profile->sample_weight = sample_weight(profile);
	accounts_sort(&profile->accounts,
		      profile->view == VIEW_ALLOC ? HEAP_ALLOCATED : HEAP_LEAKED);
	return profile;
}

void view_builder_free(struct view_builder *view)
{
	if (!view)
		return;
	forget_recording(view);
	metadata_release(&view->metadata);
	accounting_release(&view->accounting);
	memory_use_release(&view->memory);
	builder_release(&view->builder);
	free(view);
}
