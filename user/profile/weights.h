/*
 * Weighs the stacks of one recording for one view.
 *
 * Totals are exact and stacks are sampled. Each stack has a part that was seen for certain and a
 * part that stands for events that were not drawn. For each process and state (or disk and
 * operation), the second part is scaled so that the stacks add up to the exact total.
 */
#pragma once

#include "profile/builder.h"

struct weights;

struct weights *weights_new(struct builder *builder, struct catalog *catalog);

/* Records that the view has no use for are ignored. */
void weights_add(struct weights *weights, const struct record *record);

/* Adds the stacks to the builder's tree. */
void weights_finish(struct weights *weights);

void weights_free(struct weights *weights);
DEFINE_CLEANUP(weights)
