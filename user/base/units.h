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
/* `unit` is that of a timeline's series. */
struct quantity value_text(double value, const char *unit);
