/* The call graph, and the index of its entries. */
#include <inttypes.h>

#include "render/profile/gprof/sections.h"

#define INDEX_COLUMNS      3
#define INDEX_COLUMN_WIDTH 22
/* The short form abridges a graph of more lines than this, to a few entries with a few arcs. */
#define SHORT_LINES   150
#define SHORT_ENTRIES 5
#define SHORT_ARCS    4

static const char explanation[] =
	"\n"
	"Each entry is one function, on the line that begins with its index. Its callers\n"
	"are above that line, and the functions that it calls are below.\n"
	"\n"
	"% time    The share of all time spent in the function and in what it calls.\n"
	"self      On the function's line, its own time. On the others, the callee's own\n"
	"          time on the stacks that hold that call.\n"
	"children  Likewise, the time in all that it calls.\n"
	"called    Samples with that call on the stack / all with the callee on it.\n"
	"          For a function whose calls were counted: calls from that caller / all\n"
	"          its calls, and on its own line, calls from others + from itself.\n"
	"\n"
	"Functions that call one another in a ring form a cycle. It has an entry as a\n"
	"whole; calls within it carry no time, and a member's children leave out the other\n"
	"members. <spontaneous> marks where stacks begin, and [truncated] stands for the\n"
	"callers of a stack whose outer frames are missing.\n";

struct entry {
	uint32_t number;       /* from 1; 0 for a vertex that is on no stack */
	uint32_t cycle_number; /* of a cycle as a whole */
	bool is_shown;
};

struct listing {
	const struct gprof *gprof;
	const struct vertex *vertices;
	const struct arc *arcs;
	struct entry *entries;   /* by vertex */
	struct index_list order; /* the vertices that have entries, by number */
	size_t max_arcs;         /* on each side of an entry */
};

static const char *label_or_empty(const struct listing *listing, uint32_t vertex)
{
	return listing->gprof->labels[vertex] ?: "";
}

/* By falling time. Among equals the caller, which has less of its own, tends to come first. */
static int compare_vertices(const void *left, const void *right, void *context)
{
	const struct listing *listing = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
	const struct vertex *first = &listing->vertices[a], *second = &listing->vertices[b];

	return COMPARE(cost_total(second->cost), cost_total(first->cost)) ?: COMPARE(first->cost.self, second->cost.self) ?:
	       COMPARE(first->depth, second->depth) ?: strcmp(label_or_empty(listing, a), label_or_empty(listing, b)) ?: COMPARE(a, b);
}

/* By rising time, with the arcs that carry none first. */
static int compare_arcs(const void *left, const void *right, void *context)
{
	const struct arc *arcs = ((const struct listing *)context)->arcs;
	const struct arc *a = &arcs[*(const uint32_t *)left], *b = &arcs[*(const uint32_t *)right];

	return COMPARE(cost_total(a->cost), cost_total(b->cost)) ?: COMPARE(a->cost.on_stack, b->cost.on_stack) ?: COMPARE(a, b);
}

static int compare_labels(const void *left, const void *right, void *context)
{
	const struct listing *listing = context;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return COMPARE(!listing->vertices[a].function, !listing->vertices[b].function) ?:
	       strcmp(label_or_empty(listing, a), label_or_empty(listing, b)) ?: COMPARE(listing->entries[a].number, listing->entries[b].number);
}

/* The caller frees the copy. */
static uint32_t *sorted(const struct listing *listing, const struct index_list *list,
			int (*compare)(const void *, const void *, void *))
{
	uint32_t *copy = alloc_copy(list->items, list->count * sizeof(*copy));

	qsort_r(copy, list->count, sizeof(*copy), compare, (void *)listing);
	return copy;
}

static void number_entries(struct listing *listing)
{
	struct index_list used = {};
	uint32_t cycles = 0;

	for (uint32_t i = 0; i < listing->gprof->graph->vertices.count; i++) {
		const struct vertex *vertex = &listing->vertices[i];

		if (cost_total(vertex->cost) || vertex->cycle || vertex->callers.count ||
		    vertex->callees.count)
			vec_push(&used, i);
	}
	listing->order = (struct index_list){ sorted(listing, &used, compare_vertices), used.count,
					      used.count };
	vec_free(&used);
	for (uint32_t i = 0; i < listing->order.count; i++) {
		uint32_t vertex = listing->order.items[i];

		listing->entries[vertex].number = i + 1;
		if (!listing->vertices[vertex].function)
			listing->entries[vertex].cycle_number = ++cycles;
	}
}

/* As in gprof: -qNAME shows NAME and all below it, and -QNAME what is reached without NAME. */
static void choose_entries(struct listing *listing)
{
	const struct table_choice *choice = &listing->gprof->options->graph;
	struct index_list reached = {};

	vec_each (vertex, &listing->order) {
		const struct vertex *start = &listing->vertices[*vertex];

		if (start->function &&
		    (choice->only.count ? function_is_among(start->function, &choice->only)
					: start->depth == 1))
			vec_push(&reached, *vertex);
	}
	while (reached.count) {
		uint32_t index = reached.items[--reached.count];
		const struct vertex *vertex = &listing->vertices[index];

		if (listing->entries[index].is_shown ||
		    function_is_among(vertex->function, &choice->except))
			continue;
		listing->entries[index].is_shown = true;
		if (vertex->cycle)
			listing->entries[vertex->cycle].is_shown = true;
		vec_each (arc, &vertex->callees)
			vec_push(&reached, listing->arcs[*arc].callee);
	}
	vec_free(&reached);
}

static bool is_too_long(const struct listing *listing)
{
	return listing->gprof->options->is_short &&
	       2 * (listing->order.count + listing->gprof->graph->arcs.count) > SHORT_LINES;
}

/* The short form has the entries of the first rows of the flat profile. */
static void choose_heaviest(struct listing *listing)
{
	const struct profile *profile = listing->gprof->profile;
	AUTO_FREE uint64_t *selves = profile_ranked_selves(profile);

	for (int i = 0; i < SHORT_ENTRIES; i++) {
		size_t best = 0;

		for (size_t function = 0; function < profile->functions.count; function++)
			best = selves[function] > selves[best] ? function : best;
		listing->entries[best].is_shown |= selves[best] != 0;
		selves[best] = 0;
	}
	listing->max_arcs = SHORT_ARCS;
}

static void print_name(const struct listing *listing, uint32_t index)
{
	const struct vertex *vertex = &listing->vertices[index];
	const struct entry *entry = &listing->entries[index];
	uint32_t cycle_number = listing->entries[vertex->cycle].cycle_number;
	FILE *out = listing->gprof->out;

	if (!vertex->function)
		fprintf(out, "<cycle %u as a whole>", cycle_number);
	else if (vertex->cycle)
		fprintf(out, "%s <cycle %u>", listing->gprof->labels[index], cycle_number);
	else
		fputs(listing->gprof->labels[index], out);
	fprintf(out, entry->is_shown ? " [%u]\n" : " (%u)\n", entry->number);
}

static void print_times(const struct gprof *gprof, struct cost cost)
{
	fprintf(gprof->out, " %7.*f %7.*f", gprof->decimals, gprof_amount(gprof, cost.self),
		gprof->decimals, gprof_amount(gprof, cost.children));
}

static void print_arc(const struct listing *listing, const struct arc *arc, uint32_t other)
{
	const struct gprof *gprof = listing->gprof;
	const struct vertex *callee = &listing->vertices[arc->callee];
	uint64_t count = arc_count(gprof->graph, gprof->profile, arc);

	if (arc->is_internal) {
		fprintf(gprof->out, "%28s %7" PRIu64 "%13s", "", count, "");
	} else {
		fprintf(gprof->out, "%12s", "");
		print_times(gprof, arc->cost);
		fprintf(gprof->out, " %7" PRIu64 "/%-7" PRIu64 "%5s", count,
			callee->is_counted ? callee->entering_calls
					   : profile_count(gprof->profile, callee->entering),
			"");
	}
	print_name(listing, other);
}

/* Calls from outside, then those from itself or from within the cycle. */
static void print_called(FILE *out, const struct vertex *vertex)
{
	const struct function *function = vertex->function;
	uint64_t inner = function ? function->self_calls : vertex->inner_calls;
	uint64_t outer = function ? function->calls - inner : vertex->entering_calls;

	if (function ? function->counting != CALLS_EXACT : !vertex->is_counted)
		fprintf(out, "%17s", "");
	else if (inner)
		fprintf(out, " %7" PRIu64 "+%-7" PRIu64 " ", outer, inner);
	else
		fprintf(out, " %7" PRIu64 "%9s", outer, "");
}

static void print_primary(const struct listing *listing, uint32_t index)
{
	const struct gprof *gprof = listing->gprof;
	struct cost cost = listing->vertices[index].cost;
	char number[16];

	snprintf(number, sizeof(number), "[%u]", listing->entries[index].number);
	fprintf(gprof->out, "%-6s %5.1f", number, gprof_percent(gprof, cost_total(cost)));
	print_times(gprof, cost);
	print_called(gprof->out, &listing->vertices[index]);
	print_name(listing, index);
}

/* Returns how many of the arcs, which are sorted by rising time, are left out. */
static size_t lightest_arcs(const struct listing *listing, const struct index_list *arcs)
{
	return arcs->count - MIN(arcs->count, listing->max_arcs);
}

static void print_left_out(const struct listing *listing, const struct index_list *arcs)
{
	if (lightest_arcs(listing, arcs))
		fprintf(listing->gprof->out, "%49s<%zu more>\n", "", lightest_arcs(listing, arcs));
}

static void print_function(const struct listing *listing, uint32_t index)
{
	const struct vertex *vertex = &listing->vertices[index];
	AUTO_FREE uint32_t *callers = sorted(listing, &vertex->callers, compare_arcs);
	AUTO_FREE uint32_t *callees = sorted(listing, &vertex->callees, compare_arcs);

	if (!vertex->callers.count)
		fprintf(listing->gprof->out, "%49s<spontaneous>\n", "");
	print_left_out(listing, &vertex->callers);
	for (size_t i = lightest_arcs(listing, &vertex->callers); i < vertex->callers.count; i++)
		print_arc(listing, &listing->arcs[callers[i]], listing->arcs[callers[i]].caller);
	print_primary(listing, index);
	for (size_t i = vertex->callees.count; i-- > lightest_arcs(listing, &vertex->callees);)
		print_arc(listing, &listing->arcs[callees[i]], listing->arcs[callees[i]].callee);
	print_left_out(listing, &vertex->callees);
}

static void print_cycle(const struct listing *listing, uint32_t index)
{
	const struct index_list *unsorted = &listing->vertices[index].members;
	AUTO_FREE uint32_t *members = sorted(listing, unsorted, compare_vertices);

	print_primary(listing, index);
	for (size_t i = 0; i < unsorted->count; i++) {
		const struct vertex *member = &listing->vertices[members[i]];
		struct cost cost = member->cost;

		fprintf(listing->gprof->out, "%12s", "");
		print_times(listing->gprof, cost);
		fprintf(listing->gprof->out, " %7" PRIu64 "%13s",
			member->is_counted ? member->function->calls - member->function->self_calls
					   : profile_count(listing->gprof->profile, cost.on_stack),
			"");
		print_name(listing, members[i]);
	}
}

static void print_index_cell(const struct listing *listing, uint32_t vertex, bool is_last)
{
	const struct entry *entry = &listing->entries[vertex];
	AUTO_FREE char *cycle = alloc_printf("<cycle %u>", entry->cycle_number);
	AUTO_FREE char *number = alloc_printf(entry->is_shown ? "[%u]" : "(%u)", entry->number);

	fprintf(listing->gprof->out, "%6s %-*s%c", number, is_last ? 0 : INDEX_COLUMN_WIDTH - 2,
		listing->gprof->labels[vertex] ?: cycle, is_last ? '\n' : ' ');
}

static void print_index(const struct listing *listing)
{
	AUTO_FREE uint32_t *by_name = sorted(listing, &listing->order, compare_labels);
	size_t count = 0;

	for (size_t i = 0; i < listing->order.count; i++)
		if (listing->vertices[by_name[i]].cost.self ||
		    !listing->vertices[by_name[i]].function ||
		    listing->vertices[by_name[i]].function->calls)
			by_name[count++] = by_name[i];

	size_t rows = (count + INDEX_COLUMNS - 1) / INDEX_COLUMNS;

	fputs("Index by function name\n\n", listing->gprof->out);
	for (size_t row = 0; row < rows; row++)
		for (size_t i = row; i < count; i += rows)
			print_index_cell(listing, by_name[i], i + rows >= count);
}

static void print_heading(const struct gprof *gprof)
{
	const struct profile *profile = gprof->profile;

	fputs(gprof->options->brief ? "\t\t\tCall graph\n\n\n"
				    : "\t\t     Call graph (explanation follows)\n\n\n",
	      gprof->out);
	fprintf(gprof->out,
		"granularity: each sample hit covers 1 byte(s) for %.2f%% of %.*f %s\n\n",
		gprof_percent(gprof, profile->sample_weight), gprof->decimals,
		gprof_amount(gprof, profile_total(profile)), gprof_unit(gprof));
	fputs("index % time    self  children    called     name\n", gprof->out);
}

void gprof_print_graph(struct gprof *gprof)
{
	struct listing listing = {
		.gprof = gprof,
		.vertices = gprof->graph->vertices.items,
		.arcs = gprof->graph->arcs.items,
		.entries = alloc_zeroed(gprof->graph->vertices.count, sizeof(struct entry)),
		.max_arcs = SIZE_MAX,
	};

	number_entries(&listing);
	if (is_too_long(&listing))
		choose_heaviest(&listing);
	else
		choose_entries(&listing);
	print_heading(gprof);
	vec_each (vertex, &listing.order) {
		if (!listing.entries[*vertex].is_shown)
			continue;
		if (listing.vertices[*vertex].function)
			print_function(&listing, *vertex);
		else
			print_cycle(&listing, *vertex);
		fputs("-----------------------------------------------\n", gprof->out);
	}
	if (!gprof->options->brief)
		fputs(explanation, gprof->out);
	if (is_too_long(&listing)) {
		gprof->is_abridged = true;
	} else {
		fputs("\f\n", gprof->out);
		print_index(&listing);
	}
	free(listing.entries);
	vec_free(&listing.order);
}
