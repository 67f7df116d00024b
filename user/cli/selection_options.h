/* The options that say what a profile counts and where its names come from. Commands share them. */
#pragma once

#include <argp.h>

#include "cli/late_names.h"
#include "cli/window_options.h"
#include "profile/load.h"

struct selection_arguments {
	struct profile_options profile;
	bool has_view; /* one was named */
	struct late_names late_names;
	struct window_arguments window;
	struct name_pattern focus, ignore;
};

/*
 * For the `children` of a command's parser, in the place of common_options. The command gives the
 * first child a zeroed struct selection_arguments, and its own options' keys begin here.
 */
extern const struct argp_child selection_options[];
#define FIRST_KEY_AFTER_SELECTION 512

/* Clock times go to the end of each path. Seconds from the start need not, and select more finely.
 */
void selection_apply_window(struct selection_arguments *args, struct text_list *paths);

/* The view that was named; if none was, the event if the loader has one. */
enum view_id selection_view(const struct selection_arguments *args, const struct loader *loader);

void selection_arguments_release(struct selection_arguments *args);
