/* What a recording says of its own flaws: the recorder's warnings, and what was lost or cut. */
#pragma once

#include "base/intern.h"
#include "profile/steal.h"
#include "recording/records.h"

/* Set the first two if need be, zero the rest, and end with warnings_release. */
struct warnings {
	const struct profile_options *selection; /* the time whose steal counts; NULL for all */
	size_t max_notes;                        /* 0 for a hundred */

	struct steal_meter steal;
	struct text_list notes; /* printable, and each once */
	struct record_progress progress;
	uint64_t cuts[CUT_COUNT]; /* of the CPU samples that could be read */
};

/* The notes go into `texts`. Records that have nothing for it are ignored. */
void warnings_add(struct warnings *warnings, struct intern *texts, const struct record *record);

/* The recorder's losses, with the samples that damage to the file has cost. */
struct record_progress warnings_losses(const struct warnings *warnings);

void warnings_release(struct warnings *warnings);
