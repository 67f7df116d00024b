#include "stacks/probed_returns.h"

/* Other CPUs' events may come between the two, and a stack may be lost. */
#define MAX_KEPT 256

void probed_returns_keep(struct probed_returns *kept, const struct wire_probed_returns *event)
{
	if (kept->count == MAX_KEPT)
		kept->count = 0;
	vec_push(kept, *event);
}

void probed_returns_take(struct probed_returns *kept, const struct wire_stack_event *event,
			 struct stack_copy *copy)
{
	vec_each (item, kept) {
		if (item->serial != event->serial || item->header.time_ns != event->header.time_ns)
			continue;
		memcpy(copy->probed_returns, item->returns, sizeof(copy->probed_returns));
		*item = kept->items[--kept->count];
		return;
	}
}
