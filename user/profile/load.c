#include "profile/load.h"

#include <errno.h>

#include "profile/periods/join.h"
#include "profile/selection.h"
#include "profile/summary_builder.h"
#include "profile/view_builder.h"
#include "profile/waits/kinds.h"

/* What is being built is NULL if it is not wanted, has been taken, or has failed with its error. */
struct loader {
	struct load_request request;
	struct view_builder *views[VIEW_COUNT];
	struct error view_errors[VIEW_COUNT];
	struct selection_check selection;
	struct timeline *timeline;
	struct error timeline_error;
	struct summary_builder *summary;

	/* The recording that was read last. The views have not yet ended it. */
	struct reader *reader;
	struct catalog *catalog; /* NULL if nothing needs one */
	struct waiting waiting;
	struct overview overview;
};

static bool has_views(const struct loader *loader)
{
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		if (loader->views[view])
			return true;
	return false;
}

/* Fails, with the first one's error, if whole views were wanted and all of them have failed. */
static int check_whole_views(const struct loader *loader, struct error *err)
{
	const struct error *first = NULL;

	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++) {
		if (loader->request.views[view] != VIEW_WHOLE)
			continue;
		if (loader->views[view])
			return 0;
		first = first ?: &loader->view_errors[view];
	}
	if (!first)
		return 0;
	*err = *first;
	return error_result(err);
}

static void end_view(struct loader *loader, enum view_id view)
{
	if (loader->views[view] &&
	    view_builder_end(loader->views[view], &loader->overview, &loader->view_errors[view]))
		view_builder_free(TAKE(loader->views[view]));
}

static void close_recording(struct loader *loader)
{
	overview_release(&loader->overview);
	waiting_release(&loader->waiting);
	catalog_free(TAKE(loader->catalog));
	reader_free(TAKE(loader->reader));
}

static void begin_recording(struct loader *loader, const char *path)
{
	const struct load_request *request = &loader->request;

	overview_init(&loader->overview, path, &request->options);
	if (has_views(loader) || request->summary_texts)
		loader->catalog = catalog_new();
	loader->waiting = (struct waiting){ &request->options, .roles.catalog = loader->catalog };
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		if (loader->views[view])
			view_builder_begin(loader->views[view], loader->catalog, &loader->waiting,
					   reader_limits(loader->reader));
	if (request->wants_timeline)
		loader->timeline = timeline_new();
	if (request->summary_texts)
		loader->summary =
			summary_builder_new(path, loader->catalog, request->summary_texts);
}

static void check_view(struct loader *loader, enum view_id view)
{
	if (loader->views[view] &&
	    overview_check_view(&loader->overview, &views[view], &loader->view_errors[view]))
		view_builder_free(TAKE(loader->views[view]));
}

static void add_record(struct loader *loader, const struct record *record)
{
	if (loader->catalog)
		catalog_add(loader->catalog, record);
	if (has_views(loader)) {
		overview_add(&loader->overview, record);
		waiting_add(&loader->waiting, record);
	}
	/* Most recordings have no event, and by now that is clear. */
	if (record->type == RECORD_PROGRESS && loader->views[VIEW_CPU])
		check_view(loader, VIEW_EVENT);
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		if (loader->views[view])
			view_builder_add(loader->views[view], record);
	if (loader->summary)
		summary_builder_add(loader->summary, record);
	if (loader->timeline &&
	    timeline_add(loader->timeline, record, reader_limits(loader->reader),
			 &loader->timeline_error))
		timeline_free(TAKE(loader->timeline));
}

/* Gives up the views that the recording lacks, and prepares its definitions for the others. */
static int check_views(struct loader *loader, struct error *err)
{
	const struct profile_options *options = &loader->request.options;

	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		check_view(loader, view);
	if (check_whole_views(loader, err))
		return error_result(err);
	if (options->complete)
		options->complete(options->context, loader->catalog);
	kinds_judge(&loader->waiting);
	selection_note(&loader->selection, options, loader->catalog, loader->overview.end_ns);
	return 0;
}

static int read_recording(struct loader *loader, const char *path, struct error *err)
{
	loader->reader = periods_open(path, err);
	if (!loader->reader)
		return error_result(err);
	begin_recording(loader, path);
	for (struct record record;
	     (loader->catalog || loader->timeline) && reader_next(loader->reader, &record);)
		add_record(loader, &record);

	AUTO_FREE char *damage = reader_warning(loader->reader);

	loader->overview.damage = damage ? intern_printable(&loader->overview.texts, damage) : NULL;
	return has_views(loader) ? check_views(loader, err) : 0;
}

/* Only one recording's definitions are held at a time, however many are summed. */
static int end_recording(struct loader *loader, struct error *err)
{
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		end_view(loader, view);
	close_recording(loader);
	return check_whole_views(loader, err);
}

struct loader *loader_read(const char *const *paths, size_t count,
			   const struct load_request *request, struct error *err)
{
	CLEANUP(loader_cleanup) struct loader *loader = alloc_zeroed(1, sizeof(*loader));

	loader->request = *request;
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		if (request->views[view] != VIEW_UNWANTED)
			loader->views[view] = view_builder_new(&request->options, view,
							       request->views[view] == VIEW_STACKS);
	for (size_t i = 0; i < count; i++)
		if ((i && end_recording(loader, err)) || read_recording(loader, paths[i], err))
			return NULL;
	return TAKE(loader);
}

bool loader_has_view(const struct loader *loader, enum view_id view)
{
	return loader->views[view] || loader->view_errors[view].code != ENODATA;
}

struct profile *loader_take_profile(struct loader *loader, enum view_id view, struct error *err)
{
	end_view(loader, view);

	CLEANUP(view_builder_cleanup) struct view_builder *builder = TAKE(loader->views[view]);

	if (!builder) {
		*err = loader->view_errors[view];
		return NULL;
	}
	return selection_verify(&loader->selection, &loader->request.options, err)
		       ? NULL
		       : view_builder_finish(builder);
}

struct timeline *loader_take_timeline(struct loader *loader, struct error *err)
{
	if (!loader->timeline)
		*err = loader->timeline_error;
	else if (loader->overview.damage)
		loader->timeline->damage =
			intern_text(&loader->timeline->texts, loader->overview.damage);
	return TAKE(loader->timeline);
}

struct summary *loader_take_summary(struct loader *loader, struct error *err)
{
	struct summary *summary =
		summary_builder_finish(loader->summary, &loader->request.summary_detail,
				       reader_limits(loader->reader), err);

	summary_builder_free(TAKE(loader->summary));
	if (summary && loader->overview.damage)
		summary->damage =
			intern_text(loader->request.summary_texts, loader->overview.damage);
	return summary;
}

void loader_free(struct loader *loader)
{
	if (!loader)
		return;
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		view_builder_free(loader->views[view]);
	selection_release(&loader->selection);
	timeline_free(loader->timeline);
	summary_builder_free(loader->summary);
	close_recording(loader);
	free(loader);
}

struct profile *profile_load(const char *const *paths, size_t count,
			     const struct profile_options *options, struct error *err)
{
	struct load_request request = { .options = *options };

	request.views[options->view] = VIEW_WHOLE;

	CLEANUP(loader_cleanup) struct loader *loader = loader_read(paths, count, &request, err);

	return loader ? loader_take_profile(loader, options->view, err) : NULL;
}

struct timeline *timeline_load(const char *path, struct error *err)
{
	const struct load_request request = { .wants_timeline = true };
	CLEANUP(loader_cleanup) struct loader *loader = loader_read(&path, 1, &request, err);

	return loader ? loader_take_timeline(loader, err) : NULL;
}

struct summary *summary_load(const char *path, size_t max_functions, struct intern *texts,
			     struct error *err)
{
	const struct load_request request = {
		.summary_texts = texts, .summary_detail = { max_functions, .names_by_caller = true }
	};
	CLEANUP(loader_cleanup) struct loader *loader = loader_read(&path, 1, &request, err);

	return loader ? loader_take_summary(loader, err) : NULL;
}
