/* ebprof report */
#include <errno.h>

#include "base/log.h"
#include "cli/cli.h"
#include "cli/late_names.h"
#include "render/remarks.h"
#include "render/render.h"

enum {
	OPTION_FORMAT = 256,
	OPTION_VIEW,
	OPTION_THREAD,
	OPTION_FROM,
	OPTION_TO,
	OPTION_ONLY_MINE,
	OPTION_NO_DEMANGLE,
	OPTION_NO_INLINE,
	OPTION_SYMBOLS,
	OPTION_DEBUGINFOD,
};

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to count:", 1 },
	{ "view", OPTION_VIEW, "VIEW", 0, "cpu (the default), wall, wait, io or memory", 0 },
	{ "thread", OPTION_THREAD, "NAME|TID", 0, "Only the threads of that name or ID", 0 },
	{ "from", OPTION_FROM, "SECONDS", 0, "Only from that time in the recording", 0 },
	{ "to", OPTION_TO, "SECONDS", 0, "Only up to that time", 0 },
	{ "only-mine", OPTION_ONLY_MINE, NULL, 0, "Charge system libraries and the kernel to their callers", 0 },
	{ NULL, 0, NULL, 0, "How to write it:", 2 },
	{ "format", OPTION_FORMAT, "FORMAT", 0, "gprof (the default), folded or json", 0 },
	{ "output", 'o', "FILE", 0, "Write to FILE, not to standard output", 0 },
	{ "no-demangle", OPTION_NO_DEMANGLE, NULL, 0, "Show C++ and Rust symbols as they are", 0 },
	{ "no-inline", OPTION_NO_INLINE, NULL, 0, "Charge inlined code to the function that holds it", 0 },
	{ "symbols", OPTION_SYMBOLS, "DIR", 0, "Take missing names from the files under DIR, by build ID", 0 },
	{ "debuginfod", OPTION_DEBUGINFOD, NULL, 0, "Take them from the servers in DEBUGINFOD_URLS", 0 },
	{ NULL, 0, NULL, 0, "As in gprof (no space before NAME):", 3 },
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
	"  ebprof report --only-mine            which of my functions is the cause?\n"
	"  ebprof report --from 10 --to 12      what happened in those two seconds?\n"
	"  ebprof report --format folded        input for flame-graph tools";

struct arguments {
	struct text_list paths;
	const char *output;
	const struct format *format;
	struct profile_options profile;
	struct render_options render;
	struct late_names late_names;
	bool flat_asked, graph_asked;
};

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

static void finish_arguments(struct arguments *args, const struct argp_state *state)
{
	if (args->late_names.uses_debuginfod && !*(getenv("DEBUGINFOD_URLS") ?: ""))
		usage_error(state, "--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
	if (args->late_names.folders.count || args->late_names.uses_debuginfod) {
		args->profile.complete = late_names_apply;
		args->profile.context = &args->late_names;
	}
	args->profile.all_labels = args->format->is_stacks;
	if (!args->paths.count)
		vec_push(&args->paths, DEFAULT_RECORDING);
	if (args->flat_asked || args->graph_asked) {
		args->render.flat.hidden |= !args->flat_asked;
		args->render.graph.hidden |= !args->graph_asked;
	}
	if (args->profile.to_ns && args->profile.to_ns <= args->profile.from_ns)
		usage_error(state, "--to must be later than --from");
}

static error_t parse_profile_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	switch (key) {
	case OPTION_VIEW:
		args->profile.view =
			(enum view_id)((const struct view *)parse_choice(state, "--view", text,
									 views, sizeof(*views)) -
				       views);
		break;
	case OPTION_THREAD:
		args->profile.thread = text;
		break;
	case OPTION_FROM:
		args->profile.from_ns = parse_time_ns(state, "--from", text);
		break;
	case OPTION_TO:
		args->profile.to_ns = parse_time_ns(state, "--to", text);
		if (!args->profile.to_ns)
			usage_error(state, "--to must be later than the start");
		break;
	case OPTION_ONLY_MINE:
		args->profile.only_mine = true;
		break;
	case OPTION_NO_DEMANGLE:
		args->profile.no_demangle = true;
		break;
	case OPTION_NO_INLINE:
		args->profile.no_inline = true;
		break;
	case 'l':
		args->profile.by_line = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct arguments *args = state->input;

	switch (key) {
	case OPTION_SYMBOLS:
		vec_push(&args->late_names.folders, text);
		break;
	case OPTION_DEBUGINFOD:
		args->late_names.uses_debuginfod = true;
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
		return parse_profile_option(key, text, state);
	}
	return 0;
}

static int check_names(const struct profile *profile, const struct text_list *names,
		       struct error *err)
{
	vec_each (name, names) {
		bool found = false;

		vec_each (function, &profile->functions)
			found |= function->total && function->kind != FUNCTION_PROCESS &&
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

static void warn_of(const struct profile *profile, const struct format *format)
{
	CLEANUP(remarks_release) struct remarks remarks = {};

	vec_each (warning, &profile->damage)
		log_warning("%s", *warning);
	if (!format->shows_remarks)
		remark_on_profile(&remarks, profile);
	vec_each (remark, &remarks)
		say("%s", *remark);
}

static int report(const struct arguments *args, struct error *err)
{
	CLEANUP(profile_cleanup)
	struct profile *profile =
		profile_load(args->paths.items, args->paths.count, &args->profile, err);

	if (!profile || check_names(profile, &args->render.flat.only, err) ||
	    check_names(profile, &args->render.graph.only, err))
		return error_result(err);

	FILE *out = output_open(args->output, err);

	if (!out)
		return error_result(err);
	warn_of(profile, args->format);
	if (args->profile.complete && !args->late_names.has_named)
		log_warning(
			"found no file with symbols whose build ID is in the recording, so no names were added");
	if (args->profile.by_line && !has_lines(profile))
		log_warning(
			"the recording has no source lines; build with -g, or give the debug files with --symbols");
	args->format->render(out, profile, &args->render);
	return output_close(out, args->output, err);
}

int report_main(int argc, char **argv)
{
	const struct argp parser = { options, parse_option, "[FILE...]", help,
				     .children = common_options };
	struct arguments args = { .format = profile_formats };
	struct error err = {};

	parse_arguments(&parser, argc, argv, &args);

	int status = late_names_index(&args.late_names, &err) || report(&args, &err)
			     ? say_error(&err)
			     : EXIT_SUCCESS;

	late_names_release(&args.late_names);
	vec_free(&args.paths);
	vec_free(&args.render.flat.only);
	vec_free(&args.render.flat.except);
	vec_free(&args.render.graph.only);
	vec_free(&args.render.graph.except);
	return status;
}
