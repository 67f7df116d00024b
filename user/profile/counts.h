/* Adds one recording's exact counts of calls to a profile. */
#pragma once

#include "profile/builder.h"

/* Zero it to begin, and end with counts_release. */
struct counts {
	struct intern pair_keys;
	VEC(struct record_calls) pairs; /* in step with pair_keys */
};

/* Records that have nothing for it are ignored. */
void counts_add(struct counts *counts, struct builder *builder, const struct record *record);

/* Once the recording's definitions are complete. */
void counts_translate(const struct counts *counts, struct builder *builder,
		      const struct catalog *catalog);

void counts_release(struct counts *counts);

/* Once every recording has been added: says of each function how far its count can be trusted. */
void counts_conclude(struct builder *builder);
