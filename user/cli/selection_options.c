#include "cli/selection_options.h"

#include <fnmatch.h>

#include "base/log.h"
#include "base/units.h"
#include "cli/cli.h"

enum {
	OPTION_VIEW = FIRST_OWN_OPTION,
	OPTION_PROCESS,
	OPTION_THREAD,
	OPTION_FOCUS,
	OPTION_IGNORE,
	OPTION_SYMBOLS,
	OPTION_DEBUGINFOD,
	OPTION_WORKLOAD, /* and one more for each label */
};

/* clang-format off */
static const struct argp_option options[] = {
	{ NULL, 0, NULL, 0, "What to count:", 1 },
	{ "view", OPTION_VIEW, "VIEW", 0, "cpu (the default), wall, wait, wakers, holders, network, io, memory, alloc, leaks or event; the last is the default after record -e", 0 },
	{ "process", OPTION_PROCESS, "NAME|PID", 0, "Only the processes of that name or ID", 0 },
	{ "thread", OPTION_THREAD, "NAME|TID", 0, "Only the threads of that name or ID", 0 },
	{ "unit", OPTION_WORKLOAD + WORKLOAD_UNIT, "NAME", 0, "Only what runs in that unit of systemd", 0 },
	{ "container", OPTION_WORKLOAD + WORKLOAD_CONTAINER, "NAME", 0, "Only what runs in containers of that name", 0 },
	{ "pod", OPTION_WORKLOAD + WORKLOAD_POD, "NAME", 0, "Only what runs in that pod", 0 },
	{ "namespace", OPTION_WORKLOAD + WORKLOAD_NAMESPACE, "NAME", 0, "Only what runs in that namespace of Kubernetes", 0 },
	WINDOW_OPTIONS,
	{ "focus", OPTION_FOCUS, "REGEX", 0, "Only the stacks on which a function, file or module matches; may be repeated", 0 },
	{ "ignore", OPTION_IGNORE, "REGEX", 0, "Leave out the stacks on which one matches; may be repeated", 0 },
	{ NULL, 0, NULL, 0, "Where to find what the recording lacks:", 4 },
	{ "symbols", OPTION_SYMBOLS, "DIR", 0, "Among the binaries and debug files under DIR, by build ID", 0 },
	{ "debuginfod", OPTION_DEBUGINFOD, NULL, 0, "On the servers in DEBUGINFOD_URLS", 0 },
	{},
};
/* clang-format on */

static void release_pattern(struct name_pattern *pattern)
{
	if (pattern->text)
		regfree(&pattern->regex);
	free((char *)pattern->text);
}

/* One that is given again adds to those before. */
static const struct name_pattern *parse_pattern(const struct argp_state *state, const char *flag,
						const char *text, struct name_pattern *pattern)
{
	char *all = pattern->text ? alloc_printf("%s|%s", pattern->text, text) : alloc_text(text);
	char reason[200];

	release_pattern(pattern);
	pattern->text = all;
	vec_push(&pattern->parts, text);

	int code = regcomp(&pattern->regex, all, REG_EXTENDED | REG_NOSUB);

	regerror(code, &pattern->regex, reason, sizeof(reason));
	if (code || !*text)
		usage_error(
			state,
			"%s takes an extended regular expression, not '%s': %s. Put a backslash before each of ( [ { * + that stands for itself",
			flag, text, code ? reason : "it is empty");
	if (!fnmatch("\\[+([a-zA-Z ])\\]", text, FNM_EXTMATCH))
		log_warning("%s '%s' matches any one of those letters; for the label, write '\\%s'",
			    flag, text, text);
	return pattern;
}

static void finish_arguments(struct selection_arguments *args, const struct argp_state *state)
{
	const struct symbol_store *store = &args->late_names.store;

	if (store->uses_debuginfod && !*(getenv("DEBUGINFOD_URLS") ?: ""))
		usage_error(state, "--debuginfod needs the servers' addresses in DEBUGINFOD_URLS");
	if (store->folders.count || store->uses_debuginfod) {
		args->profile.complete = late_names_apply;
		args->profile.context = &args->late_names;
	}
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
	struct selection_arguments *args = state->input;

	switch (key) {
	case OPTION_VIEW:
		args->has_view = true;
		args->profile.view =
			(enum view_id)((const struct view *)parse_choice(state, "--view", text,
									 views, sizeof(*views)) -
				       views);
		break;
	case OPTION_PROCESS:
		args->profile.process = text;
		break;
	case OPTION_THREAD:
		args->profile.thread = text;
		break;
	case OPTION_WORKLOAD ... OPTION_WORKLOAD + WORKLOAD_LABELS - 1:
		args->profile.workload[key - OPTION_WORKLOAD] = text;
		break;
	case OPTION_FOCUS:
		args->profile.focus = parse_pattern(state, "--focus", text, &args->focus);
		break;
	case OPTION_IGNORE:
		args->profile.ignore = parse_pattern(state, "--ignore", text, &args->ignore);
		break;
	case OPTION_SYMBOLS:
		vec_push(&args->late_names.store.folders, text);
		break;
	case OPTION_DEBUGINFOD:
		args->late_names.store.uses_debuginfod = true;
		break;
	case ARGP_KEY_END:
		finish_arguments(args, state);
		break;
	default:
		return parse_window(key, text, state, &args->window);
	}
	return 0;
}

static const struct argp parser = { options, parse_option, .children = common_options };

const struct argp_child selection_options[] = { { .argp = &parser }, {} };

void selection_apply_window(struct selection_arguments *args, struct text_list *paths)
{
	uint64_t from_ns, to_ns;

	if (duration_parse(args->window.from ?: "0", &from_ns) &&
	    duration_parse(args->window.to ?: "0", &to_ns)) {
		args->profile.from_ns = from_ns;
		args->profile.to_ns = to_ns;
		return;
	}
	vec_each (path, paths)
		*path = window_path(&args->window, *path);
}

enum view_id selection_view(const struct selection_arguments *args, const struct loader *loader)
{
	return !args->has_view && loader_has_view(loader, VIEW_EVENT) ? VIEW_EVENT
								      : args->profile.view;
}

void selection_arguments_release(struct selection_arguments *args)
{
	window_arguments_release(&args->window);
	store_release(&args->late_names.store);
	release_pattern(&args->focus);
	release_pattern(&args->ignore);
	vec_free(&args->focus.parts);
	vec_free(&args->ignore.parts);
}
