/* Quantities as people read them: three significant digits and a fitting unit. */
#pragma once

#include "base/util.h"

/* Returned by value, so that several can be arguments of one printf. */
struct quantity {
	char text[40];
};

struct quantity duration_text(uint64_t ns);
/* For a time that may be tiny, negative or unknown. */
struct quantity seconds_text(double time_s);
struct quantity bytes_text(double bytes);
/* `unit` is that of a timeline's series or a metric. One that is a plain word is left out. */
struct quantity value_text(double value, const char *unit);
/* "1.62x", or "-" if it is unknown. */
struct quantity ratio_text(double ratio);
/* Takes 30, 0.5, 200ms, 30s, 2m or 1h. */
bool duration_parse(const char *text, uint64_t *ns);
/* Such as 2026-01-31 13:00:00 CET. */
struct quantity local_text(uint64_t unix_time_ns);
/* Such as 2026-01-31T12:00:00.000Z. */
struct quantity utc_text(uint64_t unix_time_ns);
