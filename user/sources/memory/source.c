/* Growth of resident memory, with the stack that caused it. */
#include "sources/source.h"

_Static_assert((int)WIRE_COPIED == MEMORY_COPIED && (int)WIRE_FILE_BACKED == MEMORY_FILE,
	       "kinds of memory cross unchanged");

static const struct feature features[] = {
	{ USE_TRACES, "on_resident", "the memory view", .trace = TRACE_MEMORY },
	{ USE_TRACES, "on_user_fault,on_new_page", "copies on write", .is_minor = true },
};

static void on_event(void *state, const struct event *event)
{
	struct emitter *emitter = ((struct source_context *)state)->emitter;
	const struct wire_stack_event *wire = event->wire;
	struct record_growth growth = { emit_thread(emitter, &wire->thread), event->stack.id,
					event->stack.cut, .kind = wire->detail,
					.bytes = wire->number };

	emit_at(emitter, wire->header.time_ns, &(struct record){ RECORD_GROWTH, .growth = growth });
}

const struct event_source memory_source = { FEATURES(features), .events = EVENT(GROWTH),
					    .on_event = on_event };
