/* Tarjan's strongly connected components, without recursion: a chain of calls can be any length. */
#include "profile/cycles.h"

struct visit {
	uint32_t order; /* from 1; 0 until the vertex is reached */
	uint32_t lowest;
	uint32_t next_callee;
	bool is_pending;
};

struct search {
	struct graph *graph;
	struct visit *visits;
	struct index_list path, pending;
	uint32_t reached;
};

static void enter(struct search *search, uint32_t vertex)
{
	search->reached++;
	search->visits[vertex] = (struct visit){ search->reached, search->reached, 0, true };
	vec_push(&search->path, vertex);
	vec_push(&search->pending, vertex);
}

/* The vertices that have been pending since `first` form one component. */
static void close_component(struct search *search, uint32_t first)
{
	struct graph *graph = search->graph;
	struct vertex whole = { .cycle = (uint32_t)graph->vertices.count };
	bool is_cycle = *vec_last(&search->pending) != first;
	uint32_t member;

	do {
		member = search->pending.items[--search->pending.count];
		search->visits[member].is_pending = false;
		if (is_cycle) {
			graph->vertices.items[member].cycle = whole.cycle;
			vec_push(&whole.members, member);
		}
	} while (member != first);
	if (is_cycle)
		vec_push(&graph->vertices, whole);
}

static void advance(struct search *search)
{
	uint32_t vertex = *vec_last(&search->path);
	struct visit *visit = &search->visits[vertex];
	const struct index_list *callees = &search->graph->vertices.items[vertex].callees;

	if (visit->next_callee == callees->count) {
		search->path.count--;
		if (visit->lowest == visit->order)
			close_component(search, vertex);
		return;
	}

	uint32_t callee = search->graph->arcs.items[callees->items[visit->next_callee]].callee;

	/* The arc is looked at again once the callee has been explored. */
	if (!search->visits[callee].order) {
		enter(search, callee);
		return;
	}
	if (search->visits[callee].is_pending)
		visit->lowest = MIN(visit->lowest, search->visits[callee].lowest);
	visit->next_callee++;
}

void graph_mark_cycles(struct graph *graph)
{
	uint32_t count = (uint32_t)graph->vertices.count;
	struct search search = { .graph = graph,
				 .visits = alloc_zeroed(count, sizeof(struct visit)) };

	for (uint32_t vertex = 0; vertex < count; vertex++) {
		if (!search.visits[vertex].order)
			enter(&search, vertex);
		while (search.path.count)
			advance(&search);
	}
	vec_each (arc, &graph->arcs) {
		uint32_t cycle = graph->vertices.items[arc->caller].cycle;

		arc->is_internal = arc->caller == arc->callee ||
				   (cycle && cycle == graph->vertices.items[arc->callee].cycle);
	}
	free(search.visits);
	vec_free(&search.path);
	vec_free(&search.pending);
}
