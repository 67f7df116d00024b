/* ebprof compare */
#include "cli/cli.h"
#include "cli/window_options.h"
#include "render/comparison/formats.h"

enum {
	OPTION_PER = FIRST_OWN_OPTION,
};

/* clang-format off */
static const struct argp_option options[] = {
	{ "per", OPTION_PER, "BASIS", 0, "Give costs for each unit of work (the default, if it was measured), second or run", 0 },
	WINDOW_OPTIONS,
	RESULT_OPTIONS("text (the default), json, svg or html"),
	{},
};
/* clang-format on */

static const char help[] =
	"Show what changed between two nodes or two builds: costs by state, library and function, and the facts that differ.\v"
	"Examples:\n"
	"  ebprof compare healthy.data slow.data\n"
	"  ebprof compare --per run ebprof.data.old ebprof.data\n"
	"  ebprof compare /var/lib/ebprof@02:00..02:05 /var/lib/ebprof@03:00..03:05";

static const struct basis_name {
	const char *name;
	enum basis basis;
} bases[] = { { "work", BASIS_WORK }, { "second", BASIS_SECOND }, { "run", BASIS_RUN }, {} };

struct arguments {
	const char *paths[SIDES];
	enum basis basis;
	struct results results;
	struct window_arguments window;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	if (key == OPTION_PER)
		args->basis = ((const struct basis_name *)parse_choice(state, "--per", text, bases,
								       sizeof(*bases)))
				      ->basis;
	else if (key == ARGP_KEY_ARG && state->arg_num < SIDES)
		args->paths[state->arg_num] = text;
	else if (key == ARGP_KEY_ARG)
		usage_error(state, "compare takes two recordings; for more, use 'ebprof diagnose'");
	else if (key == ARGP_KEY_END && !args->paths[AFTER])
		usage_error(state, "name two recordings, the one before and the one after");
	else if (key == OPTION_FROM || key == OPTION_TO)
		return parse_window(key, text, state, &args->window);
	else
		return parse_results(key, text, state, &args->results);
	return 0;
}

int compare_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, "BEFORE AFTER", help,
				     .children = common_options };
	struct arguments args = { .results = RESULTS_IN(comparison_formats) };
	struct error err = {};

	parse_arguments(&parser, argc, argv, &args);
	for (size_t side = 0; side < SIDES; side++)
		args.paths[side] = window_path(&args.window, args.paths[side]);

	const struct comparison_format *format = args.results.format;
	CLEANUP(comparison_cleanup)
	struct comparison *comparison =
		comparison_new(args.paths, args.basis, format->needs_stacks, &err);
	FILE *out = comparison ? output_open(args.results.path, &err) : NULL;

	window_arguments_release(&args.window);
	if (!out)
		return say_error(&err);
	format->render(out, comparison);
	return output_close(out, args.results.path, &err) ? say_error(&err) : EXIT_SUCCESS;
}
