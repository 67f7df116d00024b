/* ebprof report */
#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/report_options.h"
#include "profile/load.h"
#include "render/common/remarks.h"

static int check_names(const struct profile *profile, const struct text_list *names,
		       struct error *err)
{
	vec_each (name, names) {
		bool found = false;

		vec_each (function, &profile->functions)
			found |= (function->total || function->calls) &&
				 function->kind != FUNCTION_PROCESS &&
				 function_is_named(function, *name);
		if (!found)
			return fail(
				err, ENOENT,
				"no function named '%s' is in the profile; 'ebprof report -b -q' shows those that are",
				*name);
	}
	return 0;
}

static bool has_lines(const struct profile *profile)
{
	vec_each (function, &profile->functions)
		if (function->line)
			return true;
	return false;
}

static void warn_of(const struct profile *profile, const struct report_arguments *args)
{
	CLEANUP(remarks_release) struct remarks remarks = {};

	vec_each (warning, &profile->damage)
		log_warning("%s", *warning);
	if (args->selection.profile.complete && !args->selection.late_names.has_named)
		log_warning(
			"found no file with symbols whose build ID is in the recording, so no names were added");
	if (args->wants_lines && args->selection.profile.by_line && !has_lines(profile))
		log_warning(
			"the recording has no source lines; build with -g, or give the debug files with --symbols");
	if (!(args->format->traits & FORMAT_SHOWS_REMARKS))
		remark_on_profile(&remarks, profile);
	if (args->format->advise)
		args->format->advise(&remarks, profile,
				     !is_standard_output(args->output) ? args->output : NULL);
	vec_each (remark, &remarks)
		say("%s", *remark);
}

/* What the format is given beside the profile, with its owner. */
struct extras {
	struct render_options render;
	struct timeline *timeline;
	struct error timeline_error;
};

static void extras_release(struct extras *extras)
{
	timeline_free(extras->timeline);
	for (enum view_id view = VIEW_CPU; view < VIEW_COUNT; view++)
		json_decref(extras->render.other_views[view]);
}

static bool prefers_event(const struct report_arguments *args)
{
	return !args->selection.has_view && !(args->format->traits & FORMAT_OF_STATES);
}

static bool wants_timeline(const struct report_arguments *args)
{
	return args->format->traits & FORMAT_OF_TIME && args->paths.count == 1;
}

static struct load_request request_for(const struct report_arguments *args)
{
	struct load_request request = { .options = args->selection.profile,
					.wants_timeline = wants_timeline(args) };

	for (enum view_id view = VIEW_CPU; args->format->pack_view && view < VIEW_COUNT; view++)
		request.views[view] = VIEW_STACKS;
	if (args->format->traits & FORMAT_OF_STATES)
		request.views[VIEW_WALL] = request.views[VIEW_CPU] = VIEW_WHOLE;
	else
		request.views[args->selection.profile.view] = VIEW_WHOLE;
	if (prefers_event(args))
		request.views[VIEW_EVENT] = VIEW_WHOLE;
	return request;
}

/* A view that the recordings lack is left out, and so is one in which nothing happened. */
static void pack_view(struct loader *loader, enum view_id view, const struct format *format,
		      struct render_options *render)
{
	struct error ignored;
	CLEANUP(profile_cleanup)
	struct profile *profile = loader_take_profile(loader, view, &ignored);

	if (profile && (profile_total(profile) || (view == VIEW_WALL && profile->moments.count)))
		render->other_views[view] = format->pack_view(profile);
}

/* The profile itself comes last, so that only one tree is in memory at a time. */
static struct profile *load(const struct report_arguments *args, struct extras *extras,
			    struct error *err)
{
	const struct load_request request = request_for(args);
	CLEANUP(loader_cleanup)
	struct loader *loader = loader_read(args->paths.items, args->paths.count, &request, err);

	if (!loader)
		return NULL;
	if (request.wants_timeline)
		extras->render.timeline = extras->timeline =
			loader_take_timeline(loader, &extras->timeline_error);

	enum view_id chosen = selection_view(&args->selection, loader);

	for (enum view_id view = VIEW_CPU; args->format->pack_view && view < VIEW_COUNT; view++)
		if (view != chosen)
			pack_view(loader, view, args->format, &extras->render);
	/* A recording made with --cpu-only has only the one view. */
	if (args->format->traits & FORMAT_OF_STATES)
		return loader_take_profile(loader, VIEW_WALL, err)
			       ?: loader_take_profile(loader, VIEW_CPU, err);
	return loader_take_profile(loader, chosen, err);
}

static int write_file(const char *path, render_function *render, const struct profile *profile,
		      const struct render_options *options, struct error *err)
{
	FILE *out = output_open(path, err);

	if (!out)
		return error_result(err);
	render(out, profile, options);
	return output_close(out, path, err);
}

static int report(const struct report_arguments *args, struct error *err)
{
	const struct format *format = args->format;
	CLEANUP(extras_release) struct extras extras = { .render = args->render };
	CLEANUP(profile_cleanup) struct profile *profile = load(args, &extras, err);
	AUTO_FREE char *companion =
		format->render_companion && !is_standard_output(args->output)
			? alloc_printf("%s%s", args->output, format->companion_suffix)
			: NULL;

	if (!profile || check_names(profile, &args->render.flat.only, err) ||
	    check_names(profile, &args->render.graph.only, err))
		return error_result(err);
	if (wants_timeline(args) && !extras.timeline)
		log_warning("%s", extras.timeline_error.message);
	late_names_suggest(profile);
	warn_of(profile, args);
	if (write_file(args->output, format->render, profile, &extras.render, err))
		return error_result(err);
	return companion ? write_file(companion, format->render_companion, profile, &extras.render,
				      err)
			 : 0;
}

int report_main(int argc, char **argv)
{
	CLEANUP(report_arguments_release) struct report_arguments args;
	struct error err = {};

	report_parse(argc, argv, &args);
	return store_index(&args.selection.late_names.store, &err) || report(&args, &err)
		       ? say_error(&err)
		       : EXIT_SUCCESS;
}
