/* The sections of gprof's text, in their order. */
#pragma once

#include "render/profile/gprof/layout.h"

void gprof_print_summary(const struct gprof *gprof);
void gprof_print_flat(struct gprof *gprof);
/* The call graph, a form feed and the index. */
void gprof_print_graph(struct gprof *gprof);
