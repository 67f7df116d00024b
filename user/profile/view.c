#include "profile/view.h"

const struct view views[] = {
	[VIEW_CPU] = { "cpu", "CPU time", .is_bytes = false },
	[VIEW_WALL] = { "wall", "wall time", .is_bytes = false },
	[VIEW_WAIT] = { "wait", "waiting", .is_bytes = false },
	[VIEW_IO] = { "io", "block I/O", .is_bytes = false },
	[VIEW_MEMORY] = { "memory", "growth of resident memory", .is_bytes = true },
	{},
};
