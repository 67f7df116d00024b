/* A stretch of time in a recording or a folder of them, as users write it: PATH@FROM..TO. */
#pragma once

#include "base/error.h"

#define INSTANT_FORMS                                                                              \
	"03:00, 03:00:30, 2026-01-31T03:00, 90 for seconds from the start, or -5m for so long before the end"

/* An instant as it was written. */
struct instant {
	enum {
		INSTANT_OPEN,
		AFTER_START,
		BEFORE_END,
		TIME_OF_DAY,
		UNIX_TIME
	} kind;
	uint64_t ns;
};

/* An empty text leaves it open. Clock times are local, unless a date's ends in Z or an offset. */
bool instant_parse(const char *text, struct instant *instant);

struct window {
	struct instant from, to;
};

/*
 * Returns the path without its window, for the caller to free. A file or folder that exists is
 * taken as it is, whatever its name. Fails if the times cannot be read.
 */
char *window_split(const char *text, struct window *window, struct error *err);

/* In Unix time. */
struct interval_ns {
	uint64_t from, to;
};

/* A time of day is its last within what was recorded, or else the nearest. `to` follows `from`. */
struct interval_ns window_resolve(const struct window *window, struct interval_ns recorded);
