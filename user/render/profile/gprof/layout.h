/* What the parts of gprof's text share. Its columns are fixed: other programs parse them. */
#pragma once

#include "profile/graph.h"
#include "render/profile/formats.h"

struct gprof {
	FILE *out;
	const struct profile *profile;
	const struct render_options *options;
	struct graph *graph;
	char **labels; /* of each vertex that is a function */
	int decimals;
	bool is_abridged; /* something has been left out, to keep it short */
};

/* As it is printed. The caller frees it. */
char *gprof_name(struct gprof *gprof, const char *name);

/* A weight as it is printed. */
double gprof_amount(const struct gprof *gprof, uint64_t weight);
const char *gprof_unit(const struct gprof *gprof);
double gprof_percent(const struct gprof *gprof, uint64_t weight);
