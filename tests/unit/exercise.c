#include "unit/exercise.h"

#include <assert.h>

#include "analysis/diagnose.h"
#include "annotate/annotate.h"
#include "profile/load.h"
#include "render/annotation/formats.h"
#include "render/comparison/formats.h"
#include "render/diagnosis/formats.h"
#include "render/dump/dump.h"
#include "render/profile/formats.h"
#include "render/timeline/formats.h"

static FILE *open_nothing(void)
{
	FILE *out = fopen("/dev/null", "we");

	assert(out);
	return out;
}

static void exercise_annotation(FILE *out, const struct profile *profile)
{
	CLEANUP(store_release) struct symbol_store store = {};
	struct error err;
	size_t count;
	AUTO_FREE const struct function **order = profile_by_self(profile, &count);
	const struct annotation_request request = { count ? order[0]->title : "", .store = &store };
	CLEANUP(annotations_cleanup)
	struct annotations *annotations = annotations_new(profile, &request, &err);

	for (const struct annotation_format *format = annotation_formats;
	     annotations && format->name; format++)
		format->render(out, annotations, false);
}

void exercise_report(const char *path, const struct profile_options *options)
{
	AUTO_FCLOSE FILE *out = open_nothing();
	struct error err;
	CLEANUP(timeline_cleanup) struct timeline *timeline = timeline_load(path, &err);
	CLEANUP(profile_cleanup) struct profile *profile = profile_load(&path, 1, options, &err);

	for (const struct format *format = profile_formats; profile && format->name; format++) {
		const struct render_options how = { .timeline = timeline };

		format->render(out, profile, &how);
		if (format->render_companion)
			format->render_companion(out, profile, &how);
	}
	if (profile && options->by_address)
		exercise_annotation(out, profile);
}

void exercise_timeline(const char *path)
{
	AUTO_FCLOSE FILE *out = open_nothing();
	struct error err;
	CLEANUP(timeline_cleanup) struct timeline *timeline = timeline_load(path, &err);

	for (const struct timeline_format *format = timeline_formats; timeline && format->name;
	     format++)
		format->render(out, timeline);
}

void exercise_dump(const char *path)
{
	AUTO_FCLOSE FILE *out = open_nothing();
	struct error err;
	CLEANUP(reader_cleanup) struct reader *reader = reader_open(path, &err);
	struct dump_totals totals;

	for (const struct dump_format *format = dump_formats; reader && format->name; format++)
		dump_recording(reader, format, (struct dump_streams){ out, out, out }, &totals);
}

void exercise_analysis(const char *peer, const char *path)
{
	AUTO_FCLOSE FILE *out = open_nothing();
	const char *paths[SIDES] = { peer, path };
	struct error err;
	CLEANUP(comparison_cleanup)
	struct comparison *comparison = comparison_new(paths, BASIS_BEST, true, &err);
	CLEANUP(diagnosis_cleanup) struct diagnosis *diagnosis = diagnosis_new();

	if (!comparison)
		return;
	for (const struct comparison_format *format = comparison_formats; format->name; format++)
		format->render(out, comparison);
	diagnosis_add(diagnosis, peer);
	diagnosis_add(diagnosis, path);

	int result = diagnosis_finish(diagnosis, &err);

	assert(!result);
	for (const struct diagnosis_format *format = diagnosis_formats; format->name; format++)
		format->render(out, diagnosis);
}
