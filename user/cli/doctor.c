/* ebprof doctor */
#include "cli/checks.h"
#include "cli/cli.h"
#include "host/process.h"

/* clang-format off */
static const struct argp_option options[] = {
	RESULT_OPTIONS("text (the default) or json"),
	{},
};
/* clang-format on */

static const char help[] =
	"Try all that ebprof uses on this machine, and say what works, what is lost without it, and the cure. The status is 0 if it can record.\v"
	"Examples:\n"
	"  sudo ebprof doctor\n"
	"  ebprof doctor --format json      what this user can do without sudo";

struct arguments {
	struct results results;
};

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	if (key == ARGP_KEY_ARG)
		usage_error(state, "it takes no '%s'; it examines this machine", text);
	else
		return parse_results(key, text, state, &args->results);
	return 0;
}

static void examine(struct checkup *checkup)
{
	messages_hush_warnings(true); /* each has a check that says it better */
	signal(SIGCHLD, SIG_DFL);
	allow_more_files();
	process_mount_own_proc();
	show_progress("examining the machine ");
	describe_machine(checkup);
	check_rights(checkup);
	check_bpf(checkup);
	check_equipment(checkup);
	check_recording(checkup);
	end_progress();
}

int doctor_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, NULL, help,
				     .children = common_options };
	struct arguments args = { .results = RESULTS_IN(checkup_formats) };
	struct checkup checkup = {};
	struct error err = {};

	parse_arguments(&parser, argc, argv, &args);

	const struct checkup_format *format = args.results.format;
	FILE *out = output_open(args.results.path, &err);

	if (!out)
		return say_error(&err);
	examine(&checkup);
	format->render(out, &checkup);

	int status = checkup.backend ? EXIT_SUCCESS : EXIT_FAILURE;

	vec_free(&checkup.checks);
	intern_free(&checkup.texts);
	return output_close(out, args.results.path, &err) ? say_error(&err) : status;
}
