/*
 * Paces the visits to many hosts. All the hosts of a batch are made ready and then told to start at
 * one moment, so no clock but ours is used. When all have recorded, they take turns to probe.
 */
#pragma once

#include "fleet/visit.h"

/* Set the visits and `parallel`, and zero the rest. */
struct fleet {
	VEC(struct visit) visits;
	size_t parallel; /* the most hosts in a batch */

	size_t counts[VISIT_STAGES]; /* of the visits, as of the last step */
	uint64_t started_ns;         /* when the last batch began to record */
	bool is_recording, is_stopping;
};

/*
 * Works for a tenth of a second at most, or until wake_fd is readable. Returns false once all is
 * over.
 */
bool fleet_step(struct fleet *fleet, int wake_fd);

/* Has the hosts end early. Called again, it waits for them no longer. */
void fleet_stop(struct fleet *fleet);

void fleet_release(struct fleet *fleet);
