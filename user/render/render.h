/* The output formats of a profile. A new one is a file, a declaration here and a row in formats.c.
 */
#pragma once

#include "profile/profile.h"

/* gprof's way to choose what a table shows: -pNAME and -PNAME, or -qNAME and -QNAME. */
struct table_choice {
	bool hidden;
	struct text_list only, except;
};

struct render_options {
	bool brief;
	struct table_choice flat, graph;
};

typedef void render_function(FILE *out, const struct profile *profile,
			     const struct render_options *options);

struct format {
	const char *name;
	render_function *render;
	bool shows_remarks; /* otherwise the caller should, somewhere else */
	bool is_stacks;     /* it shows whole stacks, not tables of functions */
};

/* Ends with a row that has no name. The first is the default. */
extern const struct format profile_formats[];

render_function render_gprof, render_folded, render_json;

/* Whether a name typed by the user means the function. Parameters and suffixes may be left out. */
bool function_is_named(const struct function *function, const char *name);
bool function_is_among(const struct function *function, const struct text_list *names);
