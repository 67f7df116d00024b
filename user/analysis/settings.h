/* Whether a recording was made as it is now asked for, so that it can stand beside new ones. */
#pragma once

#include "profile/summary.h"

/* As the options of ebprof record have them. One of the first four is set. */
struct record_settings {
	const char *comm, *cgroup, *container, *unit;
	const char *work;
	uint64_t duration_ns, rate_hz;
};

/* Returns NULL, or how it differs, such as "was made at 49 Hz, not 99". The caller frees it. */
char *settings_mismatch(const struct record_settings *settings, const struct summary *summary);
