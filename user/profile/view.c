#include "profile/view.h"

#include "recording/records.h"

/* clang-format off */
const struct view views[] = {
	[VIEW_CPU] = { "cpu", "CPU time", "Samples", .unit = IN_NANOSECONDS },
	[VIEW_WALL] = { "wall", "wall time", "Samples and waits",
			.trace = TRACE_WAITS, .totals = TOTALS_OF_THREADS },
	[VIEW_WAIT] = { "wait", "waiting", "Waits",
			.trace = TRACE_WAITS, .ranks_callers = true, .totals = TOTALS_OF_THREADS },
	[VIEW_IO] = { "io", "block I/O", "Requests", .trace = TRACE_IO, .totals = TOTALS_OF_TARGET },
	[VIEW_MEMORY] = { "memory", "growth of resident memory", "Steps of growth", IN_BYTES,
			  .trace = TRACE_MEMORY },
	[VIEW_EVENT] = { "event", "event", "Samples", .unit = IN_EVENTS },
	[VIEW_WAKERS] = { "wakers", "waiting", "Waits", .trace = TRACE_WAITS | TRACE_WAKERS,
			  .ranks_callers = true, .totals = TOTALS_OF_THREADS },
	[VIEW_HOLDERS] = { "holders", "waiting for a lock", "Releases",
			   .trace = TRACE_WAITS | TRACE_WAKERS, .ranks_callers = true },
	[VIEW_NETWORK] = { "network", "waiting for a peer", "Requests",
			   .trace = TRACE_NETWORK, .ranks_callers = true, .totals = TOTALS_OF_TARGET },
	[VIEW_ALLOC] = { "alloc", "allocation", "Sampled allocations", IN_BYTES,
			 .trace = TRACE_HEAP, .ranks_callers = true },
	[VIEW_LEAKS] = { "leaks", "memory that was allocated and not freed", "Sampled blocks", IN_BYTES,
			 .trace = TRACE_HEAP, .ranks_callers = true },
	{},
};
/* clang-format on */
