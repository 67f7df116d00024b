/* gprof's text: a summary of our own, then the flat profile, the call graph and the index. */
#include "render/profile/gprof/sections.h"

#include <math.h>

#include "base/text.h"
#include "profile/graph_builder.h"

#define MAX_DECIMALS 6

/* gprof's two, or as many as keep rounding from moving more than a sliver of the time. */
static int choose_decimals(const struct gprof *gprof)
{
	double total = gprof_amount(gprof, profile_total(gprof->profile));
	int decimals = 2;

	for (; total > 0 && decimals < MAX_DECIMALS; decimals++) {
		double scale = pow(10, decimals), moved = 0;

		vec_each (function, &gprof->profile->functions) {
			double self = gprof_amount(gprof, function->self);

			moved += fabs(self - round(self * scale) / scale);
		}
		if (total * scale >= 10 && moved <= total / 75)
			break;
	}
	return decimals;
}

static char *label_of(struct gprof *gprof, const struct function *function, bool is_ambiguous)
{
	AUTO_FREE char *name = gprof_name(gprof, function->name);
	/* A leading number would be read as a count of calls, and a leading space would be lost. */
	const char *quote = strchr(" ", name[strspn(name, "0123456789.+/")]) ? "\"" : "";
	const char *origin = *function->file ? function->file : function->module;

	if (function->kind == FUNCTION_KERNEL)
		return alloc_printf("%s_[k]", name);
	if (is_ambiguous && *origin)
		return alloc_printf("%s%s%s (%s)", quote, name, quote, origin);
	return alloc_printf("%s%s%s", quote, name, quote);
}

/* Functions that share a name are told apart by their source file or their module. */
static char **make_labels(struct gprof *gprof)
{
	const struct graph *graph = gprof->graph;
	char **labels = alloc_zeroed(graph->vertices.count, sizeof(*labels));
	struct map uses = {}; /* equal names are the same pointer */

	vec_each (vertex, &graph->vertices)
		if (vertex->function && vertex->function->kind == FUNCTION_USER &&
		    (vertex->function->total || vertex->function->calls))
			map_set(&uses, (uintptr_t)vertex->function->name,
				map_get(&uses, (uintptr_t)vertex->function->name) + 1);
	for (size_t i = 0; i < graph->vertices.count; i++) {
		const struct function *function = graph->vertices.items[i].function;

		if (function)
			labels[i] = label_of(gprof, function,
					     map_get(&uses, (uintptr_t)function->name) > 1);
	}
	map_free(&uses);
	return labels;
}

void render_gprof(FILE *out, const struct profile *profile, const struct render_options *options)
{
	struct gprof gprof = {
		.out = out, .profile = profile, .options = options, .graph = graph_new(profile)
	};

	gprof.labels = make_labels(&gprof);
	gprof.decimals = choose_decimals(&gprof);
	gprof_print_summary(&gprof);
	if (!options->flat.hidden)
		gprof_print_flat(&gprof);
	/* With no entries there is no graph that a reader of the format would accept. */
	if (!options->graph.hidden && (profile_total(profile) || gprof.graph->arcs.count)) {
		if (!options->flat.hidden)
			fputs("\f\n", out);
		gprof_print_graph(&gprof);
	}
	if (gprof.is_abridged)
		fputs("\nThis is the short form, for a terminal. --full prints everything, and so do a pipe and -o.\n"
		      "-qNAME prints the call graph from one function down, and -o profile.html makes a page.\n",
		      out);
	for (size_t i = 0; i < gprof.graph->vertices.count; i++)
		free(gprof.labels[i]);
	free(gprof.labels);
	graph_free(gprof.graph);
}
