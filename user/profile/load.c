/* Reads recordings into a profile. */
#include "base/clock.h"
#include "profile/builder.h"
#include "profile/selection.h"
#include "recording/reader.h"

/* What is gathered from one recording before it joins the profile. */
struct loading {
	struct builder *builder;
	struct catalog *catalog;
	struct source source;
	struct intern tally_keys; /* in step with tallies */
	VEC(struct tally) tallies;
	struct record_progress progress;
	uint64_t samples_read;
	uint64_t end_ns;
};

static struct tally *find_tally(struct loading *loading, struct tally tally)
{
	const uintptr_t key[] = { (uintptr_t)tally.process, tally.stack, tally.is_truncated };
	bool added;
	uint32_t id = intern_add(&loading->tally_keys, key, sizeof(key), &added);

	if (added)
		vec_push(&loading->tallies, tally);
	return &loading->tallies.items[id - 1];
}

static void load_sample(struct loading *loading, const struct record_sample *sample,
			uint64_t time_ns)
{
	const struct catalog *catalog = loading->catalog;
	const struct catalog_thread *thread =
		&catalog->threads.items[catalog_index(catalog, RECORD_THREAD, sample->thread)];
	struct profile *profile = loading->builder->profile;
	uint32_t stack = catalog_index(catalog, RECORD_STACK, sample->stack);
	enum stack_cut cut = (enum stack_cut)MIN(sample->cut, CUT_OTHER);

	loading->samples_read++;
	if (!sample->weight_ns || !selects_time(loading->builder->options, time_ns) ||
	    !selects_thread(loading->builder->options, thread))
		return;
	if ((sample->stack && !stack) || catalog->stacks.items[stack].is_orphan)
		cut = CUT_DAMAGED;

	struct tally *tally = find_tally(loading, (struct tally){ .process = thread->process_name,
								  .stack = stack,
								  .is_truncated = cut });

	tally->weight += sample->weight_ns;

	profile->samples_kept++;
	profile->samples_truncated += cut != CUT_NONE;
	profile->cuts[cut]++;
	if (!loading->source.rate_hz) /* the start record was damaged */
		loading->source.rate_hz = NS_PER_S / sample->weight_ns;
}

static void add_once(struct text_list *list, const char *text)
{
	vec_each (known, list)
		if (*known == text)
			return;
	vec_push(list, text);
}

static void load_record(struct loading *loading, const struct record *record)
{
	struct builder *builder = loading->builder;

	loading->end_ns = MAX(loading->end_ns, record->time_ns);
	switch (record->type) {
	case RECORD_START:
		loading->source.node = builder_text(builder, record->start.node);
		loading->source.target = builder_text(builder, record->start.target);
		loading->source.rate_hz = record->start.rate_hz;
		break;
	case RECORD_PROGRESS:
		loading->progress = record->progress;
		break;
	case RECORD_NOTE:
		add_once(&builder->profile->notes, builder_text(builder, record->note.text));
		break;
	case RECORD_SAMPLE:
		load_sample(loading, &record->sample, record->time_ns);
		break;
	default:
		catalog_add(loading->catalog, record);
	}
}

static void join_profile(struct loading *loading)
{
	struct profile *profile = loading->builder->profile;
	const struct record_progress *progress = &loading->progress;
	uint64_t unreadable =
		MAX(progress->samples_kept, loading->samples_read) - loading->samples_read;

	builder_add(loading->builder, loading->catalog, loading->tallies.items,
		    loading->tallies.count);
	loading->source.duration_ns = selected_ns(loading->builder->options, 0, loading->end_ns);
	vec_push(&profile->sources, loading->source);
	if (loading->source.rate_hz)
		profile->sample_weight =
			MIN(profile->sample_weight ? profile->sample_weight : NS_PER_S,
			    NS_PER_S / loading->source.rate_hz);
	profile->duration_ns += loading->source.duration_ns;
	profile->samples_lost += progress->samples_lost + unreadable;
	profile->mappings_lost += progress->mappings_lost;
	profile->threads_lost += progress->threads_lost;
}

static int load_file(struct builder *builder, const char *path, struct selection_check *check,
		     struct error *err)
{
	CLEANUP(reader_cleanup) struct reader *reader = reader_open(path, err);

	if (!reader)
		return error_result(err);

	struct loading loading = {
		.builder = builder,
		.catalog = catalog_new(),
		.source = { .path = builder_text(builder, path),
			    .node = "[unknown]",
			    .target = "[unknown]" },
	};

	for (struct record record; reader_next(reader, &record);)
		load_record(&loading, &record);
	join_profile(&loading);
	selection_note(check, builder->options, loading.catalog, loading.end_ns);

	AUTO_FREE char *warning = reader_warning(reader);

	if (warning)
		add_once(&builder->profile->damage, builder_text(builder, warning));
	catalog_free(loading.catalog);
	intern_free(&loading.tally_keys);
	vec_free(&loading.tallies);
	return 0;
}

struct profile *profile_load(const char *const *paths, size_t count,
			     const struct profile_options *options, struct error *err)
{
	CLEANUP(selection_release) struct selection_check check = {};
	CLEANUP(builder_release) struct builder builder;

	builder_init(&builder, options);
	builder.profile->is_filtered = options->thread || options->from_ns || options->to_ns;
	for (size_t i = 0; i < count; i++)
		if (load_file(&builder, paths[i], &check, err))
			return NULL;
	return selection_verify(&check, options, err) ? NULL : builder_finish(&builder);
}
