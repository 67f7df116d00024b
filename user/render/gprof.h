/* What the parts of gprof's text share. Its columns are fixed: other programs parse them. */
#pragma once

#include "profile/graph.h"
#include "render/render.h"

struct gprof {
	FILE *out;
	const struct profile *profile;
	const struct render_options *options;
	struct graph *graph;
	char **labels; /* of each vertex that is a function */
	int decimals;
};

/* A weight as it is printed. */
double gprof_amount(const struct gprof *gprof, uint64_t weight);
const char *gprof_unit(const struct gprof *gprof);
double gprof_percent(const struct gprof *gprof, uint64_t weight);

void gprof_print_summary(const struct gprof *gprof);
void gprof_print_flat(const struct gprof *gprof);
/* The call graph, a form feed and the index. */
void gprof_print_graph(const struct gprof *gprof);
