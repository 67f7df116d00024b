/*
 * The output formats of a profile. A new one is a file, a declaration here and a row in formats.c.
 */
#pragma once

#include <jansson.h>

#include "profile/profile.h"
#include "profile/timeline.h"

#define GMON_SYMBOLS_SUFFIX ".syms"

/* gprof's way to choose what a table shows: -pNAME and -PNAME, or -qNAME and -QNAME. */
struct table_choice {
	bool hidden;
	struct text_list only, except;
};

struct render_options {
	bool brief;
	bool is_short; /* for a terminal: only the heaviest rows and entries, and long names cut */
	struct table_choice flat, graph;
	/* For the formats that ask for them. Each is NULL where there is none. */
	const struct timeline *timeline;
	json_t *other_views[VIEW_COUNT]; /* from the format's pack_view */
};

typedef void render_function(FILE *out, const struct profile *profile,
			     const struct render_options *options);

typedef json_t *pack_function(const struct profile *profile);

struct remarks;

enum format_traits {
	FORMAT_SHOWS_REMARKS = 1 << 0, /* otherwise the caller should, somewhere else */
	FORMAT_IS_BINARY = 1 << 1,
	FORMAT_OF_STACKS = 1 << 2,  /* it shows whole stacks, not tables of functions */
	FORMAT_OF_LINES = 1 << 3,   /* as with --line */
	FORMAT_OF_SYMBOLS = 1 << 4, /* as with --no-inline, and without --line */
	FORMAT_OF_TIME = 1 << 5, /* it shows when things happened, if there is only one recording */
	FORMAT_OF_STATES = 1 << 6,  /* it is of the wall view, if there is one, of one recording */
	FORMAT_MARKS_IDLE = 1 << 7, /* it sets the stacks of idle threads apart */
};

struct format {
	const char *name;
	render_function *render;
	unsigned traits;
	/* A second file, whose name is the first's with a suffix. */
	render_function *render_companion;
	const char *companion_suffix;
	/* How to open the file. The path is NULL if it is not known. */
	void (*advise)(struct remarks *remarks, const struct profile *profile, const char *path);
	/*
	 * Set if it shows the other views too. Returns what it needs of one, so that their trees
	 * need not all be held at once.
	 */
	pack_function *pack_view;
};

/* Ends with a row that has no name. The first is the default. */
extern const struct format profile_formats[];

render_function render_gprof, render_folded, render_json, render_csv, render_svg, render_html,
	render_pprof, render_gmon, render_gmon_symbols, render_trace;
pack_function pack_html_view;
void advise_on_gmon(struct remarks *remarks, const struct profile *profile, const char *path);
