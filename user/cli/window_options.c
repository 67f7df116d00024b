#include "cli/window_options.h"

#include "cli/cli.h"
#include "profile/periods/window.h"

error_t parse_window(int key, const char *text, const struct argp_state *state,
		     struct window_arguments *window)
{
	struct instant from, to;

	if (key != OPTION_FROM && key != OPTION_TO)
		return ARGP_ERR_UNKNOWN;
	if (!*text || !instant_parse(text, &from))
		usage_error(state, "--%s takes a time such as " INSTANT_FORMS ", not '%s'",
			    key == OPTION_FROM ? "from" : "to", text);
	*(key == OPTION_FROM ? &window->from : &window->to) = text;
	instant_parse(window->from ?: "", &from);
	instant_parse(window->to ?: "", &to);
	if (to.kind == AFTER_START && !to.ns)
		usage_error(state, "--to must be later than the start");
	if (from.kind == to.kind && to.kind != TIME_OF_DAY &&
	    (to.kind == BEFORE_END ? to.ns >= from.ns : to.ns <= from.ns))
		usage_error(state, "--to must be later than --from");
	return 0;
}

const char *window_path(struct window_arguments *window, const char *path)
{
	if (!window->from && !window->to)
		return path;
	return intern_printf(&window->paths, "%s@%s..%s", path, window->from ?: "",
			     window->to ?: "");
}

void window_arguments_release(struct window_arguments *window)
{
	intern_free(&window->paths);
}
