/* The command line of ebprof report. */
#pragma once

#include "cli/selection_options.h"
#include "render/profile/formats.h"

struct report_arguments {
	struct text_list paths;
	const char *output;
	const struct format *format;
	struct selection_arguments selection;
	struct render_options render;
	bool flat_asked, graph_asked, wants_lines, is_full;
};

/* Ends the program if the usage is wrong. */
void report_parse(int argc, char **argv, struct report_arguments *args);
void report_arguments_release(struct report_arguments *args);
