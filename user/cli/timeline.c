/* ebprof timeline */
#include "render/timeline.h"

#include "base/log.h"
#include "cli/cli.h"

enum {
	OPTION_FORMAT = 256,
};

/* clang-format off */
static const struct argp_option options[] = {
	{ "format", OPTION_FORMAT, "FORMAT", 0, "text (the default), csv, json or svg", 0 },
	{ "output", 'o', "FILE", 0, "Write to FILE, not to standard output", 0 },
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
	const char *path, *output;
	const struct timeline_format *format;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	if (key == OPTION_FORMAT)
		args->format = parse_choice(state, "--format", text, timeline_formats,
					    sizeof(*args->format));
	else if (key == 'o')
		args->output = text;
	else if (key == ARGP_KEY_ARG && state->arg_num)
		usage_error(state, "a timeline is of one recording; name only one");
	else if (key == ARGP_KEY_ARG)
		args->path = text;
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

int timeline_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, "[FILE]", help,
				     .children = common_options };
	struct arguments args = { .path = DEFAULT_RECORDING };
	struct error err = {};

	parse_arguments(&parser, argc, argv, &args);
	args.format =
		choose_format(args.format, args.output, timeline_formats, sizeof(*args.format));

	CLEANUP(timeline_cleanup) struct timeline *timeline = timeline_load(args.path, &err);
	FILE *out = timeline ? output_open(args.output, &err) : NULL;

	if (!out)
		return say_error(&err);
	if (timeline->damage)
		log_warning("%s", timeline->damage);
	args.format->render(out, timeline);
	return output_close(out, args.output, &err) ? say_error(&err) : EXIT_SUCCESS;
}
