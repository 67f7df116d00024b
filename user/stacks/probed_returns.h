/* The return addresses that probes have replaced, kept until their stack arrives. */
#pragma once

#include "base/vec.h"
#include "unwind/state.h"

/* Zero it to begin, and end with vec_free. */
struct probed_returns {
	struct wire_probed_returns *items;
	size_t count, capacity;
};

void probed_returns_keep(struct probed_returns *kept, const struct wire_probed_returns *event);

/* Gives the copy those that belong to the event. */
void probed_returns_take(struct probed_returns *kept, const struct wire_stack_event *event,
			 struct stack_copy *copy);
