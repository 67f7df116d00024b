/* Opening one perf event on every CPU. */
#pragma once

#include <linux/perf_event.h>

#include "base/error.h"
#include "base/vec.h"

struct perf_events {
	int *items;
	size_t count, capacity;
};

/* Adds a descriptor for each CPU that is online. `purpose` completes "cannot ..." in errors. */
int perf_events_open(struct perf_events *events, struct perf_event_attr *attr, const char *purpose,
		     struct error *err);

/* Applies an ioctl to each. Returns 0, or the negative errno of the last that failed. */
int perf_events_control(const struct perf_events *events, unsigned long request,
			uintptr_t argument);

void perf_events_close(struct perf_events *events);
