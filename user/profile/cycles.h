#pragma once

#include "profile/graph.h"

/* Adds a vertex for each group of functions that call one another, and marks the internal arcs. */
void graph_mark_cycles(struct graph *graph);
