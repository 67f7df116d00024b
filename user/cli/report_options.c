#include "cli/report_options.h"

#include "base/text.h"
#include "cli/cli.h"

enum {
	OPTION_ONLY_MINE = FIRST_KEY_AFTER_SELECTION,
	OPTION_NO_IDLE,
	OPTION_GROUP,
	OPTION_FULL,
	OPTION_NO_DEMANGLE,
	OPTION_NO_INLINE,
};

static const struct grouping_choice {
	const char *name;
	enum grouping grouping;
} groupings[] = {
	{ "function", BY_FUNCTION }, { "module", BY_MODULE }, { "package", BY_PACKAGE }, {}
};

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "Whom to charge:", 2 },
	{ "group", OPTION_GROUP, "GROUP", 0, "function (the default), module for each library, or package for each gem, crate and the like", 0 },
	{ "only-mine", OPTION_ONLY_MINE, NULL, 0, "Charge system libraries and the kernel to their callers", 0 },
	{ "no-inline", OPTION_NO_INLINE, NULL, 0, "Charge inlined code to the function that holds it", 0 },
	{ "no-idle", OPTION_NO_IDLE, NULL, 0, "Leave out the stacks of threads that wait for work", 0 },
	{ NULL, 0, NULL, 0, "How to write it:", 3 },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "gprof (the default), folded, json, csv, svg, html, pprof, gmon or trace", 0 },
	{ "output", 'o', "FILE", 0, "Write to FILE, in the format that its name suggests", 0 },
	{ "full", OPTION_FULL, NULL, 0, "Print every row and entry, even on a terminal", 0 },
	{ "no-demangle", OPTION_NO_DEMANGLE, NULL, 0, "Show C++ and Rust symbols as they are", 0 },
	{ NULL, 0, NULL, 0, "As in gprof (no space before NAME):", 5 },
	{ "brief", 'b', NULL, 0, "Leave out the explanations", 0 },
	{ "line", 'l', NULL, 0, "Profile by source line", 0 },
	{ "flat-profile", 'p', "NAME", OPTION_ARG_OPTIONAL, "Print the flat profile, or NAME's row", 0 },
	{ "no-flat-profile", 'P', "NAME", OPTION_ARG_OPTIONAL, "Leave out the flat profile, or NAME's row", 0 },
	{ "graph", 'q', "NAME", OPTION_ARG_OPTIONAL, "Print the call graph, or the part from NAME down", 0 },
	{ "no-graph", 'Q', "NAME", OPTION_ARG_OPTIONAL, "Leave out the call graph, or that part", 0 },
	{},
};
/* clang-format on */

static const char help[] =
	"Print the profile of recordings (" DEFAULT_RECORDING
	" unless named). Several are summed by time.\v"
	"Examples:\n"
	"  ebprof report -b -p                  just the flat profile\n"
	"  ebprof report --view wait            what is it waiting for?\n"
	"  ebprof report --view holders         who holds the lock?\n"
	"  ebprof report --view network         which peer is slow?\n"
	"  ebprof report --view leaks           what was never freed? (record --heap)\n"
	"  ebprof report --only-mine            which of my functions is the cause?\n"
	"  ebprof report --group package        which dependency is?\n"
	"  ebprof report --focus '^parse$'      only the stacks that go through parse\n"
	"  ebprof report --from 10 --to 12      what happened in those two seconds?\n"
	"  ebprof report -o profile.html        a page with a flame graph\n"
	"  ebprof report --format folded        input for flame-graph tools";

/* gprof's rule: asking for a table, or for part of one, leaves out the tables not asked for. */
static void choose_table(struct table_choice *choice, bool *asked, bool include, const char *name)
{
	if (name)
		vec_push(include ? &choice->only : &choice->except, name);
	if (include || name)
		*asked = true;
	else
		choice->hidden = true;
}

static bool is_table_flag(const char *word)
{
	return strlen(word) == 2 && word[0] == '-' && strchr("pPqQ", word[1]);
}

static void suit_format(struct report_arguments *args, const struct argp_state *state)
{
	struct profile_options *profile = &args->selection.profile;

	args->format = choose_format(state, args->format, args->output, profile_formats,
				     sizeof(*args->format));

	unsigned traits = args->format->traits;

	if (traits & FORMAT_IS_BINARY && is_standard_output(args->output) && isatty(STDOUT_FILENO))
		usage_error(
			state,
			"the %s format is binary, and would garble the terminal; name a file with -o",
			args->format->name);
	if (traits & FORMAT_OF_STATES && args->paths.count > 1)
		usage_error(state, "a %s is of one recording; name only one", args->format->name);
	profile->all_labels = traits & FORMAT_OF_STACKS;
	profile->marks_idle = traits & FORMAT_MARKS_IDLE;
	profile->no_inline |= traits & FORMAT_OF_SYMBOLS;
	args->wants_lines = profile->by_line;
	profile->by_line =
		(profile->by_line || traits & FORMAT_OF_LINES) && !(traits & FORMAT_OF_SYMBOLS);
	profile->keeps_moments = traits & FORMAT_OF_TIME;
}

static void finish_arguments(struct report_arguments *args, const struct argp_state *state)
{
	if (args->selection.profile.by_line && args->selection.profile.grouping != BY_FUNCTION)
		usage_error(state, "-l splits functions and --group joins them; give only one");
	if (!args->paths.count)
		vec_push(&args->paths, DEFAULT_RECORDING);
	selection_apply_window(&args->selection, &args->paths);
	suit_format(args, state);
	if (args->flat_asked || args->graph_asked) {
		args->render.flat.hidden |= !args->flat_asked;
		args->render.graph.hidden |= !args->graph_asked;
	} else if (!args->is_full) {
		args->render.is_short = !args->output && isatty(STDOUT_FILENO);
	}
}

static error_t parse_profile_option(int key, char *text, const struct argp_state *state,
				    struct profile_options *profile)
{
	switch (key) {
	case OPTION_GROUP:
		profile->grouping = ((const struct grouping_choice *)parse_choice(
					     state, "--group", text, groupings, sizeof(*groupings)))
					    ->grouping;
		break;
	case OPTION_ONLY_MINE:
		profile->only_mine = true;
		break;
	case OPTION_NO_IDLE:
		profile->no_idle = true;
		break;
	case OPTION_NO_DEMANGLE:
		profile->no_demangle = true;
		break;
	case OPTION_NO_INLINE:
		profile->no_inline = true;
		break;
	case 'l':
		profile->by_line = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct report_arguments *args = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &args->selection;
		break;
	case OPTION_FULL:
		args->is_full = true;
		break;
	case OPTION_FORMAT:
		args->format = parse_choice(state, "--format", text, profile_formats,
					    sizeof(struct format));
		break;
	case 'o':
		args->output = text;
		break;
	case 'b':
		args->render.brief = true;
		break;
	case 'p':
	case 'P':
		choose_table(&args->render.flat, &args->flat_asked, key == 'p', text);
		break;
	case 'q':
	case 'Q':
		choose_table(&args->render.graph, &args->graph_asked, key == 'q', text);
		break;
	case ARGP_KEY_ARG:
		if (is_table_flag(state->argv[state->next - 2]) && !strpbrk(text, "./") &&
		    access(text, F_OK))
			usage_error(
				state,
				"there is no file '%s'; for a function, leave out the space, as gprof does: %s%s",
				text, state->argv[state->next - 2], text);
		vec_push(&args->paths, text);
		break;
	case ARGP_KEY_END:
		finish_arguments(args, state);
		break;
	default:
		return parse_profile_option(key, text, state, &args->selection.profile);
	}
	return 0;
}

void report_parse(int argc, char **argv, struct report_arguments *args)
{
	const struct argp parser = { options, parse_option, "[FILE...]", help,
				     .children = selection_options };

	*args = (struct report_arguments){};
	parse_arguments(&parser, argc, argv, args);
}

void report_arguments_release(struct report_arguments *args)
{
	selection_arguments_release(&args->selection);
	vec_free(&args->paths);
	vec_free(&args->render.flat.only);
	vec_free(&args->render.flat.except);
	vec_free(&args->render.graph.only);
	vec_free(&args->render.graph.except);
}
