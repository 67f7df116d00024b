/* --from and --to, for the commands that read recordings. */
#pragma once

#include <argp.h>

#include "base/intern.h"

/* clang-format off */
#define WINDOW_OPTIONS \
	{ "from", OPTION_FROM, "TIME", 0, "Only from that time: 03:00, 2026-01-31T03:00, 90 for seconds from the start, or -5m for before the end", 0 }, \
	{ "to", OPTION_TO, "TIME", 0, "Only up to that time", 0 }
/* clang-format on */

/* Zero it, and end with window_arguments_release. */
struct window_arguments {
	const char *from, *to; /* as they were typed, or NULL */
	struct intern paths;
};

error_t parse_window(int key, const char *text, const struct argp_state *state,
		     struct window_arguments *window);

/* The path with the window at its end, if one was given. It lasts as long as the arguments. */
const char *window_path(struct window_arguments *window, const char *path);

void window_arguments_release(struct window_arguments *window);
