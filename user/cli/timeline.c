/* ebprof timeline */
#include "render/timeline/formats.h"

#include "base/log.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/window_options.h"
#include "profile/load.h"
#include "render/common/notes.h"

/* clang-format off */
static const struct argp_option options[] = {
	WINDOW_OPTIONS,
	RESULT_OPTIONS("text (the default), csv, json or svg"),
	{},
};
/* clang-format on */

static const char help[] =
	"Show how the target and the machine fared over a recording (" DEFAULT_RECORDING
	" unless named).\v"
	"Example:\n"
	"  sudo ebprof record -- ./my_cuda_program\n"
	"  ebprof timeline --format svg -o use.svg";

struct arguments {
	const char *path;
	struct results results;
	struct window_arguments window;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	if (key == ARGP_KEY_ARG && state->arg_num)
		usage_error(state, "a timeline is of one recording; name only one");
	else if (key == ARGP_KEY_ARG)
		args->path = text;
	else if (key == OPTION_FROM || key == OPTION_TO)
		return parse_window(key, text, state, &args->window);
	else
		return parse_results(key, text, state, &args->results);
	return 0;
}

static void warn_of(const struct timeline *timeline, const struct timeline_format *format)
{
	CLEANUP(notes_release) struct notes notes = notes_on_timeline(timeline);

	vec_each (note, &notes.list)
		if (!format->shows_notes ||
		    (timeline->damage && text_equal(*note, timeline->damage)))
			log_warning("%s", *note);
}

int timeline_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, "[FILE|DIR]", help,
				     .children = common_options };
	struct arguments args = { .path = DEFAULT_RECORDING,
				  .results = RESULTS_IN(timeline_formats) };
	struct error err = {};

	parse_arguments(&parser, argc, argv, &args);

	const struct timeline_format *format = args.results.format;
	CLEANUP(timeline_cleanup)
	struct timeline *timeline = timeline_load(window_path(&args.window, args.path), &err);

	window_arguments_release(&args.window);

	FILE *out = timeline ? output_open(args.results.path, &err) : NULL;

	if (!out)
		return say_error(&err);
	warn_of(timeline, format);
	format->render(out, timeline);
	return output_close(out, args.results.path, &err) ? say_error(&err) : EXIT_SUCCESS;
}
