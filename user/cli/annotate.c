/* ebprof annotate */
#include <sys/stat.h>

#include "annotate/annotate.h"
#include "cli/cli.h"
#include "cli/selection_options.h"
#include "profile/load.h"
#include "recording/reader.h"
#include "render/annotation/formats.h"

enum {
	OPTION_SOURCE = FIRST_KEY_AFTER_SELECTION,
	OPTION_FULL,
};

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "How to write it:", 2 },
	RESULT_OPTIONS("text (the default) or json"),
	{ "full", OPTION_FULL, NULL, 0, "Print every line and instruction of a long function", 0 },
	{ "source", OPTION_SOURCE, "DIR", 0, "Look for source files in DIR too, such as a checkout of the version that ran", 0 },
	{},
};
/* clang-format on */

static const char help[] =
	"Show a function's source lines and instructions, each with its share of the function's samples.\v"
	"Examples:\n"
	"  ebprof annotate checksum\n"
	"  ebprof annotate --view wait Worker.run\n"
	"  ebprof annotate parse web1.data --symbols build/ --source .";

struct arguments {
	struct selection_arguments selection;
	struct annotation_request request;
	struct text_list paths;
	struct results results;
	bool is_full;
};

static void add_source_folder(const struct argp_state *state, struct arguments *args,
			      const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		usage_error(state, "--source takes a folder, and '%s' is none", path);
	vec_push(&args->request.source_folders, path);
}

static void finish_arguments(const struct argp_state *state, struct arguments *args)
{
	if (!args->request.name || !*args->request.name || is_recording(args->request.name))
		usage_error(state, "name a function first, as 'ebprof report' shows it");
	if (!args->paths.count)
		vec_push(&args->paths, DEFAULT_RECORDING);
	selection_apply_window(&args->selection, &args->paths);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	if (key == ARGP_KEY_INIT)
		state->child_inputs[0] = &args->selection;
	else if (key == OPTION_SOURCE)
		add_source_folder(state, args, text);
	else if (key == OPTION_FULL)
		args->is_full = true;
	else if (key == ARGP_KEY_ARG && !state->arg_num)
		args->request.name = text;
	else if (key == ARGP_KEY_ARG)
		vec_push(&args->paths, text);
	else if (key == ARGP_KEY_END)
		finish_arguments(state, args);
	else
		return parse_results(key, text, state, &args->results);
	return 0;
}

static struct profile *load(const struct arguments *args, struct error *err)
{
	const struct selection_arguments *selection = &args->selection;
	struct load_request request = { .options = selection->profile };

	request.options.by_line = request.options.by_address = true;
	request.views[selection->profile.view] = VIEW_WHOLE;
	if (!selection->has_view)
		request.views[VIEW_EVENT] = VIEW_WHOLE;

	CLEANUP(loader_cleanup)
	struct loader *loader = loader_read(args->paths.items, args->paths.count, &request, err);

	return loader ? loader_take_profile(loader, selection_view(selection, loader), err) : NULL;
}

static int annotate(struct arguments *args, struct error *err)
{
	if (store_index(args->request.store, err))
		return error_result(err);

	CLEANUP(profile_cleanup) struct profile *profile = load(args, err);

	if (!profile)
		return error_result(err);
	/* Each annotation says what it lacks itself. */
	profile->unnamed.count = 0;

	CLEANUP(annotations_cleanup)
	struct annotations *annotations = annotations_new(profile, &args->request, err);
	FILE *out = annotations ? output_open(args->results.path, err) : NULL;

	if (!out)
		return error_result(err);
	((const struct annotation_format *)args->results.format)
		->render(out, annotations, args->is_full);
	return output_close(out, args->results.path, err);
}

int annotate_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, "FUNCTION [FILE...]", help,
				     .children = selection_options };
	struct arguments args = { .request.store = &args.selection.late_names.store,
				  .results = RESULTS_IN(annotation_formats) };
	struct error err = {};

	parse_arguments(&parser, argc, argv, &args);

	int status = annotate(&args, &err) ? say_error(&err) : EXIT_SUCCESS;

	selection_arguments_release(&args.selection);
	vec_free(&args.request.source_folders);
	vec_free(&args.paths);
	return status;
}
